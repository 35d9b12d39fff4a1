#include "planner/trino/operators.h"

#include <fmt/format.h>

#include "core/cast.h"
#include "planner/trino/aggregates.h"

namespace tenon::planner::trino {
namespace {

using Stage = Block::Stage;

// A volatile value must be computed once for each row of the very place that it has.
void require_stable(const plan::ExprPtr& expr) {
  if (expr->is_volatile) throw NoForm("a volatile function");
}

// Trino would be free to give the rows to such an operator in any order.
void require_no_order(const Block& block, std::string_view reader) {
  if (!block.order.empty()) throw NoForm(fmt::format("{} that follows a subquery's order", reader));
}

void cross_with(Block& block, const std::string& table) {
  block.from += " CROSS JOIN " + table;
  block.is_join = true;
  block.stage = Stage::kComputed;
}

}  // namespace

void require_nothing_deferred(const Block& block) {
  if (!block.deferred.empty()) throw NoForm("");
}

void BlockBuilder::note(const NoForm& refusal) {
  if (refusal.subject.empty()) return;
  std::string reason = "Trino has no exact form of " + refusal.subject;
  if (std::ranges::find(local_reasons_, reason) == local_reasons_.end()) local_reasons_.push_back(std::move(reason));
}

void BlockBuilder::add(Block& block, const plan::Filter& filter) {
  block.make_room(Stage::kComputed);
  std::vector<std::string> guards;
  std::string risky;
  plan::Filter local;
  for (const plan::ExprPtr& condition : filter.conditions) {
    require_stable(condition);
    try {
      Speller speller(block.terms);
      bool uncounted = true;  // below every join, no test becomes a dynamic filter
      std::string sql = speller.condition(condition, block.reach.has_join ? may_show_range_ : uncounted);
      if (!speller.can_fail()) {
        block.where.push_back(guards.emplace_back(std::move(sql)));
        continue;
      }
      if (block.has_deferred_filter() || !local.conditions.empty()) throw NoForm("");
      risky = risky.empty() ? sql : fmt::format("IF({}, {})", risky, sql);
    } catch (const NoForm& refusal) {
      note(refusal);
      local.conditions.push_back(condition);
    }
  }
  if (!local.conditions.empty()) block.deferred.emplace_back(std::move(local));
  if (risky.empty()) return;
  // Trino neither moves a condition that calls random(), nor tries it before the others.
  guards.emplace_back("random() < 1");
  block.where.push_back(fmt::format("IF({}, {})", fmt::join(guards, " AND "), risky));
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
      Term term = Speller(block.terms).term(column.expr);
      if (term.can_fail && block.has_deferred_filter()) throw NoForm("");
      block.terms[column.id] = std::move(term);
      if (!column.expr->is_column()) block.stage = std::max(block.stage, Stage::kComputed);
    } catch (const NoForm& refusal) {
      note(refusal);
      local.columns.push_back(column);
    }
  }
  if (!local.columns.empty()) block.deferred.emplace_back(std::move(local));
}

// A group that must exist gets a row of its own, which no aggregate counts.
void BlockBuilder::add_seed_rows(Block& block, const plan::Aggregate& aggregate, plan::ColumnId is_real) {
  block.terms[is_real] = {"true"};
  block.nest();
  std::vector<std::string> selects{"SELECT * FROM " + block.from};
  for (const std::vector<Value>& seed : aggregate.seeds) {
    std::map<plan::ColumnId, std::string> cells;
    for (const auto& [id, term] : block.terms) cells[id] = literal_of(Value::null(columns_.type(id)));
    for (size_t i = 0; i < seed.size(); ++i) cells[aggregate.keys[i].id] = literal_of(seed[i]);
    cells[is_real] = "false";
    std::string items;
    for (const auto& [id, cell] : cells) items += (items.empty() ? "" : ", ") + cell;
    selects.push_back("SELECT " + items);
  }
  block.from = fmt::format("({})", fmt::join(selects, " UNION ALL "));
  block.reach.stages += aggregate.seeds.size() + 1;
}

