#include "connectors/lake/scan.h"

#include "connectors/files/file_set_scan.h"
#include "connectors/lake/faults.h"
#include "connectors/lake/mapped_file.h"
#include "core/interrupts.h"
#include "vector/cast.h"
#include "vector/selection.h"

namespace tenon::connectors::lake {
namespace {

// What the scans of a table's files share.
struct TableScan {
  const Layout& layout;
  ScanRequest request;
  std::shared_ptr<MemoryAccount> memory;
  Deletes::Find find_deleted;

  [[nodiscard]] bool may_pass(const DataFile& file) const {
    count_work(16);
    for (const Filter& filter : request.filters) {
      if (!layout.range_of(file, filter.column).may_pass(filter)) return false;
      for (const auto& [field, test] : file.partition->tests) {
        if (field == layout.fields[filter.column] && !test(filter)) return false;
      }
    }
    return file.rows != 0U &&
           (!request.cutoff || layout.range_of(file, request.cutoff->column).may_pass(*request.cutoff));
  }
};

// Where a field's values come from in one file.
struct ValueSource {
  std::optional<Value> constant;
  size_t mapped = 0;   // its position in the MappedFile
  size_t scanned = 0;  // and in the request to that
};

class DataFileScan final : public Scan {
 public:
  DataFileScan(std::shared_ptr<const TableScan> all, size_t number)
      : table(std::move(all)), file(table->layout.snapshot.files[number]) {
    const Snapshot& snapshot = table->layout.snapshot;
    const ScanRequest& request = table->request;
    const FileName name = snapshot.paths.file(file.path, file.bytes);
    if (table->find_deleted) {
      deleted = table->find_deleted(number, file.rows ? *file.rows : MappedFile(name, {}, snapshot.matching).rows());
    }
    // Each is read apart from the same column in the request, which is asked for fewer rows.
    for (const size_t column : request.columns) sources.push_back(want_column(column));
    for (const DeletedRows::ByKey& test : deleted.by_key) {
      for (const size_t field : test.fields) sources.push_back(want_field(field));
    }
    std::vector<ValueSource> filtered;
    for (const Filter& filter : request.filters) filtered.push_back(want_column(filter.column));
    const std::optional<ValueSource> ranked =
        request.cutoff ? std::optional(want_column(request.cutoff->column)) : std::nullopt;

    mapped.emplace(name, wanted_, snapshot.matching, deleted.positions.end() > 0);
    check_rows(name);
    ScanRequest own{.max_readers = request.max_readers, .cancellation = request.cancellation};
    for (ValueSource& source : sources) {
      if (!settle(source)) continue;
      source.scanned = own.columns.size();
      own.columns.push_back(*mapped->column_of(source.mapped));
    }
    for (size_t i = 0; i < filtered.size(); ++i) {
      if (!settle(filtered[i]) && !ValueRange::of(*filtered[i].constant).may_pass(request.filters[i])) return;
      if (filtered[i].constant || !mapped->is_as_stored(filtered[i].mapped)) continue;
      Filter filter = request.filters[i];
      filter.column = *mapped->column_of(filtered[i].mapped);
      if (mapped->table()->support(filter) != Support::kNone) own.filters.push_back(std::move(filter));
    }
    if (ranked && !ranked->constant && mapped->is_as_stored(ranked->mapped))
      own.cutoff.emplace(*request.cutoff).column = *mapped->column_of(ranked->mapped);
    scan = mapped->table()->scan(own, *table->memory);
  }

  [[nodiscard]] size_t useful_readers() const override { return scan->useful_readers(); }
  [[nodiscard]] bool has_morsel(uint64_t number) const override { return scan->has_morsel(number); }
  [[nodiscard]] bool is_remote_file() const override { return scan->is_remote_file(); }
  [[nodiscard]] std::unique_ptr<Fetch> fetch(uint64_t morsel) override { return scan->fetch(morsel); }
  [[nodiscard]] std::unique_ptr<Reader> make_reader() override;

  const std::shared_ptr<const TableScan> table;
  const DataFile& file;
  DeletedRows deleted;
  std::vector<ValueSource> sources;  // of the request's columns, and then of the deletes' keys
  std::optional<MappedFile> mapped;
  std::unique_ptr<Scan> scan;  // null if no row can pass

 private:
  [[nodiscard]] ValueSource want_column(size_t column) {
    if (std::optional<Value> constant = table->layout.constant_of(file, column)) return {std::move(constant)};
    return want_field(table->layout.fields[column]);
  }

  [[nodiscard]] ValueSource want_field(size_t field) {
    if (const Value* constant = file.partition->constant_of(field)) return {*constant};
    wanted_.push_back(&table->layout.snapshot.fields[field]);
    return {.mapped = wanted_.size() - 1};
  }

  // Gives a field that the file lacks its constant. True if it is read from the file.
  bool settle(ValueSource& source) const {
    if (!source.constant && !mapped->column_of(source.mapped))
      source.constant = wanted_[source.mapped]->value_where_absent();
    return !source.constant;
  }

  void check_rows(const FileName& name) const {
    if (!file.rows || *file.rows == mapped->rows()) return;
    throw damaged("Parquet file \"{}\" has {} rows, but the table's metadata says {}", name.shown, mapped->rows(),
                  *file.rows)
        .hint("Restore the file, or write the table again.");
  }

  std::vector<const Field*> wanted_;
};

class DataFileReader final : public Reader {
 public:
  explicit DataFileReader(const DataFileScan& scan) : scan_(scan), reader_(scan.scan->make_reader()) {}

