#pragma once

#include "formats/file_table.h"
#include "formats/opening.h"

namespace tenon::connectors::parquet {

[[nodiscard]] std::shared_ptr<const FileTable> open_table(const Opening& opening);
// One that Tenon has written with those columns. It gives the basic types just as they were, with their lengths.
[[nodiscard]] std::shared_ptr<const FileTable> open_stored_file(const FileName& name, std::span<const Column> columns);

}  // namespace tenon::connectors::parquet