void BlockBuilder::add(Block& block, const plan::Aggregate& aggregate) {
  require_nothing_deferred(block);
  for (const plan::AggregateCall& call : aggregate.calls) {
    if (call.function.name == "any_value") require_no_order(block, "a value of a group");
  }
  block.order.clear();
  block.make_room(Stage::kComputed);
  for (const plan::Definition& key : aggregate.keys) {
    Speller speller(block.terms);
    static_cast<void>(speller.value(key.expr));
    block.terms[key.id] = speller.term(key.expr);
  }
  std::string only;
  if (!aggregate.seeds.empty()) {
    const plan::ColumnId is_real = columns_.add(TypeId::kBoolean, "is real");
    add_seed_rows(block, aggregate, is_real);
    only = column_name(is_real);
  }
  Terms results;
  std::vector<std::string> keys;
  for (const plan::Definition& key : aggregate.keys) keys.push_back((results[key.id] = block.terms.at(key.id)).sql);
  for (const plan::AggregateCall& call : aggregate.calls) {
    Speller speller(block.terms);
    results[call.id] = {spell_aggregate(call, only, speller)};
    block.reach.is_repeatable = block.reach.is_repeatable && is_repeatable(call.function);
    block.reach.stages += call.distinct ? 1 : 0;
  }
  block.terms = std::move(results);
  block.tail = fmt::format(" GROUP BY {}{}", fmt::join(keys, ", "), keys.empty() ? "()" : "");
  block.stage = Stage::kGrouped;
  ++block.reach.stages;
  // Trino takes an expression of a grouped one apart, and may then not find the key in it.
  if (std::ranges::any_of(keys, [](const std::string& key) { return key.find('(') != std::string::npos; }))
    block.nest();
}

void BlockBuilder::add(Block& block, const plan::Window& window) {
  if (block.has_deferred_filter()) throw NoForm("");
  if (window.order.empty()) require_no_order(block, "a window");
  block.order.clear();
  block.make_room(Stage::kComputed);
  for (const plan::WindowCall& call : window.calls) {
    Speller speller(block.terms);
    block.terms[call.id] = {spell_window_call(window, call, speller)};
    block.reach.is_repeatable = block.reach.is_repeatable && is_repeatable(call);
  }
  block.nest();
  ++block.reach.stages;
}

void BlockBuilder::add(Block& block, const plan::Expand& expand) {
  require_nothing_deferred(block);
  block.order.clear();
  block.make_room(Stage::kRows);
  const std::string number = column_name(expand.ids.at(0)) + "_set";
  for (size_t i = 0; i < expand.ids.size(); ++i) {
    Speller speller(block.terms);
    std::string sql = "CASE " + number;
    for (size_t variant = 0; variant < expand.variants.size(); ++variant)
      sql += fmt::format(" WHEN {} THEN {}", variant + 1, speller.value(expand.variants[variant][i]));
    block.terms[expand.ids[i]] = {sql + " END", speller.can_fail()};
  }
  cross_with(block, fmt::format("UNNEST(sequence(1, {0})) AS {1} ({1})", expand.variants.size(), number));
  block.nest();
}

// Trino's sequence() has at most 10,000 members, so one of them counts runs of that length.
void BlockBuilder::add(Block& block, const plan::Series& series) {
  constexpr int kRun = 10'000;
  require_nothing_deferred(block);
  require_no_order(block, "a series");
  const Type type = columns_.type(series.id);
  if (!type.is_integer() || !series.step->is_constant() || series.step->value != cast(Value::integer(1), type))
    throw NoForm("a series whose step is not the integer 1");
  block.make_room(Stage::kRows);
  Speller speller(block.terms);
  const std::string start = cast_to(speller.value(series.start), TypeId::kBigint);
  const std::string stop = cast_to(speller.value(series.stop), TypeId::kBigint);
  const std::string name = column_name(series.id);
  cross_with(block, fmt::format("UNNEST(IF({1} >= {0}, sequence(0, ({1} - {0}) / {2}))) AS {3}_run ({3}_run)", start,
                                stop, kRun, name));
  cross_with(
      block,
      fmt::format("UNNEST(sequence({0} + {3}_run * {2}, least({1}, {0} + {3}_run * {2} + {4}))) AS {3}_step ({3}_step)",
                  start, stop, kRun, name, kRun - 1));
  block.terms[series.id] = {cast_to(name + "_step", type)};
  block.nest();
}

