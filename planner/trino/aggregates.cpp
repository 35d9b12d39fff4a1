#include "planner/trino/aggregates.h"

#include <fmt/format.h>

#include <set>

#include "core/cast.h"
#include "core/datetime.h"
#include "planner/trino/functions.h"

namespace tenon::planner::trino {
namespace {

using expression::BoundAggregate;
using plan::Frame;
using plan::FrameBound;
using plan::WindowFunction;

// Applies one of Trino's aggregates to a value, with the DISTINCT, FILTER or OVER of the call.
using Fold = std::function<std::string(std::string_view name, const std::string& value)>;

NoForm no_form_of(const BoundAggregate& function) { return NoForm(fmt::format("this use of {}()", function.name)); }

std::string fold_numbers(const BoundAggregate& function, const std::string& value, const Fold& fold) {
  static const std::set<std::string> kMoments{"stddev", "stddev_samp", "stddev_pop", "variance", "var_samp", "var_pop"};
  const std::string& name = function.name;
  const Type type = function.args[0]->type;
  const bool adds = name == "sum" || name == "avg";
  if (type.id == TypeId::kDouble && (adds || kMoments.contains(name))) return fold(name, value);
  if (!adds || !type.is_number() || type.is_float()) throw no_form_of(function);
  // Trino's sum of integers is a bigint, and its mean of decimals has their scale.
  const bool needs_digits = type.id == TypeId::kBigint;
  std::string sum = fold("sum", needs_digits ? cast_to(value, Type::numeric(19, 0)) : value);
  return name == "sum" ? sum : spell_quotient(sum, fold("count", value), function.result);
}

std::string fold_values(const BoundAggregate& function, Speller& speller, const Fold& fold) {
  const std::string& name = function.name;
  if (name == "count" && function.args.empty()) return fold(name, "*");
  if (function.args.size() != 1) throw no_form_of(function);
  const std::string value = speller.value(function.args[0]);
  const Type type = function.args[0]->type;
  // Trino's max passes over NaN.
  if (name == "max" && type.is_float()) {
    return fmt::format("IF({}, {}, {})", fold("bool_or", fmt::format("is_nan({})", value)), cast_to("nan()", type),
                       fold(name, value));
  }
  if (name == "count" || name == "bool_and" || name == "bool_or" || name == "every" ||
      ((name == "min" || name == "max") && type.id != TypeId::kUuid)) {
    return fold(name, value);
  }
  return name == "any_value" ? fold("arbitrary", value) : fold_numbers(function, value, fold);
}

std::string order_list(const std::vector<plan::SortKey>& keys, Speller& speller) {
  std::vector<std::string> items;
  items.reserve(keys.size());
  for (const plan::SortKey& key : keys)
    items.push_back(order_items(speller.value(key.expr), key.expr->type, key.direction));
  return fmt::format("ORDER BY {}", fmt::join(items, ", "));
}

// The binder has stored the order key, moved by the offset.
std::string range_offset(const plan::ExprPtr& moved, Type key) {
  constexpr int64_t kMicrosPerMilli = 1000;
  if (moved->is_call("cast")) return range_offset(moved->args[0], key);
  const bool has_constant = moved->args.size() == 2 && moved->args[1]->is_constant();
  if (has_constant && key.is_number() && !key.is_float()) return literal_of(cast(moved->args[1]->value, key));
  if (has_constant && key.id == TypeId::kTimestamp) {
    const auto span = moved->args[1]->value.get<Interval>();
    if (span.months == 0 && span.micros % kMicrosPerMilli == 0)
      return fmt::format("parse_duration('{}ms')", static_cast<int64_t>(span.span() / kMicrosPerMilli));
  }
  throw NoForm("this offset in a RANGE frame");
}

std::string frame_bound(const Frame& frame, const FrameBound& bound) {
  constexpr std::array kWords{"UNBOUNDED PRECEDING", " PRECEDING", "CURRENT ROW", " FOLLOWING", "UNBOUNDED FOLLOWING"};
  const char* words = kWords[static_cast<size_t>(bound.kind)];
  if (!bound.offset) return words;
  if (frame.range_key) return range_offset(bound.offset, frame.range_key->type) + words;
  if (bound.offset->value.get<int64_t>() > INT32_MAX / 2) throw NoForm("a frame of this length");
  return to_text(bound.offset->value) + words;
}

std::string over_clause(const plan::Window& window, const plan::WindowCall& call, Speller& speller) {
  constexpr std::array kUnits{"ROWS", "RANGE", "GROUPS"};
  const Frame& frame = call.frame;
  const bool has_frame = call.kind >= WindowFunction::kFirstValue;
  std::vector<std::string> clauses;
  std::vector<std::string> keys;
  for (const plan::ExprPtr& key : window.partition) keys.push_back(equality_key(speller.value(key), key->type));
  if (!keys.empty()) clauses.push_back(fmt::format("PARTITION BY {}", fmt::join(keys, ", ")));
  if (has_frame && frame.range_key) {
    clauses.push_back(order_list({{frame.range_key, window.order[0].direction}}, speller));
  } else if (!window.order.empty()) {
    clauses.push_back(order_list(window.order, speller));
  }
  if (has_frame) {
    if (frame.exclude != Frame::Exclude::kNone) throw NoForm("EXCLUDE in a window frame");
    clauses.push_back(fmt::format("{} BETWEEN {} AND {}", kUnits[static_cast<size_t>(frame.unit)],
                                  frame_bound(frame, frame.start), frame_bound(frame, frame.end)));
  }
  return fmt::format(" OVER ({})", fmt::join(clauses, " "));
}

void require_count(const BoundAggregate& function, size_t position, int32_t least) {
  const plan::ExprPtr& count = function.args[position];
  if (!count->is_constant() || count->value.is_null() || count->value.get<int32_t>() < least)
    throw no_form_of(function);
}

}  // namespace

std::string spell_aggregate(const plan::AggregateCall& call, const std::string& only, Speller& speller) {
  std::vector<std::string> conditions;
  if (!only.empty()) conditions.push_back(only);
  if (call.filter) conditions.push_back(speller.value(call.filter));
  const BoundAggregate& function = call.function;
  const Fold fold = [&](std::string_view name, const std::string& value) {
    const std::string sql = fmt::format("{}({}{})", name, call.distinct ? "DISTINCT " : "", value);
    return conditions.empty() ? sql : fmt::format("{} FILTER (WHERE {})", sql, fmt::join(conditions, " AND "));
  };
  // Trino computes a filtered aggregate's argument for every row.
  const auto check_guarded = [&](const std::string& sql) {
    if (!conditions.empty() && speller.can_fail()) throw NoForm("FILTER on a value that can fail");
    return sql;
  };
  if (call.order.empty()) return check_guarded(fold_values(function, speller, fold));
  if (function.name != "string_agg" || function.result.id != TypeId::kText || !function.args[1]->is_constant() ||
      function.args[1]->value.is_null()) {
    throw no_form_of(function);
  }
  const std::string value = speller.value(function.args[0]);
  conditions.push_back(value + " IS NOT NULL");
  return check_guarded(fmt::format("array_join({}, {})",
                                   fold("array_agg", value + " " + order_list(call.order, speller)),
                                   literal_of(function.args[1]->value)));
}

std::string spell_window_call(const plan::Window& window, const plan::WindowCall& call, Speller& speller) {
  const BoundAggregate& function = call.function;
  const std::string over = over_clause(window, call, speller);
  if (call.kind == WindowFunction::kAggregate) {
    // Trino has no FILTER here, but each of these aggregates passes over NULL.
    const std::string filter = call.filter ? speller.value(call.filter) : "";
    return fold_values(function, speller, [&](std::string_view name, const std::string& value) {
      return fmt::format("{}({}){}", name,
                         call.filter ? fmt::format("IF({}, {})", filter, value == "*" ? "1" : value) : value, over);
    });
  }
  const bool shifts = call.kind == WindowFunction::kLag || call.kind == WindowFunction::kLead;
  if (shifts && window.order.empty()) throw no_form_of(function);
  if (shifts) require_count(function, 1, 0);
  if (call.kind == WindowFunction::kNthValue) require_count(function, 1, 1);
  if (call.kind == WindowFunction::kNtile) require_count(function, 0, 1);
  std::vector<std::string> args;
  for (const plan::ExprPtr& arg : function.args) args.push_back(speller.value(arg));
  const std::string sql = fmt::format("{}({}){}", function.name, fmt::join(args, ", "), over);
  return call.kind == WindowFunction::kNtile ? cast_to(sql, function.result) : sql;
}

bool is_repeatable(const BoundAggregate& function) {
  const std::string& name = function.name;
  return name != "any_value" && name != "string_agg" && (!function.result.is_float() || name == "min" || name == "max");
}

bool is_repeatable(const plan::WindowCall& call) {
  if (call.kind == WindowFunction::kAggregate)
    return call.frame.unit != Frame::Unit::kRows && is_repeatable(call.function);
  return call.kind >= WindowFunction::kRank && call.kind <= WindowFunction::kCumeDist;
}

}  // namespace tenon::planner::trino
