#pragma once

#include "connectors/csv/layout.h"
#include "connectors/csv/spelling.h"
#include "connectors/table.h"

namespace tenon::connectors::csv {

struct ScanPlan {
  std::unique_ptr<File> file;
  Layout layout;
  std::vector<ColumnFormat> formats;  // of the requested columns
  size_t morsel_bytes = 0;
  size_t max_readers = 1;
  std::shared_ptr<const Cancellation> cancellation;
  // Under on_error 'reject'.
  Rejects* rejects = nullptr;
  std::string table;
  std::vector<ColumnFormat> declared;  // requested or not, so that every statement sees the same rows
};

[[nodiscard]] std::unique_ptr<Scan> make_scan(ScanPlan plan, MemoryAccount& memory);

}  // namespace tenon::connectors::csv