void BlockBuilder::add(Block& block, const plan::Sort& sort) {
  block.make_room(Stage::kGrouped);
  block.order.clear();
  for (const plan::SortKey& key : sort.keys) {
    if (key.expr->is_constant()) continue;
    Speller speller(block.terms);
    static_cast<void>(speller.value(key.expr));
    if (speller.can_fail() && block.has_deferred_filter()) throw NoForm("");
    const plan::ColumnId id = key.expr->is_column() ? key.expr->column : columns_.add(key.expr->type, "sort key");
    block.terms[id] = speller.term(key.expr);
    block.order.push_back({columns_.ref(id), key.direction});
    if (!key.expr->is_column()) block.stage = std::max(block.stage, Stage::kComputed);
  }
}

void BlockBuilder::add(Block& block, const plan::Limit& limit) {
  if (limit.is_barrier) throw NoForm("the guard of a view whose rows are hidden");
  if (block.has_deferred_filter()) throw NoForm("");
  if (limit.offset + limit.count.value_or(0) > INT32_MAX) throw NoForm("a LIMIT or OFFSET of this size");
  const bool keeps_ties = !limit.ties.empty() && limit.count > 0U;
  if (keeps_ties && block.order.empty()) throw NoForm("WITH TIES on a constant");
  if (block.stage == Stage::kClosed) block.nest();
  block.tail += block.order_by();
  if (limit.offset > 0) block.tail += fmt::format(" OFFSET {}", limit.offset);
  if (limit.count)
    block.tail += fmt::format(fmt::runtime(keeps_ties ? " FETCH FIRST {} ROWS WITH TIES" : " LIMIT {}"), *limit.count);
  block.stage = Stage::kClosed;
  block.reach.stages += 2;
  // Which of several rows that tie are kept is up to chance.
  const auto is_key = [&](const auto& term) {
    return std::ranges::any_of(block.order, [&](const plan::SortKey& key) { return key.expr->column == term.first; });
  };
  block.reach.is_repeatable = block.reach.is_repeatable && std::ranges::all_of(block.terms, is_key);
}

Block BlockBuilder::unite(const plan::Node& node, std::vector<Block> parts) {
  const plan::Union& all = *node.as<plan::Union>();
  const plan::ColumnSet wanted = plan::to_set(node.output);
  Block united;
  std::vector<std::string> selects;
  for (size_t part = 0; part < parts.size(); ++part) {
    Block& block = parts[part];
    require_nothing_deferred(block);
    if (block.stage == Stage::kClosed) block.nest();
    std::vector<std::string> items;
    for (size_t i = 0; i < all.ids.size(); ++i) {
      if (!wanted.contains(all.ids[i])) continue;
      const Term& term = block.terms.at(all.inputs[part][i]);
      if (term.is_opaque) throw NoForm("a set operation on a column that is converted here");
      Term& result = united.terms[all.ids[i]];
      result = {column_name(all.ids[i]), result.can_fail || term.can_fail};
      items.push_back(fmt::format("{} AS {}", term.sql, result.sql));
    }
    selects.push_back(block.select(items));
    united.reach.add(block.reach);
  }
  united.from = fmt::format("({})", fmt::join(selects, " UNION ALL "));
  ++united.reach.stages;
  return united;
}

}  // namespace tenon::planner::trino
