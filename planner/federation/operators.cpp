#include "planner/federation/operators.h"

#include <fmt/format.h>

#include "planner/federation/aggregates.h"
#include "vector/cast.h"

namespace tenon::planner::federation {
namespace {

using Stage = Block::Stage;

// A volatile value must be computed once for each row of the very place that it has.
void require_stable(const plan::ExprPtr& expr) {
  if (expr->is_volatile) throw NoForm("a volatile function");
}

// The server would be free to give the rows to such an operator in any order.
void require_no_order(const Block& block, std::string_view reader) {
  if (!block.order.empty()) throw NoForm(fmt::format("{} that follows a subquery's order", reader));
}

void cross_with(Block& block, const std::string& table) {
  block.from += " CROSS JOIN " + table;
  block.nest();
}

}  // namespace

void require_nothing_deferred(const Block& block) {
  if (!block.deferred.empty()) throw NoForm("");
}

std::string guarded(const std::vector<std::string>& guards, const std::string& risky) {
  return guards.empty() ? risky : fmt::format("(CASE WHEN {} THEN {} END)", fmt::join(guards, " AND "), risky);
}

bool is_total(const plan::Node& node) {
  if (node.as<plan::Compute>() != nullptr) return is_total(*node.children[0]);
  return node.as<plan::Aggregate>() != nullptr && node.as<plan::Aggregate>()->keys.empty();
}

void LocalReasons::add(std::string sentence) {
  constexpr size_t kMostTold = 20;
  if (sentences.size() < kMostTold && std::ranges::find(sentences, sentence) == sentences.end())
    sentences.push_back(std::move(sentence));
}

void LocalReasons::add(const Dialect& dialect, const NoForm& refusal) {
  if (!refusal.subject.empty()) add(fmt::format("{} has no exact form of {}", dialect.name, refusal.subject));
}

void BlockBuilder::add(Block& block, const plan::Filter& filter) {
  block.make_room(Stage::kComputed);
  add_conditions(block, filter.conditions);
}

void BlockBuilder::add_conditions(Block& block, const plan::Exprs& conditions) {
  // The conditions of a join may hold subqueries, which must not be repeated.
  std::vector<std::string> guards = block.inputs.has_join ? std::vector<std::string>() : block.where;
  std::string risky;
  plan::Filter local;
  for (const plan::ExprPtr& condition : conditions) {
    require_stable(condition);
    try {
      ExpressionWriter writer = block.writer();
      bool uncounted = true;  // below every join, no test becomes a dynamic filter
      std::string sql = writer.condition(condition, block.inputs.has_join ? may_show_range_ : uncounted);
      if (!writer.can_fail()) {
        block.where.push_back(guards.emplace_back(std::move(sql)));
        continue;
      }
      if (block.has_deferred_filter() || !local.conditions.empty()) throw NoForm("");
      risky = risky.empty() ? sql : guarded({risky}, sql);
    } catch (const NoForm& refusal) {
      reasons_.add(block.dialect(), refusal);
      local.conditions.push_back(condition);
    }
  }
  if (!local.conditions.empty()) block.deferred.emplace_back(std::move(local));
  if (risky.empty()) return;
  if (!block.dialect().fence.empty()) guards.emplace_back(block.dialect().fence);
  block.where.push_back(guarded(guards, risky));
  block.stage = Stage::kComputed;
}

void BlockBuilder::add(Block& block, const plan::Compute& compute) {
  const bool only_renames =
      std::ranges::all_of(compute.columns, [](const auto& column) { return column.expr->is_column(); });
  if (!only_renames) block.make_room(Stage::kGrouped);
  plan::Compute local;
  for (const plan::Definition& column : compute.columns) {
    require_stable(column.expr);
    try {
      Term term = block.writer().term(column.expr);
      if (term.can_fail && block.has_deferred_filter()) throw NoForm("");
      block.terms[column.id] = std::move(term);
      if (!column.expr->is_column()) block.stage = std::max(block.stage, Stage::kComputed);
    } catch (const NoForm& refusal) {
      reasons_.add(block.dialect(), refusal);
      local.columns.push_back(column);
    }
  }
  if (!local.columns.empty()) block.deferred.emplace_back(std::move(local));
}

// A group that must exist gets a row of its own, which no aggregate counts.
void BlockBuilder::add_seed_rows(Block& block, const plan::Aggregate& aggregate, plan::ColumnId is_real) {
  if (block.dialect().count_to == nullptr) throw NoForm("");
  block.terms[is_real] = term_of(*block.site, "true", TypeId::kBoolean);
  block.nest();
  std::vector<std::string> selects{"SELECT * FROM " + block.from};
  for (const std::vector<Value>& seed : aggregate.seeds) {
    std::map<plan::ColumnId, std::string> cells;
    for (const auto& [id, term] : block.terms) cells[id] = block.site->literal(Value::null(columns_.type(id)));
    for (size_t i = 0; i < seed.size(); ++i) cells[aggregate.keys[i].id] = block.site->literal(seed[i]);
    cells[is_real] = "false";
    std::string items;
    for (const auto& [id, cell] : cells) items += (items.empty() ? "" : ", ") + cell;
    selects.push_back("SELECT " + items);
  }
  block.from = fmt::format("({}) {}", fmt::join(selects, " UNION ALL "), block.site->new_alias());
  block.inputs.stages += aggregate.seeds.size() + 1;
}

void BlockBuilder::add(Block& block, const plan::Aggregate& aggregate) {
  require_nothing_deferred(block);
  for (const plan::AggregateCall& call : aggregate.calls) {
    if (call.function.id == FunctionId::kAnyValue) require_no_order(block, "a value of a group");
  }
  block.order.clear();
  block.make_room(Stage::kComputed);
  for (const plan::Definition& key : aggregate.keys) block.terms[key.id] = block.writer().sortable(key.expr);
  if (!block.dialect().hashes_groups && !aggregate.keys.empty() &&
      (aggregate.keys.size() > 1 || block.inputs.has_join || !block.terms.at(aggregate.keys[0].id).leads_index)) {
    reasons_.add(fmt::format("{} groups quickly only along an index", block.dialect().name));
    throw NoForm("");
  }
  std::string only;
  if (!aggregate.seeds.empty()) {
    const plan::ColumnId is_real = columns_.add(TypeId::kBoolean, "is real");
    add_seed_rows(block, aggregate, is_real);
    only = column_name(is_real);
  }
  Terms results;
  std::vector<std::string> keys;
  for (const plan::Definition& key : aggregate.keys) {
    Term& term = results[key.id] = block.terms.at(key.id);
    keys.push_back(term.key);
    term.sql = key.expr->type.is_string() ? block.site->syntax->text_of_key(term.key) : term.key;
    term.leads_index = false;
    term.is_group_key = true;
  }
  for (const plan::AggregateCall& call : aggregate.calls) {
    results[call.id] = write_aggregate(call, only, block.writer());
    block.inputs.is_repeatable = block.inputs.is_repeatable && is_repeatable(call.function);
    block.inputs.stages += call.distinct ? 1 : 0;
  }
  block.terms = std::move(results);
  block.is_total = keys.empty();
  if (!block.is_total) block.tail = fmt::format(" GROUP BY {}", fmt::join(keys, ", "));
  // A server may take an expression of a grouped one apart, and then not find the key in it.
  const bool has_computed_key =
      std::ranges::any_of(keys, [](const std::string& key) { return key.find('(') != std::string::npos; });
  block.stage = block.is_total || has_computed_key ? Stage::kClosed : Stage::kGrouped;
  block.inputs.summarises = true;
  ++block.inputs.stages;
  if (has_computed_key && block.dialect().nests_grouped_keys) block.nest();
}

void BlockBuilder::add(Block& block, const plan::Window& window) {
  if (block.has_deferred_filter()) throw NoForm("");
  if (window.order.empty()) require_no_order(block, "a window");
  block.order.clear();
  block.make_room(Stage::kComputed);
  for (const plan::WindowCall& call : window.calls) {
    block.terms[call.id] = write_window_call(window, call, block.writer());
    block.inputs.is_repeatable = block.inputs.is_repeatable && is_repeatable(call);
  }
  block.stage = Stage::kClosed;
  block.nest();
  block.inputs.summarises = true;
  ++block.inputs.stages;
}

void BlockBuilder::add(Block& block, const plan::Expand& expand) {
  if (block.dialect().count_to == nullptr) throw NoForm("");
  require_nothing_deferred(block);
  block.order.clear();
  block.make_room(Stage::kRows);
  const Numbers sets = block.dialect().count_to(expand.variants.size(), block.site->new_alias());
  for (size_t i = 0; i < expand.ids.size(); ++i) {
    ExpressionWriter writer = block.writer();
    std::string sql = "CASE " + sets.value;
    for (size_t variant = 0; variant < expand.variants.size(); ++variant)
      sql += fmt::format(" WHEN {} THEN {}", variant + 1, writer.value(expand.variants[variant][i]));
    Term& term = block.terms[expand.ids[i]] = term_of(*block.site, sql + " END", expand.variants[0][i]->type);
    term.can_fail = writer.can_fail();
  }
  cross_with(block, sets.table);
}

void BlockBuilder::add(Block& block, const plan::Series& series) {
  // Its form allows a hundred million members, and a series of constants must stay far below that.
  constexpr double kLongest = 10'000'000;
  if (block.dialect().series == nullptr) throw NoForm("");
  require_nothing_deferred(block);
  require_no_order(block, "a series");
  const Type type = columns_.type(series.id);
  if (!type.is_integer() || !series.step->is_constant() || series.step->value != cast(Value::integer(1), type))
    throw NoForm("a series whose step is not the integer 1");
  const auto number = [](const plan::ExprPtr& bound) {
    return bound->value.is_null() ? 0 : cast(bound->value, TypeId::kDouble).get<double>();
  };
  if (series.start->is_constant() && series.stop->is_constant() &&
      number(series.stop) - number(series.start) > kLongest)
    throw NoForm("a series of this length");
  block.make_room(Stage::kRows);
  ExpressionWriter writer = block.writer();
  const Numbers members =
      block.dialect().series(writer.value(series.start), writer.value(series.stop), type, block.site->new_alias());
  block.terms[series.id] = term_of(*block.site, members.value, type);
  cross_with(block, members.table);
}

void BlockBuilder::add(Block& block, const plan::Sort& sort) {
  block.make_room(Stage::kGrouped);
  block.order.clear();
  for (const plan::SortKey& key : sort.keys) {
    if (key.expr->is_constant()) continue;
    require_stable(key.expr);
    Term term = block.writer().sortable(key.expr);
    if (term.can_fail && block.has_deferred_filter()) throw NoForm("");
    const plan::ColumnId id = key.expr->is_column() ? key.expr->column : columns_.add(key.expr->type, "sort key");
    block.terms[id] = std::move(term);
    block.order.push_back({columns_.ref(id), key.direction});
    if (!key.expr->is_column()) block.stage = std::max(block.stage, Stage::kComputed);
  }
  // In an ORDER BY, Trino takes a name for the result that has it, and refuses that within an aggregate.
  const auto computes_from_result = [&](const plan::SortKey& key) {
    const std::string& sql = block.terms.at(key.expr->column).sql;
    return std::ranges::any_of(block.terms, [&](const auto& each) {
      const std::string& name = each.second.sql;
      return name.starts_with(kColumnPrefix) && name != sql && sql.find(name) != std::string::npos;
    });
  };
  if (block.stage == Stage::kGrouped && std::ranges::any_of(block.order, computes_from_result)) block.nest();
}

void BlockBuilder::add(Block& block, const plan::Limit& limit) {
  if (limit.is_barrier) throw NoForm("the guard of a view whose rows are hidden");
  if (block.has_deferred_filter()) throw NoForm("");
  const bool keeps_ties = !limit.ties.empty() && limit.count > 0U;
  if (keeps_ties && block.order.empty()) throw NoForm("WITH TIES on a constant");
  if (block.stage == Stage::kClosed) block.nest();
  block.tail += block.order_by() + block.dialect().limit_clause(limit, keeps_ties);
  block.stage = Stage::kClosed;
  for (auto& [id, term] : block.terms) term.is_group_key = false;
  block.inputs.summarises = true;
  block.inputs.stages += 2;
  // Which of several rows that tie are kept is up to chance.
  const auto is_key = [&](const auto& term) {
    return std::ranges::any_of(block.order, [&](const plan::SortKey& key) { return key.expr->column == term.first; });
  };
  block.inputs.is_repeatable = block.inputs.is_repeatable && std::ranges::all_of(block.terms, is_key);
}

Block BlockBuilder::unite(const plan::Node& node, std::vector<Block> parts) {
  const plan::Union& all = *node.as<plan::Union>();
  const plan::ColumnSet wanted = plan::to_set(node.output);
  Block united{parts[0].site};
  std::vector<std::string> selects;
  for (size_t part = 0; part < parts.size(); ++part) {
    Block& block = parts[part];
    require_nothing_deferred(block);
    if (block.stage == Stage::kClosed) block.nest();
    std::vector<std::string> items;
    for (size_t i = 0; i < all.ids.size(); ++i) {
      if (!wanted.contains(all.ids[i])) continue;
      const Term term = block.writer().sortable(columns_.ref(all.inputs[part][i]));
      const std::string name = column_name(all.ids[i]);
      Term& result = united.terms[all.ids[i]];
      const bool can_fail = result.can_fail || term.can_fail;
      result = term_of(*united.site, name, columns_.type(all.ids[i]));
      result.can_fail = can_fail;
      result.key_sorts = true;
      items.push_back(fmt::format("{} AS {}", term.key, name));
    }
    selects.push_back(block.select(items));
    united.inputs.add(block.inputs);
  }
  united.from = fmt::format("({}) {}", fmt::join(selects, " UNION ALL "), united.site->new_alias());
  ++united.inputs.stages;
  return united;
}

}  // namespace tenon::planner::federation
