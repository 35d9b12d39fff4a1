#pragma once

#include "connectors/csv/staging.h"

namespace tenon::connectors::fixed {

// Text whose columns have the widths that the option `widths` lists, in characters.
[[nodiscard]] csv::Staged stage(const FileName& name, const Options& options, const csv::CsvOptions& parsed,
                                const Caller& caller);

}  // namespace tenon::connectors::fixed
