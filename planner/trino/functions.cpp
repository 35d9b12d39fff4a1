#include "planner/trino/functions.h"

#include <fmt/format.h>

#include <cmath>

#include "connectors/trino/errors.h"
#include "core/cast.h"
#include "expression/functions/characters.h"
#include "expression/predicates.h"

namespace tenon::planner::trino {
namespace {

bool is_nan(const Value& value) {
  return value.type().is_float() && !value.is_null() && std::isnan(cast(value, TypeId::kDouble).get<double>());
}

bool cannot_be_nan(const plan::ExprPtr& expr) {
  if (expr->is_call("cast") && !expr->args[0]->type.is_float()) return true;
  return expr->is_constant() && !is_nan(expr->value);
}

std::string compare(const Call& call) {
  return spell_comparison(call.name(), call.expr.args[0], call.expr.args[1], call.speller);
}

std::string test_null(const Call& call) {
  const Term term = call.speller.term(call.expr.args[0]);
  return fmt::format("({} {})", term.sql, call.name());
}

std::string look_up(const Call& call) {
  std::vector<std::string> literals;
  for (const Value& listed : call.expr.function->constants) {
    call.require(!is_nan(listed));
    literals.push_back(literal_of(listed));
  }
  return fmt::format("({} IN ({}))", call.arg(0), fmt::join(literals, ", "));
}

std::string null_if(const Call& call) {
  const std::string equal = spell_comparison("=", call.expr.args[0], call.expr.args[1], call.speller);
  std::string sql = fmt::format("IF({}, NULL, {})", equal, call.arg(0));
  const Type result = call.expr.type;
  if (result == call.type(0) || result.is_string()) return sql;
  call.require(result.is_number() || call.type(0).id == TypeId::kTimestamp);
  return cast_to(sql, result);
}

// Trino's own give NULL if any argument is.
std::string extreme(const Call& call) {
  const Type type = call.expr.type;
  const bool is_greatest = call.name() == "greatest";
  call.require(type.id != TypeId::kUuid && call.count() <= 3);
  std::string best = call.arg(0);
  for (size_t i = 1; i < call.count(); ++i) {
    const std::string next = call.arg(i);
    std::string both = fmt::format("{}({}, {})", call.name(), best, next);
    if (type.is_float()) {
      both = fmt::format("IF({1} {2} {0} OR is_nan({3}), {1}, {0})", best, next, is_greatest ? ">" : "<",
                         is_greatest ? next : best);
    }
    best = fmt::format("coalesce({}, {}, {})", both, best, next);
  }
  return best;
}

std::string only_value(const Call& call) {
  call.can_fail = true;
  return fmt::format("IF({} > 1, {}, {})", call.arg(1),
                     connectors::trino::failure(SqlState::kCardinalityViolation,
                                                "more than one row returned by a subquery used as an expression"),
                     call.arg(0));
}

// Trino has no escape character unless it is given one, and then lets it stand only before %, _ and itself.
std::string like(const Call& call) {
  call.require(call.type(0).is_string());
  const std::string& pattern = call.constant(1).string();
  const bool escapes = pattern.find('\\') != std::string::npos;
  for (size_t at = 0; (at = pattern.find('\\', at)) != std::string::npos; at += 2)
    call.require(at + 1 < pattern.size() && std::string_view("%_\\").find(pattern[at + 1]) != std::string_view::npos);
  return fmt::format("({} {}LIKE {}{})", call.arg(0), call.name()[0] == '!' ? "NOT " : "", call.arg(1),
                     escapes ? " ESCAPE '\\'" : "");
}

std::string substring(const Call& call) {
  call.require(call.type(0).is_string() && call.type(1).is_integer() && call.constant(1).get<int32_t>() >= 1);
  if (call.count() == 2) return fmt::format("substr({}, {})", call.arg(0), call.arg(1));
  call.require(call.constant(2).get<int32_t>() >= 0);
  return fmt::format("substr({}, {}, {})", call.arg(0), call.arg(1), call.arg(2));
}

std::string left_part(const Call& call) {
  call.require(call.constant(1).get<int32_t>() >= 0);
  return fmt::format("substr({}, 1, {})", call.arg(0), call.arg(1));
}

std::string trimmed(const Call& call) {
  call.require(call.type(0).is_string());
  const char* side = call.name() == "btrim" ? "BOTH" : (call.name() == "ltrim" ? "LEADING" : "TRAILING");
  return fmt::format("trim({} {} FROM {})", side, call.count() == 1 ? "' '" : call.arg(1), call.arg(0));
}

std::string replaced(const Call& call) {
  call.require(!call.constant(1).string().empty());
  return fmt::format("replace({}, {}, {})", call.arg(0), call.arg(1), call.arg(2));
}

// Java 17 has no case for the letters that Unicode 14 added.
std::string change_case(const Call& call) {
  static constexpr std::array<std::pair<int32_t, int32_t>, 6> kNewCapitals{
      {{0x2C2F, 0x2C2F}, {0xA7C0, 0xA7C0}, {0xA7D0, 0xA7D0}, {0xA7D6, 0xA7D6}, {0xA7D8, 0xA7D8}, {0x10570, 0x10595}}};
  call.require(call.type(0).is_string());
  std::string from;
  for (const auto& [first, last] : kNewCapitals) {
    for (int32_t letter = first; letter <= last; ++letter) expression::append_code_point(from, letter);
  }
  std::string to = expression::to_lower(from);
  if (call.name() == "upper") from.swap(to);
  return fmt::format("IF(length({1}) = length(to_utf8({1})), {0}({1}), translate({0}({1}), '{2}', '{3}'))", call.name(),
                     call.arg(0), from, to);
}

// The forms that only rename, for arguments that are all strings.
std::optional<std::string> renamed_for_text(const Call& call) {
  static const std::map<std::string_view, std::string_view> kForms{{"||", "({} || {})"},
                                                                   {"length", "CAST(length({}) AS integer)"},
                                                                   {"char_length", "CAST(length({}) AS integer)"},
                                                                   {"character_length", "CAST(length({}) AS integer)"},
                                                                   {"strpos", "CAST(strpos({}, {}) AS integer)"},
                                                                   {"position", "CAST(strpos({}, {}) AS integer)"},
                                                                   {"starts_with", "starts_with({}, {})"},
                                                                   {"reverse", "reverse({})"},
                                                                   {"md5", "lower(to_hex(md5(to_utf8({}))))"}};
  const auto form = kForms.find(call.name());
  if (form == kForms.end()) return std::nullopt;
  call.require(std::ranges::all_of(call.expr.args, [](const plan::ExprPtr& arg) { return arg->type.is_string(); }));
  return fmt::format(fmt::runtime(form->second), call.arg(0), call.count() > 1 ? call.arg(1) : "");
}

}  // namespace

const Value& Call::constant(size_t i) const {
  require(expr.args[i]->is_constant() && !expr.args[i]->value.is_null());
  return expr.args[i]->value;
}

void Call::require(bool condition) const {
  if (condition) return;
  std::vector<std::string_view> types;
  for (const plan::ExprPtr& each : expr.args) types.push_back(each->type.base_name());
  if (name() == "cast") throw NoForm(fmt::format("this cast from {} to {}", types[0], expr.type.base_name()));
  throw NoForm(fmt::format("this use of {}({})", name(), fmt::join(types, ", ")));
}

// In Tenon NaN equals itself and follows every number.
std::string spell_comparison(std::string_view name, const plan::ExprPtr& left, const plan::ExprPtr& right,
                             Speller& speller) {
  const Type type = left->type;
  if (name[0] == '>' && type.is_float()) return spell_comparison(expression::mirrored(name), right, left, speller);
  const std::string a = speller.value(left);
  const std::string b = speller.value(right);
  const bool is_equality = name == "=" || name == "<>";
  if (type.id == TypeId::kUuid && !is_equality)
    return fmt::format("({} {} {})", cast_to(a, TypeId::kText), name, cast_to(b, TypeId::kText));
  if (!type.is_float() || cannot_be_nan(right) || (is_equality && cannot_be_nan(left)))
    return fmt::format("({} {} {})", a, name, b);
  if (is_equality) return fmt::format("({} {} {})", equality_key(a, type), name, equality_key(b, type));
  if (left->is_constant() && !left->value.is_null() && cannot_be_nan(left))
    return fmt::format("({0} {1} {2} OR is_nan({2}))", a, name, b);
  return name == "<" ? fmt::format("({0} < {1} OR (is_nan({1}) AND NOT is_nan({0})))", a, b)
                     : fmt::format("({0} <= {1} OR (is_nan({1}) AND {0} IS NOT NULL))", a, b);
}

std::string spell_call(const Call& call) {
  using Form = std::string (*)(const Call&);
  static const std::map<std::string_view, Form> kForms{
      {"NOT", [](const Call& own) { return fmt::format("(NOT {})", own.arg(0)); }},
      {expression::kNotDistinct,
       [](const Call& own) { return fmt::format("({} IS NOT DISTINCT FROM {})", own.arg(0), own.arg(1)); }},
      {"IS NULL", test_null},
      {"IS NOT NULL", test_null},
      {"in", look_up},
      {"cast", spell_cast},
      {"nullif", null_if},
      {"greatest", extreme},
      {"least", extreme},
      {"only_value", only_value},
      {"+", spell_arithmetic},
      {"-", spell_arithmetic},
      {"*", spell_arithmetic},
      {"/", spell_arithmetic},
      {"%", spell_arithmetic},
      {"mod", spell_arithmetic},
      {"abs", spell_arithmetic},
      {"round", spell_rounding},
      {"trunc", spell_rounding},
      {"floor", spell_rounding},
      {"ceil", spell_rounding},
      {"ceiling", spell_rounding},
      {"~~", like},
      {"!~~", like},
      {"substr", substring},
      {"substring", substring},
      {"left", left_part},
      {"btrim", trimmed},
      {"ltrim", trimmed},
      {"rtrim", trimmed},
      {"replace", replaced},
      {"lower", change_case},
      {"upper", change_case},
      {"extract", spell_time_field},
      {"date_part", spell_time_field},
      {"date_trunc", spell_time_truncation}};
  if (expression::is_comparison(call.name())) return compare(call);
  if (const auto form = kForms.find(call.name()); form != kForms.end()) return form->second(call);
  if (std::optional<std::string> sql = renamed_for_text(call)) return *std::move(sql);
  throw NoForm(fmt::format("{}()", call.name()));
}

}  // namespace tenon::planner::trino
