// COPY … TO a file.
#include "sql/bind/binder.h"

namespace tenon::sql {
namespace {

std::string option_value(const PgQuery__DefElem& option) {
  if (option.arg == nullptr) return "true";
  switch (option.arg->node_case) {
    case PG_NODE(STRING): return option.arg->string->sval;
    case PG_NODE(INTEGER): return std::to_string(option.arg->integer->ival);
    case PG_NODE(BOOLEAN): return option.arg->boolean->boolval != 0 ? "true" : "false";
    case PG_NODE(TYPE_NAME): return option.arg->type_name->names[0]->string->sval;
    default: throw not_supported(fmt::format("this kind of value for the option {}", option.defname));
  }
}

BoundQuery bind_relation(Binder& binder, const PgQuery__CopyStmt& copy) {
  Ast range = PG_QUERY__NODE__INIT;
  range.node_case = PG_NODE(RANGE_VAR);
  range.range_var = copy.relation;
  Level level;
  FromItem item = bind_from_item(binder, level, range);
  const std::vector<NamedExpr>& all = item.scope.columns;
  BoundQuery query{std::move(item.node)};
  if (copy.n_attlist == 0) query.outputs = all;
  for (const std::string& name : binder.names(PG_LIST(copy, attlist))) {
    const std::vector<size_t> found = matching(all, name);
    if (found.size() != 1) {
      throw with_nearest(Error(SqlState::kUndefinedColumn, "column \"{}\" of relation \"{}\" does not exist", name,
                               binder.name(copy.relation->relname)),
                         name, all);
    }
    query.outputs.push_back(all[found[0]]);
  }
  return query;
}

}  // namespace

connectors::Options bind_plain_options(Binder& binder, NodeList nodes) {
  connectors::Options options;
  for (const Ast* node : nodes) {
    const PgQuery__DefElem& option = *node->def_elem;
    if (!options.emplace(binder.name(option.defname), option_value(option)).second) {
      throw Error(SqlState::kDuplicateObject, "option \"{}\" provided more than once", option.defname)
          .at(option.location);
    }
  }
  return options;
}

Copy bind_copy(Binder& binder, const PgQuery__CopyStmt& copy) {
  if (copy.is_from != 0) throw not_supported("COPY FROM").hint("Use INSERT INTO name SELECT * FROM 'file'.");
  refuse(copy.is_program != 0, "COPY TO PROGRAM");
  refuse(*copy.filename == '\0', "COPY TO STDOUT");
  refuse(copy.query != nullptr && copy.query->node_case != PG_NODE(SELECT_STMT),
         "COPY of a statement other than a query");
  Copy bound{.path = copy.filename, .options = bind_plain_options(binder, PG_LIST(copy, options))};
  binder.require_administrator("write a target");
  BoundQuery query =
      copy.query != nullptr ? bind_query(binder, nullptr, as_select(*copy.query)) : bind_relation(binder, copy);
  // An OID means nothing outside its catalog.
  for (NamedExpr& output : query.outputs) {
    const Type& type = output.expr->type;
    if (type.id == TypeId::kOid || type.is_object_name()) output.expr = binder.cast(output.expr, type.basic_type());
  }
  bound.plan = binder.finish(binder.materialise(std::move(query)));
  return bound;
}

}  // namespace tenon::sql
