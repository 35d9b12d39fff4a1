#pragma once

#include "formats/text/options.h"
#include "formats/text/sample.h"

namespace tenon::connectors::text {

// By field: values outside the sample that did not fit the type which it gave.
using Misfits = std::vector<std::vector<Witness>>;

// Settles each column's type and styles. Returns for each the value that decided its type.
[[nodiscard]] std::vector<Witness> infer_formats(const RecordFile& source, const Sample& sample, const Misfits& misfits,
                                                 const TextOptions& options, std::span<ColumnFormat> formats);

// These pass over the whole file, or as much of it as they need.
// Until a date in the column can be read in only one order.
[[nodiscard]] std::optional<DateOrder> search_date_order(const RecordFile& source, const ColumnFormat& format);
// For each of `formats`, the first few values that do not fit. `at_end` is called if the pass reaches the file's end.
// `shows_margin`, unless it is null, is set if the pass meets what may be totals or notes.
[[nodiscard]] Misfits search_misfits(const RecordFile& source, std::span<const ColumnFormat> formats,
                                     const std::function<void(const File&)>& at_end, bool* shows_margin);

}  // namespace tenon::connectors::text
