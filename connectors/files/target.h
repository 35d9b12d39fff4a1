// Files as the targets of COPY.
#pragma once

#include <functional>

#include "connectors/target.h"
#include "core/time_zone.h"
#include "io/file_system.h"
#include "source/options.h"
#include "vector/vector.h"

namespace tenon::connectors::files {

struct Target {
  Location place;
  std::string shown;  // in messages
  Options options;
  std::vector<Column> columns;
  TimeZone zone;
  Caller caller;
};

// Writes what `next` gives, and counts the rows. A file of that name is replaced only once all is written.
uint64_t write_target(const Target& target, const RowSource& next, bool with_folders = false);

}  // namespace tenon::connectors::files
