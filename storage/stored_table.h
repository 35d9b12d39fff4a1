// A stored or temporary table at one moment, as queries read it.
#pragma once

#include "source/lazy_sample.h"
#include "source/read_rows.h"
#include "storage/table_rows.h"

namespace tenon::storage {

// What its rows are read and checked by.
struct Shape {
  std::vector<Column> columns;
  std::vector<KeyColumns> unique_keys;
  KeyColumns primary_key;
};

class StoredTable final : public connectors::Table {
 public:
  // With `has_row_ids` there is one more column, the last. `pin` keeps the files from being removed.
  StoredTable(Shape shape, TableRows rows, bool has_row_ids = false, std::shared_ptr<const void> pin = nullptr);

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] const TableRows& rows() const { return rows_; }
  [[nodiscard]] bool is_row_id(size_t column) const { return column == shape_.columns.size(); }
  [[nodiscard]] bool has_files() const;

  [[nodiscard]] const connectors::TableFacts& describe() const override { return facts_; }
  [[nodiscard]] Vector sample(size_t column) const override;
  [[nodiscard]] connectors::DistinctBounds distinct_values(size_t column) const override;
  [[nodiscard]] connectors::ColumnSummary summary(size_t column) const override;
  [[nodiscard]] connectors::Support support(const connectors::Filter& filter) const override;
  [[nodiscard]] bool can_skip_by(size_t column) const override;
  [[nodiscard]] std::unique_ptr<connectors::Scan> scan(const connectors::ScanRequest& request,
                                                       MemoryAccount& memory) const override;

 private:
  [[nodiscard]] Vector take_sample(size_t column) const;
  [[nodiscard]] bool is_in_key(size_t column) const;

  Shape shape_;
  TableRows rows_;  // without the segments that have no row left
  std::shared_ptr<const void> pin_;
  connectors::TableFacts facts_;
  connectors::LazySample sample_;
};

// Whether a segment's summary leaves room for a row that passes.
[[nodiscard]] bool may_pass(const connectors::ColumnSummary& summary, const connectors::Filter& filter);

}  // namespace tenon::storage
