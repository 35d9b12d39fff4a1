#pragma once

#include "odbc_driver/system.h"
#include "vector/vector.h"

namespace tenon::odbc {

// A result's batches for reading again, in any order. The first few stay in memory, and the rest go to a file.
class BatchStore {
 public:
  struct Found {
    std::shared_ptr<const Batch> batch;
    size_t first_row = 0;  // in the result, from 0
  };

  void add(const std::shared_ptr<const Batch>& batch);
  [[nodiscard]] size_t rows() const { return rows_; }
  // `row` is below rows().
  [[nodiscard]] Found batch_with(size_t row);

 private:
  struct Entry {
    size_t first_row;
    std::shared_ptr<const Batch> held;  // or else it lies in the file
    int64_t offset = 0;
    size_t size = 0;
  };

  std::vector<Entry> entries_;
  size_t rows_ = 0;
  size_t held_bytes_ = 0;
  ScratchFile file_{nullptr, nullptr};
  int64_t file_size_ = 0;
};

}  // namespace tenon::odbc
