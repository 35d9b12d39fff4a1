#pragma once

#include "formats/text/options.h"
#include "io/caller.h"
#include "io/input_file.h"

namespace tenon::connectors {

// What a format is given to open one file.
struct Opening {
  const FileName& name;  // as it is on disk
  const Options& options;
  const text::TextOptions& parsed;
  const std::vector<Column>& declared;  // with none, the file's own are inferred
  const Caller& caller;
};

}  // namespace tenon::connectors
