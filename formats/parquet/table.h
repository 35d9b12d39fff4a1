#pragma once

#include "formats/file_table.h"
#include "formats/opening.h"

namespace tenon::connectors::parquet {

[[nodiscard]] std::shared_ptr<const FileTable> open_table(const Opening& opening);

}  // namespace tenon::connectors::parquet
