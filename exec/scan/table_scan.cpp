#include "exec/scan/table_scan.h"

#include <map>
#include <utility>

#include "connectors/files/file_set_scan.h"
#include "connectors/remote/sql_table.h"
#include "exec/scan/order_check.h"
#include "exec/scan/row_picker.h"
#include "expression/evaluate.h"
#include "plan/tree.h"

namespace tenon::exec {
namespace {

// Each operator costs a batch the same time, however few its rows. So those that are left of several go on together.
class FewRows {
 public:
  // Gives the rows that go on now, if any. `read` is how many there were before the tests.
  Batch add(Batch rows, size_t read) {
    constexpr size_t kFewRows = kBatchRows / 8;
    constexpr size_t kMostHeldReads = 32;
    constexpr size_t kMostHeldBytes = 128 * kKilobyte;
    if (parts_.empty() && (rows.size == 0 || rows.size >= kFewRows || rows.size == read)) return rows;
    Batch ready = size_ + rows.size > kBatchRows ? take() : Batch();
    if (rows.size > 0) {
      const size_t bytes = rows.byte_size();
      // A text may keep a whole page alive.
      for (Vector& column : rows.columns) {
        if (column.type().storage() == Storage::kText && bytes <= kMostHeldBytes) column = column.compacted();
      }
      size_ += rows.size;
      bytes_ += bytes;
      parts_.push_back(std::move(rows));
    }
    if (ready.size > 0) return ready;
    return size_ >= kBatchRows / 2 || bytes_ > kMostHeldBytes || ++reads_ >= kMostHeldReads ? take() : Batch();
  }

  Batch take() {
    size_ = bytes_ = reads_ = 0;
    return parts_.empty() ? Batch() : Batch::concatenate(std::exchange(parts_, {}));
  }

 private:
  std::vector<Batch> parts_;
  size_t size_ = 0;
  size_t bytes_ = 0;
  size_t reads_ = 0;
};

class TableScan final : public Source {
 public:
  TableScan(const plan::Scan& scan, const plan::ColumnIds& output, ScanOptions options)
      : scan_(scan), options_(std::move(options)) {
    request_ = {.columns = plan::scanned_columns(scan, output),
                .filters = scan.pushed,
                .ordering = scan.ordering,
                .cancellation = options_.cancellation,
                .rejects = options_.rejects};
    for (const size_t column : request_.columns) ids_.push_back(scan.ids[column]);

    std::string order_text;
    std::vector<bool> descending;
    for (const connectors::OrderedColumn& key : scan.ordering) {
      key_positions_.push_back(position_of(scan.ids[key.column]));
      descending.push_back(key.descending);
      order_text += fmt::format("{}{}{}", order_text.empty() ? "" : ", ",
                                scan.table->describe().columns[key.column].name, key.descending ? " DESC" : "");
    }
    if (!descending.empty()) order_check_.emplace(scan.name, order_text, descending);
    tests_.column_count = ids_.size();
    tests_.add_conditions(expression::with_positions(scan.conditions, ids_));
    for (const auto& [columns, sieve] : options_.sieves) {
      ScanTests::Sieve& placed = tests_.sieves.emplace_back(ScanTests::Sieve{sieve});
      for (const plan::ColumnId id : columns) placed.columns.push_back(position_of(id));
    }
    if (options_.tops) {
      const auto& [column, tops] = *options_.tops;
      const Direction direction = tops.of_first_key->direction();
      tests_.add_top(tops.of_first_key, expression::make_column(position_of(scan.ids[column]),
                                                                scan.table->describe().columns[column].type));
      if (tops.of_sort_key) tests_.add_top(tops.of_sort_key, expression::with_positions(tops.sort_key, ids_));
      request_.cutoff = {column, direction.descending, direction.nulls_first,
                         [top = tops.of_first_key] { return top->bound(); }};
    }
    for (const plan::ColumnId id : output) tests_.output.push_back(position_of(id));
  }

