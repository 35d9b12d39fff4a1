#include "exec/scan/table_scan.h"

#include <utility>

#include "connectors/remote/sql_table.h"
#include "exec/scan/order_check.h"
#include "expression/evaluate.h"
#include "plan/tree.h"

namespace tenon::exec {
namespace {

// The columns that the order check and the conditions read come first in the request, and are converted for every
// row. The others are converted only for the rows that pass.
class TableScan final : public Source {
 public:
  TableScan(const plan::Node& node, ScanOptions options) : scan_(*node.as<plan::Scan>()), options_(std::move(options)) {
    const plan::Scan& scan = scan_;
    const plan::ScannedColumns columns = plan::scanned_columns(node);
    request_ = {.columns = columns.positions,
                .filters = scan.pushed,
                .ordering = scan.ordering,
                .cancellation = options_.cancellation,
                .rejects = options_.rejects};
    for (const size_t column : request_.columns) ids_.push_back(scan.ids[column]);
    early_columns_ = columns.early_count;
    std::string order_text;
    std::vector<bool> descending;
    for (const connectors::OrderedColumn& key : scan.ordering) {
      key_positions_.push_back(position_of(scan.ids[key.column]));
      descending.push_back(key.descending);
      order_text += fmt::format("{}{}{}", order_text.empty() ? "" : ", ",
                                scan.table->describe().columns[key.column].name, key.descending ? " DESC" : "");
    }
    if (!descending.empty()) order_check_.emplace(scan.name, order_text, descending);
    if (!scan.conditions.empty()) condition_ = expression::with_positions(expression::make_and(scan.conditions), ids_);
    for (const plan::ColumnId id : node.output) output_positions_.push_back(position_of(id));
  }

  size_t start(size_t max_workers) override {
    request_.max_readers = max_workers;
    for (const auto& [column, keys] : options_.master_keys) {
      const std::optional<std::vector<connectors::Filter>> filters = keys->filters(*scan_.table, column);
      if (!filters) return 1;
      request_.filters.insert(request_.filters.end(), filters->begin(), filters->end());
    }
    if (const auto* remote = scan_.table->remote()) options_.meter.sql = remote->statement(request_);
    table_scan_ = scan_.table->scan(request_, *options_.meter.memory);
    return table_scan_->useful_readers();
  }
  std::unique_ptr<Reader> make_reader() override { return std::make_unique<TableReader>(*this); }
  [[nodiscard]] bool must_drain() const override { return order_check_.has_value(); }

 private:
  class TableReader final : public Reader {
   public:
    explicit TableReader(TableScan& scan)
        : scan_(scan), reader_(scan.table_scan_ ? scan.table_scan_->make_reader() : nullptr) {}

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
        output = read(size);
        return Pull::kRows;
      }
      if (scan_.order_check_) scan_.order_check_->end_morsel(task.morsel, std::exchange(keys_, std::nullopt));
      return Pull::kLastRows;
    }

   private:
    Batch read(size_t size) {
      Batch early{.size = size};
      for (size_t i = 0; i < scan_.early_columns_; ++i) early.columns.push_back(reader_->column(i, std::nullopt));
      if (scan_.order_check_) scan_.order_check_->extend(keys_, early.select(scan_.key_positions_));
      Selection passed;
      if (scan_.condition_) passed = expression::select(*scan_.condition_, early);
      Batch output{.size = scan_.condition_ ? passed.size() : size};
      if (output.size == 0) return output;
      const std::optional<Rows> rows = output.size < size ? std::optional<Rows>(passed) : std::nullopt;
      for (const size_t position : scan_.output_positions_) {
        if (position >= early.columns.size()) {
          output.columns.push_back(reader_->column(position, rows));
        } else {
          output.columns.push_back(rows ? early.columns[position].take(*rows) : early.columns[position]);
        }
      }
      return output;
    }

    TableScan& scan_;
    std::unique_ptr<connectors::Reader> reader_;
    bool in_morsel_ = false;
    std::optional<OrderCheck::Span> keys_;
  };

  [[nodiscard]] size_t position_of(plan::ColumnId id) const {
    return std::find(ids_.begin(), ids_.end(), id) - ids_.begin();
  }

  const plan::Scan& scan_;
  ScanOptions options_;
  connectors::ScanRequest request_;
  plan::ColumnIds ids_;  // of the request's columns
  size_t early_columns_ = 0;
  std::vector<size_t> key_positions_;
  std::vector<size_t> output_positions_;
  plan::ExprPtr condition_;
  std::optional<OrderCheck> order_check_;
  std::unique_ptr<connectors::Scan> table_scan_;  // null where a master has no key that could match
};

}  // namespace

std::unique_ptr<Source> make_table_scan(const plan::Node& node, ScanOptions options) {
  return std::make_unique<TableScan>(node, std::move(options));
}

}  // namespace tenon::exec
