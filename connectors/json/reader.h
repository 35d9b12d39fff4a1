#pragma once

#include "connectors/csv/staging.h"

namespace tenon::connectors::json {

// An array of objects, or objects one after another; with `by_lines`, one on each line. Every key in the file is a
// column, and so is each of `declared`. A column that has an array or an object is json, unless it is `declared` or
// `retyped` as another type.
[[nodiscard]] csv::Staged stage(const FileName& name, bool by_lines, const std::vector<Column>& declared,
                                std::span<const Column> retyped, const Caller& caller);

}  // namespace tenon::connectors::json
