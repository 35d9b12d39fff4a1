#include "connectors/remote/receipts.h"

namespace tenon::connectors::remote {
namespace {

const Type kReceiptType = Type::sized(TypeId::kVarchar, 100);

Place receipts_beside(const Place& target) { return {target.schema, "tenon_loads"}; }

// Leaves no transaction open unless it returns true.
bool store_receipt(const TargetAccess& access, const Place& table, const std::string& id) {
  try {
    access.run([&](TargetConnection& connection) {
      connection.begin();
      insert_receipt(connection, table, id);
    });
    return true;
  } catch (const Error& error) {
    access.abandon();
    if (error.state().code().starts_with("23")) return false;
    throw;
  }
}

void create_receipts(TargetConnection& connection, const Place& table) {
  const std::shared_ptr<const Dialect> dialect = connection.dialect();
  connection.execute(fmt::format("CREATE TABLE {} ({} {} NOT NULL PRIMARY KEY){}", table.sql(*dialect),
                                 dialect->name("id"), dialect->type_name(dialect->stored_as(kReceiptType)),
                                 dialect->transactional_storage()));
}

}  // namespace

void insert_receipt(TargetConnection& connection, const Place& target, const std::string& id) {
  const Type type = connection.dialect()->stored_as(kReceiptType);
  connection.insert({receipts_beside(target), {{"id", type}}}, {{Vector::constant(Value::text(id, type), 1)}, 1});
}

bool begin_with_receipt(const TargetAccess& access, const Place& target, const std::string& id) {
  const Place table = receipts_beside(target);
  const auto is_hopeless = [](const Error& error) {
    return error.state() == SqlState::kQueryCanceled || error.state().code().starts_with("08") ||
           error.state().code().starts_with("28");
  };
  // Servers do not agree on the error for a missing table, and another process may be making it too.
  std::string refusal;
  try {
    return store_receipt(access, table, id);
  } catch (const Error& error) {
    if (is_hopeless(error)) throw;
  }
  try {
    access.run([&](TargetConnection& connection) { create_receipts(connection, table); });
  } catch (const Error& error) {
    if (is_hopeless(error)) throw;
    refusal = error.message();
    access.abandon();
  }
  try {
    return store_receipt(access, table, id);
  } catch (Error& error) {
    if (is_hopeless(error)) throw;
    throw std::move(error)
        .detail("{}", refusal)
        .hint(
            "A workflow needs to insert into the table tenon_loads (id varchar(100) PRIMARY KEY), beside its target.");
  }
}

void remove_receipt(const TargetAccess& access, const Place& target, const std::string& id) {
  access.run([&](TargetConnection& connection) {
    const std::shared_ptr<const Dialect> dialect = connection.dialect();
    connection.execute(fmt::format("DELETE FROM {} WHERE {} = {}", receipts_beside(target).sql(*dialect),
                                   dialect->name("id"), dialect->quoted(id)));
  });
}

}  // namespace tenon::connectors::remote
