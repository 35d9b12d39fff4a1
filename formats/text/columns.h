#pragma once

#include "formats/text/options.h"
#include "formats/text/sample.h"

namespace tenon::connectors::text {

[[nodiscard]] std::vector<std::string> names_of(std::span<const ColumnFormat> formats);

// The table's columns, each with its field: the `declared` ones, or else the file's own. Their types are yet to be
// inferred, unless they are declared or the option `types` gives them.
[[nodiscard]] std::vector<ColumnFormat> list_columns(const RecordFile& source, const Sample& sample,
                                                     const std::vector<Column>& declared, const TextOptions& options);

// For each declared column, its name among `names`, which are the file's. They are matched by name if the file has them
// all, else by position, unless a name says that this would be wrong. Empty if they do not fit.
[[nodiscard]] std::vector<std::string> match_declared(const std::vector<Column>& declared,
                                                      const std::vector<std::string>& names);

// For TableFacts, from the option sorted_by.
[[nodiscard]] std::vector<Ordering> orderings_of(std::span<const SortKey> keys, const std::vector<std::string>& names,
                                                 const std::string& shown);

}  // namespace tenon::connectors::text
