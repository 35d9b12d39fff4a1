#pragma once

#include "source/table.h"

namespace tenon::engine {

// A table whose rows come later than its columns, though while its statement is still being bound.
class LateTable final : public connectors::Table {
 public:
  explicit LateTable(std::shared_ptr<const Table> empty) : empty_(std::move(empty)), rows_(empty_) {}

  void fill(std::shared_ptr<const Table> rows) { rows_ = std::move(rows); }

  [[nodiscard]] const connectors::TableFacts& describe() const override { return rows_->describe(); }
  [[nodiscard]] Vector sample(size_t column) const override { return rows_->sample(column); }
  [[nodiscard]] std::unique_ptr<connectors::Scan> scan(const connectors::ScanRequest& request,
                                                       MemoryAccount& memory) const override {
    TENON_CHECK(rows_ != empty_);
    return rows_->scan(request, memory);
  }

 private:
  std::shared_ptr<const Table> empty_;  // the binder may still hold its description
  std::shared_ptr<const Table> rows_;
};

}  // namespace tenon::engine
