#include "connectors/remote/lone_write.h"

#include "connectors/remote/loader.h"
#include "connectors/remote/receipts.h"
#include "core/interrupts.h"

namespace tenon::connectors::remote {
namespace {

// Where CREATE TABLE commits by itself, a second receipt says that the name was free, and so that the table is an
// earlier try's.
std::string table_receipt(const WriteRequest& request) { return request.receipt->id + ":table"; }

bool table_exists(const TargetAccess& access, const Place& place) {
  try {
    access.run([&](TargetConnection& connection) {
      connection.execute(
          fmt::format("INSERT INTO {0} SELECT * FROM {0} WHERE 1 = 0", place.sql(*connection.dialect())));
    });
    return true;
  } catch (const Error& error) {
    if (error.state() != SqlState::kUndefinedTable && error.state().code() != "42S02") throw;
    access.abandon();
    return false;
  }
}

void create_for_good(const TargetAccess& access, const Place& place, const std::string& statement,
                     const WriteRequest& request) {
  const bool is_retry = request.receipt != nullptr && !begin_with_receipt(access, place, table_receipt(request));
  if (request.receipt != nullptr && !is_retry) {
    access.abandon();
    if (!table_exists(access, place) && begin_with_receipt(access, place, table_receipt(request)))
      access.run([](TargetConnection& connection) { connection.commit(); });
  }
  try {
    access.run([&](TargetConnection& connection) { connection.execute(statement); });
  } catch (const Error& error) {
    if (!is_retry || (error.state() != SqlState::kDuplicateTable && error.state().code() != "42S01")) throw;
    access.abandon();
  }
}

// Where rows cannot roll back with their receipt, a second one says that some try has begun to write them.
std::string start_receipt(const WriteRequest& request) { return request.receipt->id + ":begun"; }

// False if an earlier try has done so.
bool mark_start(const TargetAccess& access, const Place& place, const WriteRequest& request) {
  if (!begin_with_receipt(access, place, start_receipt(request))) return false;
  access.run([](TargetConnection& connection) { connection.commit(); });
  return true;
}

}  // namespace

uint64_t write_alone(const TargetAccess& access, Write write, const TableDefinition& definition,
                     const WriteRequest& request) {
  const Place& place = write.place;
  std::shared_ptr<const Dialect> dialect;
  access.run([&](TargetConnection& connection) {
    dialect = connection.dialect();
    // Only a Lease's first work is tried again on a dead connection, so it must reach the server.
    connection.begin();
    connection.commit();
  });
  if (request.creates) {
    create_for_good(access, place, create_statement(*dialect, write, request.keys), request);
    access.run([&](TargetConnection& connection) { write.target = connection.describe_target(place); });
  } else {
    // A statement whose query fails may start again, which must then find none of its rows.
    request.read_ahead();
  }
  if (request.receipt != nullptr) {
    const bool may_have_rows = !write.target.rolls_back && !mark_start(access, place, request);
    request.receipt->was_found = !begin_with_receipt(access, place, request.receipt->id);
    if (request.receipt->was_found) return 0;
    if (may_have_rows) {
      throw Error(SqlState::kObjectNotInPrerequisiteState,
                  "an earlier try stopped while it wrote to \"{}\", which cannot roll back", place.table)
          .hint("Remove the rows that it wrote, and then the row with the id '{}' from the table tenon_loads.",
                start_receipt(request));
    }
  } else {
    access.run([](TargetConnection& connection) { connection.begin(); });
  }
  try {
    const uint64_t count = load_rows(access, write, definition, request);
    if (request.rejects != nullptr) request.rejects->keep();
    finish_regardless();
    access.run([](TargetConnection& connection) { connection.commit(); });
    return count;
  } catch (...) {
    Error error = current_error();
    if (!request.creates)
      throw std::move(error).detail("The table cannot roll back, so it keeps the rows that were written before this.");
    try {
      access.abandon();
      access.run([&](TargetConnection& connection) { connection.execute("DROP TABLE " + place.sql(*dialect)); });
      if (request.receipt != nullptr) {
        // A commit whose answer was lost has stored the first.
        for (const std::string& id : {request.receipt->id, table_receipt(request), start_receipt(request)})
          remove_receipt(access, place, id);
      }
    } catch (const Error&) {
      throw std::move(error).hint("The new table could not be dropped again.");
    }
    throw;
  }
}

}  // namespace tenon::connectors::remote
