#pragma once

#include "connectors/files/file_table.h"
#include "connectors/files/input_file.h"

namespace tenon::connectors::parquet {

[[nodiscard]] std::shared_ptr<const FileTable> open_table(const FileName& name, bool keeps_sample);

}  // namespace tenon::connectors::parquet