  [[nodiscard]] bool is_ready(const Sleep& sleep) override { return reader_->is_ready(sleep); }

  [[nodiscard]] std::optional<uint64_t> next_morsel() override {
    const std::optional<uint64_t> morsel = reader_->next_morsel();
    if (morsel) first_ = reader_->first_row();
    size_ = 0;
    return morsel;
  }

  [[nodiscard]] size_t next_rows() override {
    while (true) {
      first_ += size_;
      size_ = reader_->next_rows();
      if (size_ == 0) return 0;
      if (const size_t live = choose_rows(); live > 0) return live;
      check_interrupts();
    }
  }

  [[nodiscard]] Vector column(size_t position, std::optional<Rows> rows) override {
    if (live_ && rows) {
      picked_.resize(rows->size());
      std::ranges::transform(*rows, picked_.begin(), [&](uint32_t row) { return (*live_)[row]; });
    }
    if (live_) rows = rows ? picked_ : *live_;
    const TableScan& table = *scan_.table;
    return table.layout.as_declared(read(scan_.sources[position], rows), table.request.columns[position], scan_.file);
  }

 private:
  [[nodiscard]] Vector read(const ValueSource& source, std::optional<Rows> rows) {
    if (source.constant) return Vector::constant(*source.constant, rows ? rows->size() : size_);
    return scan_.mapped->converted(source.mapped, reader_->column(source.scanned, rows));
  }

  // Says how many of the current rows are not deleted.
  size_t choose_rows() {
    const DeletedRows& deleted = scan_.deleted;
    live_.reset();
    if (deleted.by_key.empty() && deleted.positions.end() <= first_) return size_;
    flags_.assign(size_, 1);
    if (!deleted.positions.clear_flags(first_, flags_) && deleted.by_key.empty()) return size_;
    size_t next = scan_.table->request.columns.size();
    for (const DeletedRows::ByKey& test : deleted.by_key) {
      std::vector<Vector> keys;
      while (keys.size() < test.fields.size()) keys.push_back(read(scan_.sources[next++], std::nullopt));
      test.keys->clear_flags(keys, test.sequence, flags_);
    }
    Selection live = rows_flagged(flags_);
    return live.size() == size_ ? size_ : live_.emplace(std::move(live)).size();
  }

  const DataFileScan& scan_;
  std::unique_ptr<Reader> reader_;
  uint64_t first_ = 0;  // the file's current rows
  size_t size_ = 0;
  std::optional<Selection> live_;  // nothing if they all are
  std::vector<uint8_t> flags_;
  Selection picked_;
};

std::unique_ptr<Reader> DataFileScan::make_reader() { return std::make_unique<DataFileReader>(*this); }

}  // namespace

bool Layout::has_ranges(size_t column) const {
  const Type& type = columns[column].type;
  if (fields[column] == kFileName) return type.id == TypeId::kText;
  return snapshot.fields[fields[column]].kind == Field::Kind::kLeaf && snapshot.fields[fields[column]].type == type;
}

ValueRange Layout::range_of(const DataFile& file, size_t column) const {
  return fields[column] == kFileName ? ValueRange::of(*constant_of(file, column))
                                     : snapshot.range_of(file, fields[column]);
}

std::optional<Value> Layout::constant_of(const DataFile& file, size_t column) const {
  if (fields[column] == kFileName) return Value::text(snapshot.paths.shown(file.path));
  const Value* constant = file.partition->constant_of(fields[column]);
  return constant != nullptr ? std::optional(*constant) : std::nullopt;
}

Vector Layout::as_declared(const Vector& values, size_t column, const DataFile& file) const {
  const Column& declared = columns[column];
  try {
    if (!declared.nullable && values.nulls() != nullptr &&
        std::count(values.nulls(), values.nulls() + values.size(), 1) > 0)
      throw Error(SqlState::kNotNullViolation, "a value is missing in a NOT NULL column");
    return values.type() == declared.type ? values : cast(values, declared.type, {.is_explicit = false});
  } catch (const Error& error) {
    throw Error(error.state(), "file \"{}\", column \"{}\": {}", snapshot.paths.shown(file.path), declared.name,
                error.message())
        .hint("Declare the column as the table has it, or declare no columns.");
  }
}

std::unique_ptr<Scan> make_scan(const Layout& layout, const ScanRequest& request, MemoryAccount& memory) {
  const Snapshot& snapshot = layout.snapshot;
  const auto table = std::make_shared<TableScan>(TableScan{layout, request, memory.shared_from_this()});
  if (request.cutoff && !layout.has_ranges(request.cutoff->column)) table->request.cutoff.reset();
  if (snapshot.deletes) table->find_deleted = snapshot.deletes->start(snapshot);
  const auto name = [table, &snapshot](size_t number) -> std::optional<FileName> {
    const DataFile& file = snapshot.files[number];
    return table->may_pass(file) ? std::optional(snapshot.paths.file(file.path, file.bytes)) : std::nullopt;
  };
  const auto open = [table, &snapshot](size_t number) -> std::unique_ptr<Scan> {
    if (!table->may_pass(snapshot.files[number])) return nullptr;
    auto opened = std::make_unique<DataFileScan>(table, number);
    return opened->scan ? std::move(opened) : nullptr;
  };
  return files::scan_in_turn({snapshot.files.size(), name, open}, request.max_readers);
}

}  // namespace tenon::connectors::lake
