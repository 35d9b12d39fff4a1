#pragma once

#include "connectors/registry.h"

namespace tenon::connectors::files {

[[nodiscard]] const Wrapper& wrapper();

[[nodiscard]] bool is_remote(const TableDefinition& definition);
// Says that this statement is about to open the table. See FileSystem::expect.
void expect(const TableDefinition& definition);

// Ties a table's declared columns to the names in its file's header, so that none takes another's values later.
inline constexpr std::string_view kHeaderNamesOption = "header_names";
// The value of that option for the file as it is now. Nothing if the file cannot be read, if its format has no header,
// or if the declared columns do not fit it.
[[nodiscard]] std::optional<std::string> read_header_names(TableDefinition definition, const Caller& caller);

}  // namespace tenon::connectors::files
