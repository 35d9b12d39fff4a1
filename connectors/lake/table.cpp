#include "connectors/lake/table.h"

#include <set>

#include "cache/file.h"
#include "connectors/lake/mapped_file.h"
#include "connectors/lake/scan.h"
#include "core/interrupts.h"
#include "core/parse.h"
#include "source/lazy_sample.h"
#include "source/source_names.h"

namespace tenon::connectors::lake {
namespace {

class LakeTable final : public Table {
 public:
  explicit LakeTable(Layout layout) : layout_(std::move(layout)) {
    constexpr double kUsualRowBytes = 50;
    const Snapshot& snapshot = layout_.snapshot;
    facts_.columns = layout_.columns;
    facts_.has_exact_rows = snapshot.knows_deleted_rows;
    for (const DataFile& file : snapshot.files) {
      stored_rows_ += file.rows ? static_cast<double>(*file.rows) : static_cast<double>(file.bytes) / kUsualRowBytes;
      facts_.has_exact_rows &= file.rows.has_value();
    }
    facts_.has_exact_rows &= stored_rows_ < 0x1p53;
    facts_.estimated_rows =
        std::max(stored_rows_ - snapshot.deleted_rows, facts_.has_exact_rows ? 0 : stored_rows_ / 10);
  }

  [[nodiscard]] const TableFacts& describe() const override { return facts_; }
  [[nodiscard]] Vector sample(size_t column) const override {
    return sample_.get(column, [&] { return take_sample(column); });
  }
  [[nodiscard]] bool has_remote_samples() const override {
    const Snapshot& snapshot = layout_.snapshot;
    return !snapshot.files.empty() && is_url(snapshot.paths.file(snapshot.files[0].path).path.native());
  }
  void expect_samples(std::span<const size_t> columns) const override {
    for (const SampledFile& sampled : sampled_files()) {
      std::vector<size_t> own{0};
      for (const size_t column : columns) {
        if (layout_.constant_of(sampled.file, column)) continue;
        if (const std::optional<size_t> found = sampled.mapped.column_of(layout_.fields[column])) own.push_back(*found);
      }
      sampled.mapped.table()->expect_samples(own);
    }
  }
  // The list of files counts too, as the cache of tables limits only this.
  [[nodiscard]] size_t sample_bytes() const override { return 2 * sample_.byte_size() + layout_.snapshot.byte_size; }

  [[nodiscard]] ColumnSummary summary(size_t column) const override {
    if (!layout_.has_ranges(column)) return {};
    const std::scoped_lock lock(summary_mutex_);
    const auto known = summaries_.find(column);
    return known != summaries_.end() ? known->second : summaries_[column] = summarise(column);
  }

  [[nodiscard]] DistinctBounds distinct_values(size_t column) const override {
    if (!is_constant(column)) return narrowed({}, summary(column), std::max(facts_.estimated_rows, 1.0));
    std::set<std::string> values;
    for (const DataFile& file : layout_.snapshot.files) values.emplace(layout_.constant_of(file, column)->stored());
    return {static_cast<double>(values.size()), static_cast<double>(values.size())};
  }

  [[nodiscard]] Support support(const Filter& filter) const override {
    return layout_.has_ranges(filter.column) ? Support::kLoose : Support::kNone;
  }
  [[nodiscard]] bool can_skip_by(size_t column) const override { return layout_.has_ranges(column); }
  [[nodiscard]] std::unique_ptr<Scan> scan(const ScanRequest& request, MemoryAccount& memory) const override {
    return make_scan(layout_, request, memory);
  }

  [[nodiscard]] std::vector<Finding> findings() const override {
    std::vector<Finding> found = layout_.snapshot.findings;
    found.push_back({"data files", std::to_string(layout_.snapshot.files.size()), {}, "the table lists them"});
    for (const Column& column : facts_.columns)
      found.push_back({"column " + column.name, column.type.name(), {}, "the table declares it"});
    return found;
  }

