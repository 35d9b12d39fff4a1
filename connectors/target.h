// A table of a database as the target of a write.
#pragma once

#include <functional>

#include "source/read_rows.h"
#include "source/rejects.h"

namespace tenon::connectors {

namespace remote {
class Dialect;
struct WholeWrite;
}  // namespace remote

// ON CONFLICT, with its expressions in the target's SQL.
struct Upsert {
  std::vector<std::string> key;                                  // empty for any
  std::vector<std::pair<std::string, std::string>> assignments;  // none for DO NOTHING
  std::string condition;
  std::string constraint;  // in place of `key`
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

enum class WriteKind : uint8_t {
  kInsert,
  kUpdate,
  kDelete,
  kTruncate,
  kDrop,
  kBegin,        // comes before the rows that are to change are read
  kWhole,        // which the server does by itself
  kStatement,    // in the server's own SQL
  kFindReceipt,  // and writes nothing
};

struct WriteRequest {
  WriteKind kind = WriteKind::kInsert;
  std::vector<Column> columns;         // that are written; for an insert, the table's others take their defaults
  std::vector<std::string> defaulted;  // by an update
  std::vector<Column> identity;        // see ChangeTarget
  // They have `columns`, then `identity` unless they are inserted, and then any others.
  RowSource rows;
  // In place of `rows`: a SELECT of them that the target runs itself, or the SQL of kStatement.
  std::string query;
  const remote::WholeWrite* whole = nullptr;
  bool creates = false;
  std::vector<NewKey> keys;                              // of a table that is created
  std::function<Upsert(const remote::Dialect&)> upsert;  // null for a plain INSERT
  Rejects* rejects = nullptr;
  Receipt* receipt = nullptr;
  // Runs the query to its end, so that `rows` no longer reads any source and cannot fail for one.
  std::function<void()> read_ahead = [] {};
  // Comes before a write that no ROLLBACK can undo, and throws if the transaction needs that. It is told what that is.
  std::function<void(std::string_view)> leave_transaction;
  // If there is one, it is given the identities that the written rows now have, and for an update those rows.
  std::function<void(const Batch& identities, const Batch& rows)> written;
};

// Thrown where a server cannot do a write by itself. Nothing has changed.
struct Declined {};

// A table whose rows are to be changed.
struct ChangeTarget {
  std::shared_ptr<const Table> table;  // its own columns, and then any that only the identity needs
  size_t own_columns = 0;
  std::vector<size_t> identity;  // the columns that tell a row from all others; none where there are no such
  // The columns of each unique key that has every row, and only whole columns of the table.
  std::vector<std::vector<size_t>> unique_keys;
};

}  // namespace tenon::connectors
