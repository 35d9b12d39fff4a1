#include "connectors/remote/sql_target.h"

#include "connectors/remote/kept_values.h"
#include "connectors/remote/loader.h"
#include "connectors/remote/lone_write.h"
#include "connectors/remote/receipts.h"
#include "connectors/remote/whole_write.h"
#include "core/names.h"
#include "core/parse.h"

namespace tenon::connectors::remote {
namespace {

template <typename Work>
void run_once(const TargetServer& server, ServerUse use, Work work) {
  const TargetAccess access = server.open(use);
  access.run(work);
  access.release();
}

bool has_receipt(const TargetServer& server, const Place& place, const std::string& id) {
  const TargetAccess access = server.open(ServerUse::kApart);
  const bool is_there = !begin_with_receipt(access, place, id);
  access.abandon();
  return is_there;
}

// False if an earlier try has committed the whole transaction.
bool arrange_receipt(const TargetServer& server, const Place& place, Receipt& receipt) {
  ServerTransaction& transaction = ServerSessions::current()->transaction();
  if (!transaction.store_receipt && !transaction.has_found_receipt) {
    transaction.has_found_receipt = has_receipt(server, place, receipt.id);
    // It comes last, so that no savepoint can take it back.
    if (!transaction.has_found_receipt) {
      transaction.store_receipt = [server, place, id = receipt.id] {
        run_once(server, ServerUse::kWrite,
                 [&](TargetConnection& connection) { insert_receipt(connection, place, id); });
      };
    }
  }
  return !(receipt.was_found = transaction.has_found_receipt);
}

// MySQL commits before and after anything but these. The others have a few statements that refuse a transaction.
bool runs_in_transaction(const Dialect& dialect, std::string_view sql) {
  constexpr std::array<std::string_view, 9> kOfMysql{"insert", "update", "delete", "replace", "select",
                                                     "with",   "set",    "call",   "do"};
  const std::string lower = ascii_lower(trim_blanks(sql));
  std::string_view rest = lower;
  const std::string_view verb = take_while(rest, is_letter);
  if (!dialect.traits.rolls_back_ddl) return std::ranges::count(kOfMysql, verb) > 0;
  const bool defines = verb == "create" || verb == "drop" || verb == "reindex";
  return verb != "vacuum" && !(defines && (lower.find(" concurrently ") != std::string::npos ||
                                           trim_blanks(rest).starts_with("database ")));
}

// Empty where the write has rows of its own.
std::string plain_statement(const Dialect& dialect, const Place& place, const WriteRequest& request) {
  const bool is_postgres = dialect.traits.product == Product::kPostgres;
  switch (request.kind) {
    // Elsewhere TRUNCATE commits by itself.
    case WriteKind::kTruncate: return (is_postgres ? "TRUNCATE " : "DELETE FROM ") + place.sql(dialect);
    case WriteKind::kDrop: return "DROP TABLE IF EXISTS " + place.sql(dialect);
    case WriteKind::kStatement: return request.query;
    default: return "";
  }
}

// Empty if a transaction can undo it.
std::string lasting_write(const Dialect& dialect, const Write& write, const WriteRequest& request) {
  if (request.kind == WriteKind::kStatement)
    return runs_in_transaction(dialect, request.query) ? "" : "this statement of the server's";
  if (request.creates || request.kind == WriteKind::kDrop)
    return dialect.traits.rolls_back_ddl ? ""
                                         : fmt::format("{} TABLE on this server", request.creates ? "CREATE" : "DROP");
  return write.target.rolls_back ? "" : fmt::format("a write to \"{}\", which cannot roll back,", write.place.table);
}

uint64_t write_in_transaction(const TargetAccess& access, Write write, const TableDefinition& definition,
                              const WriteRequest& request) {
  uint64_t count = 0;
  bool has_rows = false;
  access.run([&](TargetConnection& connection) {
    const Dialect& dialect = *connection.dialect();
    if (request.kind == WriteKind::kStatement) connection.note_users_statement();
    if (const std::string statement = plain_statement(dialect, write.place, request); !statement.empty()) {
      static_cast<void>(connection.ask(statement));
    } else if (request.kind == WriteKind::kBegin) {
      connection.keep_row_ids(write.place);
    } else if (request.kind == WriteKind::kWhole) {
      count = write_whole(connection, write, *request.whole);
    } else {
      has_rows = true;
      if (!request.creates) return;
      connection.execute(create_statement(dialect, write, request.keys));
      write.target = connection.describe_target(write.place);
    }
  });
  return has_rows ? load_rows(access, write, definition, request) : count;
}

}  // namespace

uint64_t write_to(const TargetServer& server, const Place& place, const TableDefinition& definition,
                  const WriteRequest& request) {
  if (request.kind == WriteKind::kFindReceipt) {
    request.receipt->was_found = has_receipt(server, place, request.receipt->id);
    return 0;
  }
  Write write{place,        request.columns,   std::nullopt,     {},
              request.kind, request.defaulted, request.identity, request.written != nullptr};
  std::shared_ptr<const Dialect> dialect;
  run_once(server, ServerUse::kQuestion, [&](TargetConnection& connection) {
    dialect = connection.dialect();
    if (!request.creates && request.kind != WriteKind::kDrop && request.kind != WriteKind::kStatement)
      write.target = connection.describe_target(place);
  });
  if (request.upsert) write.upsert = request.upsert(*dialect);
  if (write.upsert && write.wants_identities && !write.target.tells_identities) throw Declined();
  if (request.whole != nullptr) check_whole(*dialect, write, *request.whole);
  if (request.creates) take_stored_types(*dialect, true, write.columns);

  if (const std::string lasting = lasting_write(*dialect, write, request); !lasting.empty()) {
    request.leave_transaction(lasting);
    if (request.kind == WriteKind::kBegin) return 0;
    const TargetAccess access = server.open(ServerUse::kApart);
    const std::string statement = plain_statement(*dialect, place, request);
    uint64_t count = 0;
    statement.empty() ? void(count = write_alone(access, write, definition, request))
                      : access.run([&](TargetConnection& connection) {
                          connection.note_users_statement();
                          static_cast<void>(connection.ask(statement));
                        });
    access.release();
    return count;
  }
  if (request.receipt != nullptr && !arrange_receipt(server, place, *request.receipt)) return 0;
  const TargetAccess access = server.open(ServerUse::kWrite);
  const uint64_t count = write_in_transaction(access, std::move(write), definition, request);
  access.release();
  if (request.kind != WriteKind::kBegin) ServerSessions::current()->transaction().has_written = true;
  return count;
}

}  // namespace tenon::connectors::remote
