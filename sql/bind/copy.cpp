// COPY … TO, and lists of options.
#include <fmt/format.h>
#include "connectors/files/partitioned_target.h"
#include "sql/bind/binder.h"

namespace tenon::sql {
namespace {

std::string option_value(Binder& binder, const PgQuery__DefElem& option) {
  if (option.arg == nullptr) return "true";
  switch (option.arg->node_case) {
    case PG_NODE(STRING): return option.arg->string->sval;
    case PG_NODE(INTEGER): return std::to_string(option.arg->integer->ival);
    case PG_NODE(BOOLEAN): return option.arg->boolean->boolval != 0 ? "true" : "false";
    case PG_NODE(TYPE_NAME): return option.arg->type_name->names[0]->string->sval;
    case PG_NODE(A_STAR): return "*";
    case PG_NODE(LIST):
      return fmt::format("{}", fmt::join(binder.names(PG_LIST(*option.arg->list, items)), std::string(1, '\0')));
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
  // COPY FROM takes no value for a generated column.
  const std::vector<size_t> generated =
      binder.options.relations.find(binder.qualified(*copy.relation), *binder.search_path, nullptr).generated_columns;
  for (size_t i = 0; i < all.size() && copy.n_attlist == 0; ++i) {
    if (std::ranges::count(generated, i) == 0) query.outputs.push_back(all[i].read());
  }
  for (const std::string& name : binder.names(PG_LIST(copy, attlist))) {
    const std::vector<size_t> found = matching(all, name);
    if (found.size() != 1) {
      throw with_nearest(Error(SqlState::kUndefinedColumn, "column \"{}\" of relation \"{}\" does not exist", name,
                               binder.name(copy.relation->relname)),
                         name, all);
    }
    query.outputs.push_back(all[found[0]].read());
  }
  return query;
}

// Each partition keeps the order that the query asks for.
void sort_by_partition(plan::Plan& plan, const connectors::Options& options) {
  std::vector<plan::SortKey> keys;
  for (const size_t column : connectors::files::partition_columns(options, plan.result_columns()))
    keys.push_back({plan.columns.ref(plan.result[column])});
  if (keys.empty()) return;
  const plan::Node* node = plan.root.get();
  while (node->as<plan::Compute>() != nullptr || node->as<plan::Limit>() != nullptr) node = node->children[0].get();
  if (const auto* sort = node->as<plan::Sort>()) keys.insert(keys.end(), sort->keys.begin(), sort->keys.end());
  plan.root = plan::make_node(plan::Sort{std::move(keys)}, std::move(plan.root));
}

}  // namespace

void cast_result(Binder& binder, plan::Plan& plan, Type (*wanted)(const Type&)) {
  std::vector<plan::Definition> casts;
  for (ColumnId& id : plan.result) {
    const ExprPtr value = binder.cast(plan.columns.ref(id), wanted(plan.columns.type(id)));
    if (!value->is_column())
      id = casts.emplace_back(plan::Definition{plan.columns.add(value->type, plan.columns.name(id)), value}).id;
  }
  plan.root = plan::computed(std::move(plan.root), std::move(casts));
}

connectors::Options bind_plain_options(Binder& binder, NodeList nodes) {
  connectors::Options options;
  for (const Ast* node : nodes) {
    const PgQuery__DefElem& option = *node->def_elem;
    if (!options.emplace(binder.name(option.defname), option_value(binder, option)).second) {
      throw Error(SqlState::kDuplicateObject, "option \"{}\" provided more than once", option.defname)
          .at(option.location);
    }
  }
  return options;
}

Copy bind_copy(Binder& binder, const PgQuery__CopyStmt& copy) {
  refuse(copy.is_program != 0, "COPY TO PROGRAM");
  Copy bound{.path = copy.filename, .options = bind_plain_options(binder, PG_LIST(copy, options))};
  if (!bound.path.empty()) binder.require_administrator("write a target");
  if (copy.query != nullptr) {
    bound.query = bind_rows(binder, *copy.query);
  } else {
    bound.query.plan = binder.finish(binder.materialise(bind_relation(binder, copy)));
    bound.query.has_side_effects = binder.has_side_effects;
  }
  plan::Plan& plan = bound.query.plan;
  if (!plan.root) throw Error(SqlState::kFeatureNotSupported, "COPY query must have a RETURNING clause");
  // An OID means nothing outside its catalog.
  if (!bound.path.empty()) {
    cast_result(binder, plan, [](const Type& type) {
      return type.id == TypeId::kOid || type.is_object_name() ? type.basic_type() : type;
    });
  }
  if (!bound.path.empty()) sort_by_partition(plan, bound.options);
  return bound;
}

}  // namespace tenon::sql
