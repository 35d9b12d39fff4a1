#pragma once

#include "connectors/remote/dialect.h"
#include "source/table.h"

namespace tenon::connectors::remote {

[[nodiscard]] bool takes_key_lists(const Dialect& dialect);
// A condition that every row with one of the keys passes. Empty where the server cannot be sent them. They go in one
// statement, so that all are looked up in one snapshot.
[[nodiscard]] std::string key_list_condition(const Dialect& dialect, std::span<const SqlColumn> columns,
                                             const KeyList& list);

// As PostgreSQL reads an array of texts.
[[nodiscard]] std::string array_text(const Vector& values);

}  // namespace tenon::connectors::remote