 private:
  struct SampledFile {
    const DataFile& file;
    MappedFile mapped;

    [[nodiscard]] size_t rows() const { return mapped.table()->sample(0).size(); }
  };

  [[nodiscard]] bool is_constant(size_t column) const {
    const auto has_constant = [&](const DataFile& file) {
      return layout_.fields[column] == Layout::kFileName ||
             file.partition->constant_of(layout_.fields[column]) != nullptr;
    };
    return !layout_.snapshot.files.empty() && std::ranges::all_of(layout_.snapshot.files, has_constant);
  }

  // It is for estimates only: writers cut bounds short, and those of deleted rows stay.
  [[nodiscard]] ColumnSummary summarise(size_t column) const {
    std::optional<ColumnSummary> all;
    for (const DataFile& file : layout_.snapshot.files) {
      count_work(16);
      const ValueRange range = layout_.range_of(file, column);
      if (!range.may_have_values) continue;
      if (!range.least || !range.greatest) return {};
      const ColumnSummary own{range.least, range.greatest};
      all = all ? combined(*all, own) : own;
    }
    return all.value_or(ColumnSummary());
  }

  // The files that hold the rows at `count` even steps through the table. A large one comes several times.
  [[nodiscard]] std::vector<const DataFile*> spaced_files(size_t count) const {
    double bytes = 0;
    for (const DataFile& file : layout_.snapshot.files) bytes += static_cast<double>(file.bytes) + 1;
    std::vector<const DataFile*> spaced;
    double passed = 0;
    for (const DataFile& file : layout_.snapshot.files) {
      passed += static_cast<double>(file.bytes) + 1;
      while (spaced.size() < count &&
             (static_cast<double>(spaced.size()) + 0.5) * bytes <= passed * static_cast<double>(count))
        spaced.push_back(&file);
    }
    return spaced;
  }

  [[nodiscard]] std::vector<SampledFile> open_sampled_files() const {
    constexpr size_t kLocalFiles = 4;
    constexpr size_t kRemoteFiles = 2;
    const Snapshot& snapshot = layout_.snapshot;
    std::vector<SampledFile> sampled;
    std::vector<const Field*> fields;
    for (const Field& field : snapshot.fields) fields.push_back(&field);
    for (const DataFile* file : spaced_files(has_remote_samples() ? kRemoteFiles : kLocalFiles)) {
      if (!sampled.empty() && &sampled.back().file == file) continue;
      try {
        MappedFile mapped(snapshot.paths.file(file->path, file->bytes), fields, snapshot.matching);
        if (mapped.rows() > 0) sampled.push_back({*file, std::move(mapped)});
      } catch (const Error& error) {
        // A statement that reads the file reports it.
        if (error.state() == SqlState::kQueryCanceled) throw;
      }
    }
    return sampled;
  }

  [[nodiscard]] const std::vector<SampledFile>& sampled_files() const {
    const std::scoped_lock lock(sampled_mutex_);
    if (!sampled_) sampled_.emplace(open_sampled_files());
    return *sampled_;
  }

  [[nodiscard]] Vector sample_in(const SampledFile& sampled, size_t column) const {
    const size_t field = layout_.fields[column];
    if (const std::optional<Value> constant = layout_.constant_of(sampled.file, column))
      return Vector::constant(*constant, sampled.rows());
    const std::optional<size_t> own = sampled.mapped.column_of(field);
    return own ? sampled.mapped.converted(field, sampled.mapped.table()->sample(*own))
               : Vector::constant(layout_.snapshot.fields[field].value_where_absent(), sampled.rows());
  }

