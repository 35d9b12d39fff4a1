#pragma once

#include "formats/file_table.h"
#include "formats/opening.h"

namespace tenon::connectors::parquet {

[[nodiscard]] std::shared_ptr<const FileTable> open_table(const Opening& opening);
// One that Tenon has written with those columns. It gives the basic types just as they were, with their lengths.
[[nodiscard]] std::shared_ptr<const FileTable> open_stored_file(const FileName& name, std::span<const Column> columns);

struct Field;

// How a file is read as a part of a Delta or Iceberg table.
struct Adaptation {
  std::function<void(std::vector<Field>&)> change_fields;  // the table's columns are what it leaves
  bool skips_no_pages = false;                             // so that a morsel's rows come without a gap
};
[[nodiscard]] std::shared_ptr<const FileTable> open_adapted_file(const FileName& name, const Adaptation& adaptation);

}  // namespace tenon::connectors::parquet
