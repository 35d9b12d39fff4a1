// Window functions and their frames.
#include <utility>

#include "sql/bind/binder.h"

namespace tenon::sql {
namespace {

using plan::Frame;
using plan::FrameBound;
using plan::WindowFunction;

struct Builtin {
  WindowFunction kind;
  size_t fewest_args;
  size_t most_args;
  TypeId result;  // kUnknown for that of the first argument
};

const std::map<std::string_view, Builtin>& builtins() {
  using enum WindowFunction;
  static const std::map<std::string_view, Builtin> kBuiltins{
      {"row_number", {kRowNumber, 0, 0, TypeId::kBigint}},
      {"rank", {kRank, 0, 0, TypeId::kBigint}},
      {"dense_rank", {kDenseRank, 0, 0, TypeId::kBigint}},
      {"percent_rank", {kPercentRank, 0, 0, TypeId::kDouble}},
      {"cume_dist", {kCumeDist, 0, 0, TypeId::kDouble}},
      {"ntile", {kNtile, 1, 1, TypeId::kInteger}},
      {"lag", {kLag, 1, 3, TypeId::kUnknown}},
      {"lead", {kLead, 1, 3, TypeId::kUnknown}},
      {"first_value", {kFirstValue, 1, 1, TypeId::kUnknown}},
      {"last_value", {kLastValue, 1, 1, TypeId::kUnknown}},
      {"nth_value", {kNthValue, 2, 2, TypeId::kUnknown}},
  };
  return kBuiltins;
}

// The bits of frame_options, from PostgreSQL's parsenodes.h. A bound's end bit is twice its start bit.
enum FrameOption : int {
  kNotDefault = 0x1,
  kRows = 0x4,
  kGroups = 0x8,
  kUnboundedPreceding = 0x20,
  kUnboundedFollowing = 0x80,
  kOffsetPreceding = 0x800,
  kOffsetFollowing = 0x2000,
  kExcludeCurrentRow = 0x8000,
  kExcludeGroup = 0x10000,
  kExcludeTies = 0x20000,
};

// A window with the parts that it takes from a named one.
struct Definition {
  NodeList partition;
  NodeList order;
  const PgQuery__WindowDef* frame;
};

Definition resolve(const Binder& binder, NodeList named, const PgQuery__WindowDef& window, bool is_reference) {
  Definition own{PG_LIST(window, partition_clause), PG_LIST(window, order_clause), &window};
  const std::string base_name = binder.name(is_reference ? window.name : window.refname);
  if (base_name.empty()) return own;
  const std::vector<size_t> found =
      matching(named, base_name, [&](Ast* node) { return binder.name(node->window_def->name); });
  if (found.empty()) throw Error(SqlState::kUndefinedObject, "window \"{}\" does not exist", base_name);
  if (found.size() > 1) throw Error(SqlState::kWindowingError, "window \"{}\" is already defined", base_name);
  const Definition base = resolve(binder, named.first(found[0]), *named[found[0]]->window_def, false);
  if (is_reference) return base;
  if (!own.partition.empty() || (!own.order.empty() && !base.order.empty()) ||
      (base.frame->frame_options & kNotDefault) != 0) {
    throw Error(SqlState::kWindowingError, "cannot override the PARTITION BY, ORDER BY or frame of window \"{}\"",
                base_name);
  }
  return {base.partition, own.order.empty() ? base.order : own.order, &window};
}

FrameBound::Kind bound_kind(int options) {
  if ((options & kUnboundedPreceding) != 0) return FrameBound::Kind::kUnboundedPreceding;
  if ((options & kUnboundedFollowing) != 0) return FrameBound::Kind::kUnboundedFollowing;
  if ((options & kOffsetPreceding) != 0) return FrameBound::Kind::kPreceding;
  return (options & kOffsetFollowing) != 0 ? FrameBound::Kind::kFollowing : FrameBound::Kind::kCurrentRow;
}

ExprPtr untyped(std::string_view text) { return expression::make_constant(Value::text(text, TypeId::kUnknown)); }

ExprPtr compared(Binder& binder, const ExprPtr& expr, std::string_view op, std::string_view text) {
  return binder.call(op, {expr, untyped(text)});
}

bool has_infinities(const Type& number) { return number.is_float() || number.id == TypeId::kPlainNumeric; }

void check_offset(Binder& binder, const ExprPtr& offset) {
  if (!offset->is_constant()) return;
  if (offset->value.is_null()) throw Error(SqlState::kNullValueNotAllowed, "frame offset must not be null");
  if (compared(binder, offset, "<", "0")->is_true() ||
      (has_infinities(offset->type) && compared(binder, offset, "=", "NaN")->is_true())) {
    throw Error(SqlState::kInvalidFrameOffset, "frame offset must not be negative or NaN");
  }
}

ExprPtr bind_range_offset(Binder& binder, const Ast& node, const std::vector<plan::SortKey>& order, bool preceding,
                          bool is_start) {
  if (order.size() != 1) {
    throw Error(SqlState::kWindowingError,
                "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column");
  }
  ExprPtr key = order[0].expr;
  Level constants;
  constants.enter_clause("window RANGE");
  ExprPtr offset = bind_expression(binder, constants, node);
  refuse(!constants.prerequisites.empty(), "a subquery in a window frame");
  const bool of_time = key->type.id >= TypeId::kDate && key->type.id <= TypeId::kInterval;
  if (offset->type.id == TypeId::kUnknown && (of_time || key->type.is_any_number())) {
    offset = binder.cast(offset, expression::type_as(*offset, of_time ? TypeId::kInterval : key->type.id));
  }
  refuse(of_time ? offset->type.id != TypeId::kInterval : !key->type.is_any_number() || !offset->type.is_any_number(),
         fmt::format("RANGE with an offset of type {} on a column of type {}", offset->type.base_name(),
                     key->type.base_name()));
  check_offset(binder, offset);
  // The moved key must neither overflow nor, for a time of day, wrap at midnight.
  if (key->type.is_integer()) {
    key = binder.cast(key, key->type.id == TypeId::kBigint ? Type::numeric(19, 0) : TypeId::kBigint);
  }
  if (key->type.id == TypeId::kTime) key = binder.cast(key, TypeId::kInterval);
  const bool descends = order[0].direction.descending;
  const bool adds = preceding == descends;
  ExprPtr moved = binder.call(adds ? "+" : "-", {key, offset});
  if (!has_infinities(offset->type) || !compared(binder, offset, "=", "Infinity")->is_true()) return moved;
  // An infinity that is moved back by another is no NaN: every number is in its range.
  return expression::make_case({compared(binder, binder.cast(key, moved->type), "=", adds ? "-Infinity" : "Infinity"),
                                binder.cast(untyped(is_start == descends ? "Infinity" : "-Infinity"), moved->type),
                                moved});
}

Frame bind_frame(Binder& binder, const PgQuery__WindowDef& window, const std::vector<plan::SortKey>& order) {
  const int options = window.frame_options;
  Frame frame{.start = {bound_kind(options)}, .end = {bound_kind(options / 2)}};
  if ((options & kRows) != 0) frame.unit = Frame::Unit::kRows;
  if ((options & kGroups) != 0) frame.unit = Frame::Unit::kGroups;
  if ((options & kExcludeCurrentRow) != 0) frame.exclude = Frame::Exclude::kCurrentRow;
  if ((options & kExcludeGroup) != 0) frame.exclude = Frame::Exclude::kGroup;
  if ((options & kExcludeTies) != 0) frame.exclude = Frame::Exclude::kTies;
  if (frame.unit == Frame::Unit::kGroups && order.empty()) {
    throw Error(SqlState::kWindowingError, "GROUPS mode requires an ORDER BY clause");
  }
  Exprs moved_keys;
  for (const auto& [bound, node] :
       {std::pair(&frame.start, window.start_offset), std::pair(&frame.end, window.end_offset)}) {
    if (node == nullptr) continue;
    if (frame.unit == Frame::Unit::kRange) {
      bound->offset =
          bind_range_offset(binder, *node, order, bound->kind == FrameBound::Kind::kPreceding, bound == &frame.start);
      moved_keys.push_back(bound->offset);
    } else {
      const std::optional<Value> count = bind_constant(binder, *node, TypeId::kBigint, "a window frame");
      bound->offset = expression::make_constant(count.value_or(Value::bigint(0)));
      check_offset(binder, bound->offset);
    }
  }
  if (moved_keys.empty()) return frame;
  const Type type = expression::common_type(moved_keys, "RANGE");
  frame.range_key = binder.cast(order[0].expr, type);
  for (FrameBound* bound : {&frame.start, &frame.end}) {
    if (bound->offset) bound->offset = binder.cast(bound->offset, type);
  }
  return frame;
}

expression::BoundAggregate bind_builtin(Binder& binder, const std::string& name, const Builtin& builtin, Exprs args) {
  const size_t count_at = builtin.kind == WindowFunction::kNtile ? 0 : 1;
  const bool bad_count =
      args.size() > count_at && !args[count_at]->type.is_integer() && args[count_at]->type.id != TypeId::kUnknown;
  if (args.size() < builtin.fewest_args || args.size() > builtin.most_args || bad_count) {
    throw Error(SqlState::kUndefinedFunction, "function {} does not take these arguments", name);
  }
  if (builtin.most_args == 3) {
    if (args.size() == 1) args.push_back(expression::make_constant(Value::integer(1)));
    if (args.size() == 2) args.push_back(expression::make_constant(Value()));
    const Exprs alike = binder.to_common_type({args[0], args[2]}, name);
    args = {alike[0], args[1], alike[1]};
  }
  if (args.size() > count_at) args[count_at] = binder.cast(args[count_at], TypeId::kInteger);
  if (!args.empty()) args[0] = expression::resolve_unknown(args[0], binder.context);
  const Type result = builtin.result == TypeId::kUnknown ? args[0]->type : builtin.result;
  return {name, std::move(args), result};
}

plan::WindowCall bind_function(Binder& binder, Level& level, const PgQuery__FuncCall& call, const std::string& name) {
  refuse(call.agg_distinct != 0, "DISTINCT in a window function");
  refuse(call.n_agg_order > 0, "ORDER BY among the arguments of a window function");
  Exprs args = bind_expressions(binder, level, PG_LIST(call, args));
  if (const auto builtin = builtins().find(name); builtin != builtins().end()) {
    refuse(call.agg_filter != nullptr, "FILTER on a window function that is not an aggregate");
    return {.kind = builtin->second.kind, .function = bind_builtin(binder, name, builtin->second, std::move(args))};
  }
  const expression::Entry* entry = expression::Registry::instance().find(name);
  if (entry != nullptr && entry->kind != expression::FunctionKind::kAggregate) {
    throw Error(SqlState::kWrongObjectType, "OVER specified, but {} is not a window function nor an aggregate function",
                name);
  }
  plan::WindowCall bound{.kind = WindowFunction::kAggregate, .function = binder.call_aggregate(name, args)};
  if (call.agg_filter != nullptr)
    bound.filter = as_condition(binder, bind_expression(binder, level, *call.agg_filter), "FILTER");
  return bound;
}

bool same_use(const WindowUse& a, const WindowUse& b) {
  const Frame& x = a.call.frame;
  const Frame& y = b.call.frame;
  return a.call.function.name == b.call.function.name && plan::same_exprs(a.call.function.args, b.call.function.args) &&
         plan::same_exprs(a.partition, b.partition) && plan::same_keys(a.order, b.order) &&
         plan::same_exprs({a.call.filter, x.start.offset, x.end.offset},
                          {b.call.filter, y.start.offset, y.end.offset}) &&
         std::tie(x.unit, x.start.kind, x.end.kind, x.exclude) == std::tie(y.unit, y.start.kind, y.end.kind, y.exclude);
}

}  // namespace

bool is_window_function(std::string_view name) { return builtins().contains(name); }

ExprPtr bind_window_call(Binder& binder, Level& level, const PgQuery__FuncCall& call, const std::string& name) {
  if (!level.no_windows_in.empty()) {
    throw Error(SqlState::kWindowingError, "window functions are not allowed in {}", level.no_windows_in);
  }
  level.no_windows_in = "window definitions";
  // The arguments are evaluated before anything around the call.
  std::vector<Guard> guards = std::exchange(level.guards, {});
  const Definition definition = resolve(binder, level.named_windows, *call.over, *call.over->name != '\0');
  WindowUse use{bind_expressions(binder, level, definition.partition), bind_sort_keys(binder, level, definition.order)};
  level.no_windows_in = "another window function";
  use.call = bind_function(binder, level, call, name);
  for (ExprPtr& key : use.partition) key = as_key(binder, key);
  use.call.frame = bind_frame(binder, *definition.frame, use.order);
  level.no_windows_in = {};
  level.guards = std::move(guards);
  for (const WindowUse& known : level.windows) {
    if (same_use(known, use)) return binder.ref(known.call.id);
  }
  use.call.id = add_result(binder, use.call.function);
  return binder.ref(level.windows.emplace_back(std::move(use)).call.id);
}

}  // namespace tenon::sql
