#include "planner/federation/aggregates.h"

#include <fmt/format.h>

#include "vector/cast.h"

namespace tenon::planner::federation {
namespace {

using expression::BoundAggregate;
using plan::Frame;
using plan::FrameBound;
using plan::WindowFunction;

NoForm no_form_of(const BoundAggregate& function) { return NoForm(fmt::format("this use of {}()", function.name)); }

std::string write_fold(const Fold& fold) {
  const FoldForms& forms = fold.writer.site().dialect.folds;
  const auto form = forms.find(fold.function.id);
  fold.require(form != forms.end());
  return form->second(fold);
}

std::string order_list(std::span<const plan::SortKey> keys, ExpressionWriter& writer) {
  std::vector<std::string> items;
  items.reserve(keys.size());
  for (const plan::SortKey& key : keys) items.push_back(writer.order_items(key));
  return fmt::format("ORDER BY {}", fmt::join(items, ", "));
}

// The binder has stored the order key, moved by the offset.
std::string range_offset(const Site& site, const plan::ExprPtr& moved, Type key) {
  if (moved->function_id() == FunctionId::kCast) return range_offset(site, moved->args[0], key);
  const bool has_constant = moved->args.size() == 2 && moved->args[1]->is_constant();
  if (has_constant && key.is_number() && !key.is_float()) return site.literal(cast(moved->args[1]->value, key));
  if (has_constant && key.id == TypeId::kTimestamp) {
    const auto span = moved->args[1]->value.get<Interval>();
    if (span.months == 0 && span.span() <= INT64_MAX) return site.dialect.duration(static_cast<int64_t>(span.span()));
  }
  throw NoForm("this offset in a RANGE frame");
}

std::string frame_bound(const Site& site, const Frame& frame, const FrameBound& bound) {
  constexpr std::array kWords{"UNBOUNDED PRECEDING", " PRECEDING", "CURRENT ROW", " FOLLOWING", "UNBOUNDED FOLLOWING"};
  const char* words = kWords[static_cast<size_t>(bound.kind)];
  if (!bound.offset) return words;
  if (frame.range_key) return range_offset(site, bound.offset, frame.range_key->type) + words;
  if (bound.offset->value.get<int64_t>() > INT32_MAX / 2) throw NoForm("a frame of this length");
  return to_text(bound.offset->value) + words;
}

Dialect::Frames frames_with(const Frame& frame) {
  if (frame.exclude != Frame::Exclude::kNone) return Dialect::Frames::kWithExclusions;
  const bool is_plain = frame.unit != Frame::Unit::kGroups && !frame.range_key && !frame.end.offset &&
                        frame.start.kind != FrameBound::Kind::kFollowing;
  return is_plain ? Dialect::Frames::kAroundCurrentRow : Dialect::Frames::kWithOffsets;
}

std::string frame_clause(const Site& site, const Frame& frame) {
  constexpr std::array kUnits{"ROWS", "RANGE", "GROUPS"};
  constexpr std::array kExclusions{"", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"};
  if (frames_with(frame) > site.dialect.frames)
    throw NoForm(frame.exclude != Frame::Exclude::kNone ? "EXCLUDE in a window frame" : "this window frame");
  return fmt::format("{} BETWEEN {} AND {}{}", kUnits[static_cast<size_t>(frame.unit)],
                     frame_bound(site, frame, frame.start), frame_bound(site, frame, frame.end),
                     kExclusions[static_cast<size_t>(frame.exclude)]);
}

std::string over_clause(const plan::Window& window, const plan::WindowCall& call, ExpressionWriter& writer) {
  const Frame& frame = call.frame;
  const bool is_whole_partition =
      window.order.empty() && frame.unit == Frame::Unit::kRange && frame.exclude == Frame::Exclude::kNone;
  const bool has_frame = call.kind >= WindowFunction::kFirstValue && !is_whole_partition;
  std::vector<std::string> clauses;
  std::vector<std::string> keys;
  for (const plan::ExprPtr& key : window.partition)
    keys.push_back(writer.equality_key(writer.sortable(key).key, key->type));
  if (!keys.empty()) clauses.push_back(fmt::format("PARTITION BY {}", fmt::join(keys, ", ")));
  if (has_frame && frame.range_key) {
    clauses.push_back(order_list({{{frame.range_key, window.order[0].direction}}}, writer));
  } else if (!window.order.empty()) {
    clauses.push_back(order_list(window.order, writer));
  }
  if (has_frame) clauses.push_back(frame_clause(writer.site(), frame));
  return fmt::format(" OVER ({})", fmt::join(clauses, " "));
}

void require_count(const BoundAggregate& function, size_t position, int32_t least) {
  const plan::ExprPtr& count = function.args[position];
  if (!count->is_constant() || count->value.is_null() || count->value.get<int32_t>() < least)
    throw no_form_of(function);
}

}  // namespace

void Fold::require(bool condition) const {
  if (!condition) throw no_form_of(function);
}

std::string Fold::arg() const {
  const plan::ExprPtr& value = function.args.back();
  return distinct || value->type.is_string() ? writer.sortable(value).key : writer.value(value);
}

// Trino computes a filtered aggregate's argument for every row. Each of these aggregates passes over NULL.
std::string Fold::apply(std::string_view name, const std::string& value) const {
  require(order.empty());
  const auto call = [&](const std::string& argument) {
    return fmt::format("{}({}{}){}", name, distinct ? "DISTINCT " : "", argument, over);
  };
  if (conditions.empty()) return call(value);
  if (writer.site().dialect.has_filter_clause && over.empty() && !writer.can_fail()) return filtered(call(value));
  return call(fmt::format("CASE WHEN {} THEN {} END", fmt::join(conditions, " AND "), value == "*" ? "1" : value));
}

std::string Fold::filtered(const std::string& call, const std::string& more) const {
  std::vector<std::string> all = conditions;
  if (!more.empty()) all.push_back(more);
  require(over.empty());
  if (all.empty()) return call;
  if (writer.can_fail()) throw NoForm("FILTER on a value that can fail");
  return fmt::format("{} FILTER (WHERE {})", call, fmt::join(all, " AND "));
}

std::string Fold::order_by() const {
  require(!order.empty());
  return order_list(order, writer);
}

Term write_aggregate(const plan::AggregateCall& call, const std::string& only, ExpressionWriter writer) {
  Fold fold{call.function, writer, {}, call.distinct, call.order};
  if (!only.empty()) fold.conditions.push_back(only);
  if (call.filter) fold.conditions.push_back(writer.value(call.filter));
  return term_of(writer.site(), write_fold(fold), call.function.result);
}

Term write_window_call(const plan::Window& window, const plan::WindowCall& call, ExpressionWriter writer) {
  const BoundAggregate& function = call.function;
  const Dialect& dialect = writer.site().dialect;
  if (!dialect.window_functions.contains(call.kind) ||
      (dialect.windows_since > 0 && writer.site().version() < dialect.windows_since))
    throw no_form_of(function);
  const std::string over = over_clause(window, call, writer);
  if (call.kind == WindowFunction::kAggregate) {
    Fold fold{.function = function, .writer = writer, .over = over};
    if (call.filter) fold.conditions.push_back(writer.value(call.filter));
    return term_of(writer.site(), write_fold(fold), function.result);
  }
  const bool shifts = call.kind == WindowFunction::kLag || call.kind == WindowFunction::kLead;
  // Trino refuses a shift without an order, and MariaDB a rank.
  const bool ranks = call.kind == WindowFunction::kRank || call.kind == WindowFunction::kDenseRank;
  if ((shifts || ranks) && window.order.empty()) throw no_form_of(function);
  if (shifts) require_count(function, 1, 0);
  if (call.kind == WindowFunction::kNthValue) require_count(function, 1, 1);
  if (call.kind == WindowFunction::kNtile) require_count(function, 0, 1);
  std::vector<std::string> args;
  for (const plan::ExprPtr& arg : function.args) args.push_back(writer.value(arg));
  const std::string sql = fmt::format("{}({}){}", function.name, fmt::join(args, ", "), over);
  return term_of(writer.site(), call.kind == WindowFunction::kNtile ? fmt::format("CAST({} AS integer)", sql) : sql,
                 function.result);
}

bool is_repeatable(const BoundAggregate& function) {
  const FunctionId id = function.id;
  return id != FunctionId::kAnyValue && id != FunctionId::kStringAgg &&
         (!function.result.is_float() || id == FunctionId::kMin || id == FunctionId::kMax);
}

bool is_repeatable(const plan::WindowCall& call) {
  if (call.kind == WindowFunction::kAggregate)
    return call.frame.unit != Frame::Unit::kRows && is_repeatable(call.function);
  return call.kind >= WindowFunction::kRank && call.kind <= WindowFunction::kCumeDist;
}

}  // namespace tenon::planner::federation
