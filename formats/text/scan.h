#pragma once

#include "formats/text/column_format.h"
#include "formats/text/record_file.h"

namespace tenon::connectors::text {

struct ScanPlan {
  const RecordFile& source;
  std::vector<ColumnFormat> formats;  // of the requested columns
  // Those that are checked in every row, wanted or not, so that a type never depends on which rows a query reads.
  std::vector<size_t> unchecked;
  std::function<void()> on_all_checked;
  // Is given the file once its end is known, and throws if that shows another layout.
  std::function<void(const File&)> check_end;
  // Is called for rows that may be totals or notes, and throws likewise.
  std::function<void()> check_margins;
  size_t morsel_bytes = 0;
  size_t max_readers = 1;
  std::shared_ptr<const Cancellation> cancellation;
  // Under on_error 'reject'.
  Rejects* rejects = nullptr;
  std::string table;
  std::vector<ColumnFormat> declared;  // requested or not, so that every statement sees the same rows
};

[[nodiscard]] std::unique_ptr<Scan> make_scan(ScanPlan plan, MemoryAccount& memory);

}  // namespace tenon::connectors::text
