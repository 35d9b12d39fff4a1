// A table of a database as the target of INSERT or CREATE TABLE.
#pragma once

#include <functional>

#include "source/rejects.h"
#include "vector/vector.h"

namespace tenon::connectors {

namespace remote {
class Dialect;
}

// Gives the next rows, and nothing after the last.
using RowSource = std::function<std::optional<Batch>()>;

// ON CONFLICT, with its expressions in the target's SQL.
struct Upsert {
  std::vector<std::string> key;                                  // empty for any
  std::vector<std::pair<std::string, std::string>> assignments;  // none for DO NOTHING
  std::string condition;
};

struct NewKey {
  std::vector<std::string> columns;
  bool primary = false;
};

// Stored with a load's rows, in their transaction, so that the load can be tried again without doubling them.
struct Receipt {
  std::string id;
  bool was_found = false;  // so nothing was written
};

struct WriteRequest {
  std::vector<Column> columns;  // of the rows; the table's others take their defaults
  RowSource rows;
  std::string query;  // in place of `rows`: a SELECT of them that the target runs itself
  bool creates = false;
  std::vector<NewKey> keys;                              // of a table that is created
  std::function<Upsert(const remote::Dialect&)> upsert;  // null for a plain INSERT
  Rejects* rejects = nullptr;
  Receipt* receipt = nullptr;
  // Runs the query to its end, so that `rows` no longer reads any source and cannot fail for one.
  std::function<void()> read_ahead;
};

}  // namespace tenon::connectors
