#pragma once

#include "formats/parquet/schema.h"
#include "source/hot_columns.h"
#include "source/table.h"

namespace tenon::connectors::parquet {

struct Contents {
  FileName name;
  FileStamp stamp;
  std::vector<Field> fields;
  std::vector<RowGroup> groups;
};

// Runs `work`, and puts the file's name before the message of what it finds wrong.
void naming_file(const std::string& file, std::string_view column, const std::function<void()>& work);

// Each of `groups` is a morsel. `hot` may be null.
[[nodiscard]] std::unique_ptr<Scan> make_scan(const Contents& contents, std::vector<const RowGroup*> groups,
                                              const ScanRequest& request, MemoryAccount& memory,
                                              HotColumns* hot = nullptr);

// It fetches nothing ahead, since only its first rows are read.
[[nodiscard]] std::unique_ptr<Scan> make_sampling_scan(const Contents& contents, const RowGroup& group, size_t column,
                                                       MemoryAccount& memory);

}  // namespace tenon::connectors::parquet
