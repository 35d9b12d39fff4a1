#pragma once

#include "connectors/csv/staging.h"

namespace tenon::connectors::json {

// An array of objects, or objects one after another; with `by_lines`, one on each line. Every key in the file is a
// column, and so is each of `declared`. Arrays and objects within a record become JSON text.
[[nodiscard]] csv::Staged stage(const FileName& name, bool by_lines, const std::vector<Column>& declared,
                                const Caller& caller);

}  // namespace tenon::connectors::json
