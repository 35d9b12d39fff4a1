#pragma once

#include <utility>

#include "source/table.h"

namespace tenon::connectors {

// The Reader of a source that makes whole batches. Each is a morsel.
class BatchReader : public Reader {
 public:
  [[nodiscard]] std::optional<uint64_t> next_morsel() final {
    const uint64_t morsel = next_batch(batch_);
    unread_ = batch_.size;
    return batch_.size > 0 ? std::optional(morsel) : std::nullopt;
  }
  [[nodiscard]] size_t next_rows() final { return std::exchange(unread_, 0); }
  [[nodiscard]] Vector column(size_t position, std::optional<Rows> rows) final {
    return rows ? batch_.columns[position].take(*rows) : batch_.columns[position];
  }

 private:
  // Returns the batch's number. It has no rows at the end.
  virtual uint64_t next_batch(Batch& batch) = 0;

  Batch batch_;
  size_t unread_ = 0;
};

}  // namespace tenon::connectors
