#include "expression/try_cast.h"

#include "types/times/datetime.h"

namespace tenon::expression {
namespace {

// False where a text is sure to be refused. An error costs a hundred times as much as this.
bool may_parse(std::string_view text, const Type& to) {
  int64_t whole = 0;
  double real = 0;
  bool flag = false;
  DateTimeText parts;
  if (to.is_integer()) return parse_integer(text, whole) == Parsed::kOk;
  if (to.is_any_number()) return parse_float(text, real) != Parsed::kBadSyntax;
  if (to.id == TypeId::kBoolean) return parse_boolean(text, flag) == Parsed::kOk;
  if (to.operations().category != 'D') return true;
  const Parsed status = parse_datetime(text, parts);
  return status == Parsed::kOk || status == Parsed::kUnsupported;
}

// Halves the rows until those that fail stand alone.
void cast_what_fits(const Vector& input, Rows rows, const CastOptions& options, Vector& result) {
  if (rows.empty()) return;
  try {
    result.scatter(cast(input.take(rows), result.type(), options), rows);
  } catch (const Error& error) {
    if (!error.state().code().starts_with("22")) throw;
    if (rows.size() == 1) return result.set_null(rows[0]);
    cast_what_fits(input, rows.first(rows.size() / 2), options, result);
    cast_what_fits(input, rows.subspan(rows.size() / 2), options, result);
  }
}

}  // namespace

Vector try_cast(const Vector& input, const Type& to, const CastOptions& options) {
  Vector result(to, input.size());
  Selection rows;
  for (uint32_t row = 0; row < input.size(); ++row) {
    const bool is_refused = input.is_null(row) || (input.type().is_string() && !may_parse(input.stored(row), to));
    is_refused ? result.set_null(row) : rows.push_back(row);
  }
  cast_what_fits(input, rows, options, result);
  return result;
}

ExprPtr make_try_cast(const ExprPtr& expr, const Type& to, const ContextPtr& context) {
  if (to.is_object_name()) throw not_supported(fmt::format("try_cast to {}", to.base_name()));
  const ExprPtr given = resolve_unknown(expr, context);
  if (given->type == to || cast_context(given->type, to) == CastContext::kNever) return make_cast(given, to, context);
  const Kernel kernel = [](const Call& call) { return try_cast(call.args[0], call.result, {call.context.zone}); };
  return make_call(std::make_shared<Function>(Function{"try_cast", kernel, {}, context}), to, {given});
}

}  // namespace tenon::expression