  size_t start(size_t max_workers) override {
    request_.max_readers = max_workers;
    if (!add_master_keys()) return 1;
    if (const auto* remote = scan_.table->remote()) options_.meter.sql = remote->statement(request_);
    table_scan_ = connectors::files::with_read_ahead(scan_.table->scan(request_, *options_.meter.memory));
    return table_scan_->useful_readers();
  }
  std::unique_ptr<Reader> make_reader() override { return std::make_unique<TableReader>(*this); }
  [[nodiscard]] bool must_drain() const override { return order_check_.has_value(); }

 private:
  class TableReader final : public Reader {
   public:
    explicit TableReader(TableScan& scan) : scan_(scan) {
      if (!scan.table_scan_) return;
      reader_ = scan.table_scan_->make_reader();
      picker_.emplace(scan.tests_, *reader_);
    }

    Pull pull(Task& task, Batch& output) override {
      if (!reader_) return Pull::kDone;
      if (!in_morsel_) {
        if (!reader_->is_ready([&] { return task.sleep(); })) return Pull::kBlocked;
        const std::optional<uint64_t> morsel = reader_->next_morsel();
        if (!morsel) return Pull::kDone;
        task.morsel = *morsel;
      }
      const size_t size = reader_->next_rows();
      in_morsel_ = size > 0;
      if (in_morsel_) {
        scan_.options_.progress.add_read(size);
        scan_.options_.meter.rows_read += size;
        output = few_rows_.add(read(size), size);
        return Pull::kRows;
      }
      if (scan_.order_check_) scan_.order_check_->end_morsel(task.morsel, std::exchange(keys_, std::nullopt));
      output = few_rows_.take();
      return Pull::kLastRows;
    }

   private:
    Batch read(size_t size) {
      picker_->start(size);
      if (scan_.order_check_) {
        Batch keys{.size = size};
        for (const size_t position : scan_.key_positions_) keys.columns.push_back(picker_->column(position));
        scan_.order_check_->extend(keys_, keys);
      }
      return picker_->finish();
    }

    TableScan& scan_;
    std::unique_ptr<connectors::Reader> reader_;
    std::optional<RowPicker> picker_;
    FewRows few_rows_;
    bool in_morsel_ = false;
    std::optional<OrderCheck::Span> keys_;
  };

  // False if no row can match.
  bool add_master_keys() {
    std::map<const MasterKeyList*, bool> is_listed;
    for (const ColumnKeys& own : options_.master_keys) {
      if (!own.wait->has_all_keys()) continue;
      const std::optional<std::vector<connectors::Filter>> filters = own.keys->filters(*scan_.table, own.column);
      if (!filters) return false;
      if (!is_listed.contains(own.list.get())) is_listed[own.list.get()] = own.list && add_list(*own.list);
      // Beside the list, they would only make the server expect too few rows.
      if (!is_listed[own.list.get()]) request_.filters.insert(request_.filters.end(), filters->begin(), filters->end());
    }
    return true;
  }

  bool add_list(const MasterKeyList& master) {
    std::vector<size_t> columns;
    std::vector<size_t> keys;
    for (const ColumnKeys& own : options_.master_keys) {
      if (own.list.get() != &master) continue;
      columns.push_back(own.column);
      keys.push_back(own.key_in_list);
    }
    std::optional<connectors::KeyList> list = master.list(*scan_.table, std::move(columns), keys);
    if (!list) return false;
    request_.key_lists.push_back(*std::move(list));
    return true;
  }

  [[nodiscard]] size_t position_of(plan::ColumnId id) const {
    return std::find(ids_.begin(), ids_.end(), id) - ids_.begin();
  }

  const plan::Scan& scan_;
  ScanOptions options_;
  connectors::ScanRequest request_;
  plan::ColumnIds ids_;  // of the request's columns

  std::vector<size_t> key_positions_;
  ScanTests tests_;
  std::optional<OrderCheck> order_check_;
  std::unique_ptr<connectors::Scan> table_scan_;  // null where a master has no key that could match
};

}  // namespace

std::unique_ptr<Source> make_table_scan(const plan::Scan& scan, const plan::ColumnIds& output, ScanOptions options) {
  return std::make_unique<TableScan>(scan, output, std::move(options));
}

}  // namespace tenon::exec
