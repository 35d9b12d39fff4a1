// What a format implements so that COPY can write it.
#pragma once

#include "core/time_zone.h"
#include "io/caller.h"
#include "io/output_file.h"
#include "source/options.h"
#include "vector/vector.h"

namespace tenon::connectors {

struct WriterSetup {
  OutputFile& file;
  std::vector<Column> columns;  // no two have one name
  Options options;
  TimeZone zone;
  Caller caller;
  bool is_for_others = false;  // it is not a part of a stored table, so it may be read from afar
};

class Writer {
 public:
  virtual ~Writer() = default;
  virtual void write(const Batch& batch) = 0;
  // After the last rows. The caller then commits the file.
  virtual void finish() {}
};

}  // namespace tenon::connectors
