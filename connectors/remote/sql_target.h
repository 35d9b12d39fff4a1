// Writes rows to a database in one transaction.
#pragma once

#include "connectors/registry.h"
#include "connectors/remote/connection.h"

namespace tenon::connectors::remote {

struct TargetAccess {
  std::function<void(const std::function<void(TargetConnection&)>&)> run;
  // Drops the connection, and with it the transaction. Later work gets a new one.
  std::function<void()> abandon;
};

uint64_t write_rows(const TargetAccess& access, const Place& place, const TableDefinition& definition,
                    const WriteRequest& request);

// For connections: the statement up to its values, `(a, b)`, and the standard's ON CONFLICT or nothing.
[[nodiscard]] std::string insert_head(const Dialect& dialect, const Insert& insert, bool has_alias);
[[nodiscard]] std::string column_list(const Dialect& dialect, const std::vector<Column>& columns);
[[nodiscard]] std::string conflict_clause(const Dialect& dialect, const Insert& insert);
// `(?, ?)`
[[nodiscard]] std::string parameter_list(const Insert& insert);
// For ON CONFLICT that meets a row whose key only the source takes for the same.
[[nodiscard]] Error other_key_conflict();
// `(1, 'a'), (2, NULL)`, where `append` writes a value that is not NULL.
[[nodiscard]] std::string values_list(const Batch& rows,
                                      const std::function<void(std::string&, const Vector&, size_t row)>& append);

}  // namespace tenon::connectors::remote
