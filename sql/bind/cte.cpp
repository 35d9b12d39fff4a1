// WITH. A query that reads no outer column is bound once and shared by its readers.
#include "sql/bind/binder.h"

namespace tenon::sql {
namespace {

Table named(Binder& binder, const Cte& cte, Table table) {
  rename_columns(binder, table.names, PG_LIST(*cte.definition, aliascolnames), cte.name);
  return table;
}

Table bind_plain(Binder& binder, Level& level, const Cte& cte) {
  const PgQuery__SelectStmt& select = as_select(*cte.definition->ctequery);
  return named(binder, cte,
               binder.materialise(bind_positional_query(binder, &level, select, cte.definition->n_aliascolnames)));
}

ColumnIds new_columns(Binder& binder, const Cte& cte, const std::vector<Type>& types) {
  ColumnIds ids;
  for (size_t i = 0; i < types.size(); ++i)
    ids.push_back(binder.add_column(types[i], cte.name + "." + cte.column_names[i]));
  return ids;
}

// The first term gives the types, though not their lengths or precisions, which later rows may outgrow.
Type widened(Type type) {
  const auto widened_part = [](const Type& part) { return part.is_numeric() ? TypeId::kPlainNumeric : widened(part); };
  if (type.id == TypeId::kArray) return Type::array_of(widened_part(type.element_type()));
  if (type.id == TypeId::kRow && type.detail().oid == 0) {
    std::vector<Type> fields;
    std::ranges::transform(type.children(), std::back_inserter(fields), widened_part);
    return Type::row_of(std::move(fields), type.detail().names);
  }
  return type.id == TypeId::kNumeric                                  ? Type::widest_numeric(type.scale)
         : (type.is_string() && type.length > 0) || type.is_numeric() ? Type(type.id)
                                                                      : type;
}

// Nothing if the query does not read itself.
std::optional<Table> bind_recursion(Binder& binder, Level& outer, Cte& cte) {
  const PgQuery__SelectStmt& select = as_select(*cte.definition->ctequery);
  if (select.op != PG_QUERY__SET_OPERATION__SETOP_UNION) return std::nullopt;
  Level level{.outer = &outer};
  bind_with(binder, level, select.with_clause);
  Table first = named(binder, cte, binder.materialise(bind_fixed_query(binder, &level, *select.larg)));
  cte.column_names = first.names;
  std::vector<Type> types = binder.plan.columns.types(first.ids);
  std::transform(types.begin(), types.end(), types.begin(), widened);
  cte.work_table = ++binder.work_tables;

  // A column whose scale the recursive term changes, as a running total of decimals does, becomes a plain numeric.
  BoundQuery later;
  do {
    cte.work_types = types;
    cte.work_references = 0;
    later = bind_fixed_query(binder, &level, *select.rarg);
    if (cte.work_references == 0) return std::nullopt;
    if (later.outputs.size() != types.size())
      throw Error(SqlState::kSyntaxError, "each UNION query must have the same number of columns");
    for (size_t i = 0; i < types.size(); ++i) {
      const Type common =
          expression::common_type({expression::make_column(0, types[i]), later.outputs[i].expr}, "UNION");
      if (common.id == TypeId::kText && types[i].id == TypeId::kText) types[i] = common;
      if (common.oid() != types[i].oid()) {
        throw Error(SqlState::kDatatypeMismatch,
                    "recursive query \"{}\" column {} has type {} in non-recursive term but type {} overall", cte.name,
                    i + 1, types[i].base_name(), common.base_name())
            .hint("Cast the output of the non-recursive term to the correct type.");
      }
      if (common.id == TypeId::kPlainNumeric || !common.children().empty()) types[i] = widened(common);
    }
  } while (types != *cte.work_types);
  refuse(select.n_sort_clause > 0 || select.limit_count != nullptr || select.limit_offset != nullptr,
         "ORDER BY, LIMIT or OFFSET in a recursive query");

  BoundQuery start{std::move(first.node)};
  for (const ColumnId id : first.ids) start.outputs.push_back({"", binder.ref(id)});
  Table seed = binder.materialise(std::move(start), types);
  Table step = binder.materialise(std::move(later), types);
  add_search_and_cycle(binder, cte, seed, step);
  types = binder.plan.columns.types(seed.ids);
  if (select.all == 0) std::ranges::for_each(types, expression::require_comparable);
  const ColumnIds ids = new_columns(binder, cte, types);
  const plan::Recursion recursion{ids, {seed.ids, step.ids}, select.all == 0, cte.work_table};
  return Table{plan::make_node(recursion, std::move(seed.node), std::move(step.node)), ids, cte.column_names};
}

void bind_cte(Binder& binder, Level& level, const PgQuery__CommonTableExpr& definition, bool recursive) {
  const bool is_step = level.has_steps;
  const std::string name = binder.name(definition.ctename);
  if (level.ctes_by_name.contains(name)) {
    throw Error(SqlState::kDuplicateAlias, "WITH query name \"{}\" specified more than once", name);
  }
  Cte& cte = level.ctes.emplace_back(
      Cte{.name = name, .definition = &definition, .level = &level, .is_open = true, .is_hidden = !recursive});
  level.ctes_by_name[name] = &cte;
  const size_t hints = binder.plan.hints.size();
  const bool writes = is_write(*definition.ctequery);
  if (writes && !is_step) {
    throw Error(SqlState::kFeatureNotSupported,
                "WITH clause containing a data-modifying statement must be at the top level")
        .hint("It cannot stand in a subquery, a view or a cursor.");
  }
  refuse(definition.ctequery->node_case == PG_NODE(MERGE_STMT), "MERGE in WITH");
  std::optional<Table> table = recursive && !writes ? bind_recursion(binder, level, cte) : std::nullopt;
  const bool reads_itself = table.has_value();
  cte.work_types.reset();
  if (!table) {
    if (definition.search_clause != nullptr || definition.cycle_clause != nullptr)
      throw Error(SqlState::kSyntaxError, "WITH query is not recursive");
    binder.plan.hints.resize(hints);
    table = writes ? bind_write(binder, &level, *definition.ctequery) : bind_plain(binder, level, cte);
  }
  cte.is_open = cte.is_hidden = false;
  cte.position = level.bound_ctes++;
  cte.returns_nothing = !table;
  if (!table) return;
  if (writes) table = named(binder, cte, *std::move(table));
  cte.column_names = table->names;
  if (is_step) {
    cte.held = hold_rows(binder, *std::move(table));
    return;
  }
  const bool correlated = !plan::free_columns(*table->node).empty();
  // A shared query cannot be given the outer values that the rows of a recursion carry.
  if (correlated && reads_itself) {
    bool reads_in_place = false;
    plan::for_each_node(*table->node, [&](const plan::Node& node) {
      const auto* work = node.as<plan::WorkTable>();
      reads_in_place |= work != nullptr && work->work_table == cte.work_table;
    });
    refuse(!reads_in_place, "a recursive query that reads an outer query's columns, and itself in a WITH");
  }
  if (!correlated)
    cte.shared = std::make_shared<plan::SharedPlan>(plan::SharedPlan{std::move(table->node), table->ids, name});
}

Table bind_again(Binder& binder, const Cte& cte) {
  // Where each query reads the one before twice, the copies double with every one.
  constexpr size_t kMostCopies = 2000;
  if (++binder.repeated_ctes > kMostCopies) {
    throw Error(SqlState::kStatementTooComplex,
                "WITH queries that read an outer query's columns are read more than {} times", kMostCopies)
        .hint("Move them to the outer query's WITH.");
  }
  Level before{.outer = cte.level->outer, .earlier_than = &cte};
  if (cte.work_table != 0) {
    Level own{.outer = &before};
    Cte& copy =
        own.ctes.emplace_back(Cte{.name = cte.name, .definition = cte.definition, .level = &own, .is_open = true});
    if (std::optional<Table> table = bind_recursion(binder, own, copy)) return *std::move(table);
  }
  return bind_plain(binder, before, cte);
}

// A query of WITH RECURSIVE may read a later one, which is then bound first. It must not read those that wait for it.
void bind_ahead(Binder& binder, Level& level, std::string_view name) {
  for (const Ast* later : level.later_ctes) {
    const PgQuery__CommonTableExpr& definition = *later->common_table_expr;
    if (binder.name(definition.ctename) != name || level.ctes_by_name.contains(std::string(name))) continue;
    std::map<Cte*, std::optional<std::vector<Type>>> waiting;
    for (Cte& cte : level.ctes) waiting[&cte] = std::exchange(cte.work_types, std::nullopt);
    bind_cte(binder, level, definition, true);
    for (auto& [cte, types] : waiting) cte->work_types = std::move(types);
  }
}

// `end` is a query of the level that is not seen, nor are those after it.
Cte* find_cte(Level& level, const Cte* end, const std::string& name) {
  const auto is_visible = [&](const Cte& cte) {
    return !cte.is_hidden && (end == nullptr || cte.position < end->position);
  };
  const auto exact = level.ctes_by_name.find(name);
  if (exact != level.ctes_by_name.end() && is_visible(*exact->second)) return exact->second;
  const auto found = std::ranges::find_if(
      level.ctes, [&](const Cte& cte) { return is_visible(cte) && equal_ignoring_case(cte.name, name); });
  return found != level.ctes.end() ? &*found : nullptr;
}

}  // namespace

void bind_with(Binder& binder, Level& level, const PgQuery__WithClause* with) {
  if (with == nullptr) return;
  level.has_steps = with == binder.writing_with;
  for (NodeList rest = PG_LIST(*with, ctes); !rest.empty(); rest = rest.subspan(1)) {
    const PgQuery__CommonTableExpr& definition = *rest[0]->common_table_expr;
    if (with->recursive != 0) level.later_ctes = rest.subspan(1);
    const auto known = level.ctes_by_name.find(binder.name(definition.ctename));
    if (known != level.ctes_by_name.end() && known->second->definition == &definition) continue;
    located(definition.location, [&] { bind_cte(binder, level, definition, with->recursive != 0); });
  }
}

std::optional<Table> read_cte(Binder& binder, Level& level, std::string_view name) {
  for (Level* at = &level; at != nullptr; at = at->outer) {
    bind_ahead(binder, *at, name);
    Cte* found =
        find_cte(at->earlier_than != nullptr ? *at->earlier_than->level : *at, at->earlier_than, std::string(name));
    if (found == nullptr) continue;
    Cte& cte = *found;
    if (cte.is_open && (!cte.work_types || ++cte.work_references > 1)) {
      throw Error(SqlState::kInvalidRecursion, "recursive query \"{}\" must read itself once, in the term after UNION",
                  cte.name);
    }
    if (cte.work_types) {
      const ColumnIds ids = new_columns(binder, cte, *cte.work_types);
      return Table{binder.leaf(plan::WorkTable{ids, cte.work_table}), ids, cte.column_names};
    }
    if (cte.returns_nothing)
      throw Error(SqlState::kFeatureNotSupported, "WITH query \"{}\" does not have a RETURNING clause", cte.name);
    if (cte.held) {
      std::vector<Type> types;
      for (const Column& column : cte.held->describe().columns) types.push_back(column.type);
      const ColumnIds ids = new_columns(binder, cte, types);
      return Table{binder.leaf(plan::Scan{cte.held, cte.name, ids}), ids, cte.column_names};
    }
    if (!cte.shared) return bind_again(binder, cte);
    const ColumnIds ids = new_columns(binder, cte, binder.plan.columns.types(cte.shared->columns));
    for (size_t i = 0; i < ids.size(); ++i) binder.file_columns.pass_on(ids[i], {binder.ref(cte.shared->columns[i])});
    return Table{binder.leaf(plan::SharedRead{cte.shared, ids}), ids, cte.column_names};
  }
  return std::nullopt;
}

}  // namespace tenon::sql
