#pragma once

#include "source/table.h"

namespace tenon::connectors {

// A table whose rows come later than its columns, though before a query that reads it is planned.
class LateTable final : public Table {
 public:
  explicit LateTable(std::shared_ptr<const Table> empty) : empty_(std::move(empty)), rows_(empty_) {}

  void fill(std::shared_ptr<const Table> rows) { rows_ = std::move(rows); }

  [[nodiscard]] const TableFacts& describe() const override { return rows_->describe(); }
  [[nodiscard]] Vector sample(size_t column) const override { return rows_->sample(column); }
  [[nodiscard]] std::unique_ptr<Scan> scan(const ScanRequest& request, MemoryAccount& memory) const override {
    TENON_CHECK(rows_ != empty_);
    return rows_->scan(request, memory);
  }

 private:
  std::shared_ptr<const Table> empty_;  // the binder may still hold its description
  std::shared_ptr<const Table> rows_;
};

}  // namespace tenon::connectors
