#pragma once

#include "formats/text/options.h"
#include "formats/text/sample.h"

namespace tenon::connectors::text {

// Lets `layout` take rows that lack their last cells or end in a delimiter, where the sample shows that its writer
// makes them so. True if it has changed, and the sample is then of no more use.
[[nodiscard]] bool allow_ragged_rows(const Sample& sample, const TextOptions& options, Layout& layout);

}  // namespace tenon::connectors::text
