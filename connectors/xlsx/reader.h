#pragma once

#include "connectors/csv/staging.h"

namespace tenon::connectors::xlsx {

// One sheet, within the options `sheet` and `range`. A formula gives the value that was saved with it.
[[nodiscard]] csv::Staged stage(const FileName& name, const Options& options, const csv::CsvOptions& parsed,
                                const Caller& caller);

}  // namespace tenon::connectors::xlsx