  [[nodiscard]] Vector take_sample(size_t column) const {
    size_t rows = 0;
    for (const SampledFile& sampled : sampled_files()) rows += sampled.rows();
    if (rows == 0) return {};
    const Type& type = facts_.columns[column].type;
    Selection chosen(std::min(rows, kBatchRows));
    std::vector<Vector> parts;
    try {
      if (is_constant(column)) {
        // A few files would show only a few of the partitions.
        for (const DataFile* file : spaced_files(chosen.size()))
          parts.push_back(layout_.as_declared(Vector::constant(*layout_.constant_of(*file, column), 1), column, *file));
      } else {
        for (const SampledFile& sampled : sampled_files())
          parts.push_back(layout_.as_declared(sample_in(sampled, column), column, sampled.file));
      }
    } catch (const Error&) {
      // A statement that reads the column reports it.
      return Vector::all_null(type, chosen.size());
    }
    const Vector all = Vector::concatenate(type, parts);
    for (size_t i = 0; i < chosen.size(); ++i) chosen[i] = i * all.size() / chosen.size();
    return all.take(chosen).compacted();
  }

  Layout layout_;
  TableFacts facts_;
  double stored_rows_ = 0;
  LazySample sample_;
  mutable std::mutex sampled_mutex_;
  mutable std::optional<std::vector<SampledFile>> sampled_;
  mutable std::mutex summary_mutex_;
  mutable std::map<size_t, ColumnSummary> summaries_;
};

}  // namespace

void check_table_options(const Options& options, std::vector<std::string_view> others, std::string_view owner) {
  others.insert(others.end(), {kVersionOption, kFileNameOption});
  check_option_names(options, others, owner);
  static_cast<void>(wanted_version(options));
  if (find_option(options, kFileNameOption) == "") throw bad_option(kFileNameOption, "", "the name of a column");
}

std::optional<int64_t> wanted_version(const Options& options) {
  const std::optional<std::string> text = find_option(options, kVersionOption);
  if (!text) return std::nullopt;
  int64_t version = 0;
  if (parse_integer(*text, version) != Parsed::kOk)
    throw bad_option(kVersionOption, *text, "the number of a Delta version, or the id of an Iceberg snapshot");
  return version;
}

FileStamp stamp_of(const Location& file, std::optional<FileStamp> listed) {
  if (!listed) listed = file.find().value_or(FolderEntry()).stamp;
  FileStamp stamp = listed ? *listed : FileStamp::of(file.path);
  stamp.inode ^= cache::checksum(file.path);
  return stamp;
}

std::shared_ptr<const Table> make_table(Snapshot snapshot, const TableDefinition& definition, std::string_view source) {
  Layout layout{std::move(snapshot)};
  std::vector<std::string> names;
  for (size_t field = 0; field < layout.snapshot.columns; ++field) {
    names.push_back(layout.snapshot.fields[field].name);
    layout.columns.push_back({"", layout.snapshot.fields[field].type});
    layout.fields.push_back(field);
  }
  if (names.empty()) throw not_supported(fmt::format("{}, which has no columns,", source));
  make_names_unique(names);
  const std::optional<std::string> name_column = find_option(definition.table_options, kFileNameOption);
  if (name_column && match_name(*name_column, names)) {
    throw Error(SqlState::kDuplicateColumn, "{} already has a column \"{}\"", source, *name_column)
        .hint("Give the option filename another name.");
  }
  if (name_column) {
    names.push_back(*name_column);
    layout.columns.push_back({"", TypeId::kText});
    layout.fields.push_back(Layout::kFileName);
  }
  for (size_t i = 0; i < names.size(); ++i) layout.columns[i].name = names[i];
  if (definition.columns.empty()) return std::make_shared<LakeTable>(std::move(layout));

  std::vector<size_t> declared;
  for (const Column& column : definition.columns)
    declared.push_back(layout.fields[find_column(column.name, names, source)]);
  if (name_column && std::ranges::count(declared, Layout::kFileName) == 0) {
    throw Error(SqlState::kUndefinedColumn, "the column \"{}\" of the option filename is not declared", *name_column)
        .hint("Declare it as text.");
  }
  layout.columns = definition.columns;
  layout.fields = std::move(declared);
  return std::make_shared<LakeTable>(std::move(layout));
}

}  // namespace tenon::connectors::lake
