// Statements about the session: its settings, transaction and cursors.
#include "sql/bind/binder.h"

#define TRANSACTION(name) PG_QUERY__TRANSACTION_STMT_KIND__TRANS_STMT_##name

namespace tenon::sql {
namespace {

// The grammar names each mode after its setting.
std::vector<Set> bind_modes(Binder& binder, NodeList nodes, std::string_view prefix) {
  std::vector<Set> modes;
  for (const Ast* node : nodes) {
    const PgQuery__DefElem& mode = *node->def_elem;
    // It has no effect below SERIALIZABLE.
    if (std::string_view(mode.defname) == "transaction_deferrable") continue;
    modes.push_back(
        {fmt::format("{}{}", prefix, mode.defname), bind_constant(binder, *mode.arg, TypeId::kText, "SET")->string()});
  }
  return modes;
}

Command bind_set(Binder& binder, const PgQuery__VariableSetStmt& statement) {
  refuse(statement.is_local != 0 && statement.kind == PG_QUERY__VARIABLE_SET_KIND__VAR_SET_MULTI,
         "this form of SET LOCAL");
  refuse(statement.kind == PG_QUERY__VARIABLE_SET_KIND__VAR_SET_CURRENT, "SET FROM CURRENT");
  Set set{.name = binder.name(statement.name), .is_local = statement.is_local != 0};
  if (statement.kind == PG_QUERY__VARIABLE_SET_KIND__VAR_SET_MULTI) {
    refuse(set.name == "TRANSACTION SNAPSHOT", "SET TRANSACTION SNAPSHOT");
    return SetModes{bind_modes(binder, PG_LIST(statement, args), set.name == "TRANSACTION" ? "" : "default_")};
  }
  if (set.name == "session_authorization") {
    if (statement.n_args > 0) throw not_supported("SET SESSION AUTHORIZATION").hint("Use SET ROLE.");
    return SetModes{{{.name = "role", .is_local = set.is_local}}};
  }
  for (const Ast* node : PG_LIST(statement, args)) {
    refuse(node->node_case != PG_NODE(A_CONST), "this kind of value in SET");
    const std::string item = binder.name(bind_constant(binder, *node, TypeId::kText, "SET")->string().c_str());
    set.value = set.value ? fmt::format("{}, {}", *set.value, item) : item;
  }
  return set;
}

Transaction bind_transaction(Binder& binder, const PgQuery__TransactionStmt& statement) {
  using Kind = Transaction::Kind;
  static const std::map<PgQuery__TransactionStmtKind, Kind> kKinds{
      {TRANSACTION(BEGIN), Kind::kBegin},           {TRANSACTION(START), Kind::kBegin},
      {TRANSACTION(COMMIT), Kind::kCommit},         {TRANSACTION(ROLLBACK), Kind::kRollback},
      {TRANSACTION(SAVEPOINT), Kind::kSavepoint},   {TRANSACTION(RELEASE), Kind::kRelease},
      {TRANSACTION(ROLLBACK_TO), Kind::kRollbackTo}};
  refuse(!kKinds.contains(statement.kind), "a prepared transaction");
  return {kKinds.at(statement.kind), binder.name(statement.savepoint_name),
          bind_modes(binder, PG_LIST(statement, options), ""), statement.chain != 0};
}

Discard bind_discard(const PgQuery__DiscardStmt& statement) {
  switch (statement.target) {
    case PG_QUERY__DISCARD_MODE__DISCARD_PLANS: return Discard::kPlans;
    case PG_QUERY__DISCARD_MODE__DISCARD_SEQUENCES: return Discard::kSequences;
    case PG_QUERY__DISCARD_MODE__DISCARD_TEMP: return Discard::kTemp;
    default: return Discard::kAll;
  }
}

DeclareCursor bind_declare(Binder& binder, const PgQuery__DeclareCursorStmt& statement) {
  // PostgreSQL's CURSOR_OPT_ bits.
  constexpr int kBinary = 0x1;
  constexpr int kScroll = 0x2;
  constexpr int kHold = 0x20;
  refuse((statement.options & kBinary) != 0, "a BINARY cursor");
  plan::Plan plan = binder.finish(binder.materialise(bind_query(binder, nullptr, as_select(*statement.query))));
  refuse(binder.changes_settings, "set_config in a cursor");
  return {binder.name(statement.portalname), std::move(plan), (statement.options & kHold) != 0,
          (statement.options & kScroll) != 0};
}

Fetch bind_fetch(Binder& binder, const PgQuery__FetchStmt& statement) {
  return {binder.name(statement.portalname),
          static_cast<Fetch::Direction>(statement.direction - PG_QUERY__FETCH_DIRECTION__FETCH_FORWARD),
          statement.how_many, statement.ismove != 0};
}

LockTables bind_lock(Binder& binder, const PgQuery__LockStmt& statement) {
  constexpr int kRowExclusive = 3;
  if (statement.mode > kRowExclusive) {
    throw not_supported("a LOCK that keeps others out")
        .hint("Only ACCESS SHARE, ROW SHARE and ROW EXCLUSIVE are taken. REPEATABLE READ keeps tables as they are.");
  }
  LockTables lock;
  for (const Ast* table : PG_LIST(statement, relations)) lock.tables.push_back(binder.qualified(*table->range_var));
  return lock;
}

}  // namespace

std::optional<Command> bind_session_command(Binder& binder, const Ast& node) {
  switch (node.node_case) {
    case PG_NODE(VARIABLE_SET_STMT): return bind_set(binder, *node.variable_set_stmt);
    case PG_NODE(VARIABLE_SHOW_STMT): return Show{binder.name(node.variable_show_stmt->name)};
    case PG_NODE(TRANSACTION_STMT): return bind_transaction(binder, *node.transaction_stmt);
    case PG_NODE(DISCARD_STMT): return bind_discard(*node.discard_stmt);
    case PG_NODE(DEALLOCATE_STMT): return Deallocate{binder.name(node.deallocate_stmt->name)};
    case PG_NODE(UNLISTEN_STMT): return Unlisten{};
    case PG_NODE(DECLARE_CURSOR_STMT): return bind_declare(binder, *node.declare_cursor_stmt);
    case PG_NODE(LOCK_STMT): return bind_lock(binder, *node.lock_stmt);
    case PG_NODE(FETCH_STMT): return bind_fetch(binder, *node.fetch_stmt);
    case PG_NODE(CLOSE_PORTAL_STMT): return CloseCursor{binder.name(node.close_portal_stmt->portalname)};
    default: return std::nullopt;
  }
}

}  // namespace tenon::sql
