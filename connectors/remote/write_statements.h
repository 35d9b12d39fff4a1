// The SQL of writes that several kinds of database share.
#pragma once

#include "connectors/remote/connection.h"

namespace tenon::connectors::remote {

[[nodiscard]] std::string create_statement(const Dialect& dialect, const Write& insert,
                                           const std::vector<NewKey>& keys);
// The statement up to its values, `(a, b)`, and the standard's ON CONFLICT or nothing.
[[nodiscard]] std::string insert_head(const Dialect& dialect, const Write& insert, bool has_alias);
[[nodiscard]] std::string column_list(const Dialect& dialect, const std::vector<Column>& columns);
[[nodiscard]] std::string conflict_clause(const Dialect& dialect, const Write& insert);
// `(?, ?)`
[[nodiscard]] std::string parameter_list(const Write& insert);
// An UPDATE or a DELETE of one row, with a parameter for each of its columns.
[[nodiscard]] std::string change_with_parameters(const Dialect& dialect, const Write& change);
// `a = x, b = DEFAULT`
[[nodiscard]] std::string assignment_list(const Dialect& dialect, const TargetFacts& target,
                                          std::span<const Column> columns, std::span<const std::string> defaulted,
                                          const std::function<std::string(size_t)>& value);
[[nodiscard]] Error concurrent_change(const Place& place);
// For ON CONFLICT that meets a row whose key only the source takes for the same.
[[nodiscard]] Error other_key_conflict();
// `(1, 'a'), (2, NULL)`, where `append` writes a value that is not NULL.
[[nodiscard]] std::string values_list(const Batch& rows,
                                      const std::function<void(std::string&, const Vector&, size_t row)>& append);

}  // namespace tenon::connectors::remote
