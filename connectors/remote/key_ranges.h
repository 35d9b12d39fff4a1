#pragma once

#include "connectors/remote/connection.h"

namespace tenon::connectors::remote {

// A smaller table is read through one connection.
inline constexpr double kFewestSplitRows = 200'000;

// Ranges of the first column of the primary key, if the table is large and that is an integer.
[[nodiscard]] std::optional<Split> split_by_key(const QueryRunner& ask, const Dialect& dialect, const Place& table,
                                                const Relation& relation);

}  // namespace tenon::connectors::remote
