#include "expression/coercion.h"

#include <algorithm>

#include "core/error.h"
#include "expression/collations.h"
#include "expression/numeric/fixed_form.h"
#include "expression/predicates.h"
#include "expression/rows/rows.h"
#include "expression/system_calls.h"
#include "types/collations/collation.h"
#include "types/numbers/scaled.h"
#include "vector/nested.h"

namespace tenon::expression {
namespace {

bool is_unknown(const Expr& expr) { return expr.type.id == TypeId::kUnknown; }

int digit_count(Int128 value) {
  int digits = 1;
  while (digits < Type::kMaxPrecision && !fits_precision(value, digits)) ++digits;
  return digits;
}

int integer_digits(TypeId id) { return id == TypeId::kSmallint ? 5 : (id == TypeId::kInteger ? 10 : 19); }

bool can_fail(Type from, Type to) {
  if (from.is_integer() && to.id == TypeId::kNumeric) return to.precision - to.scale < integer_digits(from.id);
  if (from.id == TypeId::kNumeric && to.id == TypeId::kNumeric) {
    return to.scale < from.scale || to.precision - to.scale < from.precision - from.scale;
  }
  if (from.is_number() && to.is_number()) return to.id < from.id;
  if (from.is_any_number() && to == TypeId::kPlainNumeric) return false;
  return to.id != TypeId::kText;
}

// Pairs that cast implicitly but are of different kinds, and so have no common type.
bool same_category(Type a, Type b) {
  return a.operations().category == b.operations().category || (a.id != TypeId::kTime && b.id != TypeId::kTime);
}

// Unlike PostgreSQL, Tenon lets these meet, since a file has its addresses as text.
bool is_address_beside_text(const Type& address, const Type& text) {
  return address.operations().category == 'I' && text.is_string();
}

struct Mismatch {
  Type first;
  Type second;
};

Type merge_types(const Exprs& exprs, std::optional<Mismatch>& mismatch);

// Rows take the declared type that one of them has, or else a common type for each field. Nothing unless all are rows
// of one length, or literals.
std::optional<Type> merge_rows(const Exprs& exprs, std::optional<Mismatch>& mismatch) {
  Exprs rows;
  for (const ExprPtr& expr : exprs) {
    if (is_unknown(*expr)) continue;
    if (expr->type.id != TypeId::kRow ||
        (!rows.empty() && expr->type.children().size() != rows[0]->type.children().size()))
      return std::nullopt;
    rows.push_back(expr);
  }
  if (rows.empty()) return std::nullopt;
  const auto declared = std::ranges::find_if(rows, [](const ExprPtr& row) { return row->type.detail().oid != 0; });
  if (declared != rows.end()) {
    for (const ExprPtr& row : rows) {
      if (cast_context(row->type, (*declared)->type) > CastContext::kAssignment)
        mismatch = {(*declared)->type, row->type};
    }
    return (*declared)->type;
  }
  std::vector<Type> types;
  while (types.size() < rows[0]->type.children().size() && !mismatch) {
    Exprs fields;
    for (const ExprPtr& row : rows) fields.push_back(make_field(row, types.size(), neutral_context()));
    types.push_back(merge_types(fields, mismatch));
  }
  return mismatch ? Type() : Type::row_of(std::move(types), rows[0]->type.detail().names);
}

// Each value keeps its own scale, so the type has a fixed one only if they all have the same.
Type common_numeric(const Exprs& exprs) {
  std::optional<Type> common;
  for (const ExprPtr& expr : exprs) {
    if (expr->is_constant() && expr->value.is_null()) continue;
    const Type own = numeric_type_of(*expr);
    if (own.id != TypeId::kNumeric || (common && common->scale != own.scale)) return TypeId::kPlainNumeric;
    common = wider_numeric(common.value_or(own), own);
  }
  return common.value_or(TypeId::kPlainNumeric);
}

// Scales do not count here.
Type compared_numeric(const Exprs& exprs) {
  Type type = Type::numeric(1, 0);
  for (const ExprPtr& expr : exprs) type = wider_numeric(type, numeric_type_of(*expr));
  const auto fits = [&](const ExprPtr& expr) {
    return !expr->is_constant() ||
           numeric_type_of(*expr).precision - numeric_type_of(*expr).scale <= type.precision - type.scale;
  };
  return std::ranges::all_of(exprs, fits) ? type : TypeId::kPlainNumeric;
}

Type merge_types(const Exprs& exprs, std::optional<Mismatch>& mismatch) {
  if (std::optional<Type> row = merge_rows(exprs, mismatch)) return *std::move(row);
  if (const std::optional<Collation> collation = common_collation(exprs)) {
    Exprs plain;
    std::ranges::transform(exprs, std::back_inserter(plain), without_collation);
    const Type type = merge_types(plain, mismatch);
    return type.is_string() ? collated(type, *collation) : type;
  }
  Type type;
  for (const ExprPtr& expr : exprs) {
    const Type next = expr->type;
    if (is_unknown(*expr) || next == type) continue;
    if (type.id == TypeId::kUnknown) {
      type = next;
    } else if (type.is_string() && next.is_string()) {
      type = type.id;
    } else if (is_address_beside_text(type, next) || is_address_beside_text(next, type)) {
      type = TypeId::kInet;
    } else if (type.is_array() && next.is_array()) {
      const Exprs elements{make_column(0, type.element_type()), make_column(0, next.element_type())};
      type = Type::array_of(merge_types(elements, mismatch));
      if (mismatch) return type;
    } else if (cast_context(next, type) == CastContext::kImplicit && same_category(type, next)) {
      continue;
    } else if (cast_context(type, next) == CastContext::kImplicit && same_category(type, next)) {
      type = next;
    } else {
      mismatch = {type, next};
      return type;
    }
  }
  if (type.id == TypeId::kUnknown) return TypeId::kText;
  const bool all_alike = std::all_of(exprs.begin(), exprs.end(), [&](const ExprPtr& expr) {
    return expr->type == type || (is_unknown(*expr) && expr->is_constant() && expr->value.is_null());
  });
  if (all_alike) return type;
  if (type.is_numeric()) return common_numeric(exprs);
  return type.is_basic() ? type.id : type;
}

}  // namespace

ExprPtr make_cast(const ExprPtr& expr, Type to, const ContextPtr& context, bool is_explicit) {
  if (expr->type == to) return expr;
  // No pass may take a change of collation for a cast that keeps the order.
  if (expr->type.id == TypeId::kCollatedText || to.id == TypeId::kCollatedText)
    return make_retyped(make_cast(without_collation(expr), to.uncollated(), context, is_explicit), to);
  if (expr->type.id == TypeId::kPlainNumeric && to.is_number()) {
    if (const ExprPtr fixed = ignoring_scale(expr); fixed != expr) return make_cast(fixed, to, context, is_explicit);
  }
  const CastOptions options{context->zone, is_explicit};
  if (is_unknown(*expr) && expr->kind == Kind::kParameter) {
    if (expr->inferred_type->id == TypeId::kUnknown) *expr->inferred_type = to;
    return make_cast(make_parameter(expr->column, expr->inferred_type), to, context, is_explicit);
  }
  if (to.is_object_name() && cast_context(expr->type, to) != CastContext::kNever) {
    TENON_CHECK(context->system != nullptr);
    const bool by_name = is_unknown(*expr) || expr->type.is_string();
    return context->system->look_up(make_cast(expr, by_name ? TypeId::kText : TypeId::kOid, context), to, context);
  }
  if (is_unknown(*expr) && expr->is_constant()) {
    return make_constant(expr->value.is_null() ? Value::null(to) : cast(expr->value, to, options));
  }
  if (cast_context(expr->type, to) == CastContext::kNever) {
    throw Error(SqlState::kCannotCoerce, "cannot cast type {} to {}", expr->type.base_name(), to.base_name());
  }
  if (expr->is_call("row") && to.id == TypeId::kRow) {
    Exprs fields;
    for (const Type& type : to.children())
      fields.push_back(make_cast(expr->args[fields.size()], type, context, is_explicit));
    return make_row(to, fields, context);
  }
  const Kernel kernel = [options](const Call& call) { return cast(call.args[0], call.result, options); };
  const Traits traits{.can_fail = can_fail(expr->type, to)};
  Function function{"cast", kernel, traits, context, {}, FunctionId::kCast};
  if (to.is_string() && to.length > 0) function.constants = {Value::boolean(is_explicit)};
  return make_call(std::make_shared<Function>(std::move(function)), to, {expr});
}

Type numeric_type_of(const Expr& expr) {
  const Type& type = expr.type;
  if (expr.is_constant()) {
    if (expr.value.is_null()) return type.id == TypeId::kNumeric ? type : Type::numeric(1, 0);
    if (type.is_integer() || type.id == TypeId::kNumeric) {
      const Int128 scaled =
          visit_width(type.width(), [&]<typename T>() -> Int128 { return expr.value.get<std::make_signed_t<T>>(); });
      return Type::numeric(std::max<int>(digit_count(scaled), type.scale), type.scale);
    }
    // Another type's text is no number, and it is for the cast to refuse that type.
    if (type.is_string() || is_unknown(expr)) {
      const std::optional<Value> exact = parse_exact_numeric(expr.value.string());
      return exact ? exact->type() : TypeId::kPlainNumeric;
    }
  }
  if (type.id == TypeId::kNumeric) return type;
  if (type.is_integer()) return Type::numeric(integer_digits(type.id), 0);
  return TypeId::kPlainNumeric;
}

Type type_as(const Expr& expr, TypeId id) {
  if (Type(id).is_numeric()) return numeric_type_of(expr);
  if (id == TypeId::kArray) return Type::array_of(expr.type.is_array() ? expr.type.element_type() : TypeId::kText);
  const Type& own = id == TypeId::kCollatedText ? expr.type : expr.type.uncollated();
  return own.id == id && id != TypeId::kText ? own : Type(id);
}

Type array_type_as(const Expr& expr, Type element) {
  if (element.detail().oid != 0) return Type::array_of(element);
  if (expr.type.is_array() && expr.type.element_type().id == element.id)
    return Type::array_of(expr.type.element_type());
  return Type::array_of(element.is_numeric() ? TypeId::kPlainNumeric : element.is_basic() ? element.id : element);
}

Type numeric_for(int whole_digits, int scale) {
  // So many leave 22 whole digits, which few values outgrow.
  constexpr int kMostDecimalsOfLong = 16;
  if (whole_digits + scale <= Type::kMaxPrecision) return Type::numeric(whole_digits + scale, scale);
  return scale <= kMostDecimalsOfLong ? Type::widest_numeric(scale) : TypeId::kPlainNumeric;
}

Type wider_numeric(const Type& a, const Type& b) {
  if (a.id != TypeId::kNumeric || b.id != TypeId::kNumeric) return TypeId::kPlainNumeric;
  const int whole_digits = std::max(a.precision - a.scale, b.precision - b.scale);
  return numeric_for(whole_digits, std::max(a.scale, b.scale));
}

std::optional<Type> find_common_type(const Exprs& exprs) {
  std::optional<Mismatch> mismatch;
  const Type type = merge_types(exprs, mismatch);
  return mismatch ? std::nullopt : std::optional(type);
}

Type common_type(const Exprs& exprs, std::string_view construct) {
  std::optional<Mismatch> mismatch;
  Type type = merge_types(exprs, mismatch);
  if (mismatch) {
    throw Error(SqlState::kDatatypeMismatch, "{} types {} and {} cannot be matched", construct,
                mismatch->first.base_name(), mismatch->second.base_name());
  }
  return type;
}

Exprs to_common_type(const Exprs& exprs, std::string_view construct, const ContextPtr& context) {
  const Type type = common_type(exprs, construct);
  Exprs result;
  for (const ExprPtr& expr : exprs) result.push_back(make_cast(expr, type, context));
  return result;
}

std::optional<Exprs> to_comparable(const Exprs& given, const ContextPtr& context) {
  Exprs exprs;
  if (std::optional<Collation> collation = common_collation(given)) {
    std::ranges::transform(given, std::back_inserter(exprs), without_collation);
    std::optional<Exprs> texts = to_comparable(exprs, context);
    collation->is_explicit = false;
    for (size_t i = 0; texts && i < texts->size(); ++i)
      (*texts)[i] = make_cast((*texts)[i], collated(TypeId::kText, *collation), context);
    return texts;
  }
  std::ranges::transform(given, std::back_inserter(exprs), ignoring_scale);
  const auto any = [&](auto test) {
    return std::any_of(exprs.begin(), exprs.end(), [&](const ExprPtr& expr) { return test(expr->type); });
  };
  std::optional<Type> type = find_common_type(exprs);
  // A field of a declared type could round the value that it is compared with.
  if (type && type->id == TypeId::kRow && type->detail().oid != 0 &&
      any([&](const Type& t) { return t.id == TypeId::kRow && t != *type; })) {
    Exprs plain;
    for (const ExprPtr& expr : exprs) {
      const ExprPtr row = is_unknown(*expr) ? make_cast(expr, *type, context) : expr;
      plain.push_back(make_cast(row, Type::row_of(row->type.detail().children), context));
    }
    return to_comparable(plain, context);
  }
  if (!type && !any([](Type t) { return t.id != TypeId::kTime && t.id != TypeId::kInterval; })) {
    type = TypeId::kInterval;
  }
  if (!type || !type->is_comparable()) return std::nullopt;
  if (type->is_numeric()) type = compared_numeric(exprs);
  if (type->id == TypeId::kReal && any([](Type t) { return t.is_any_number() && t.id != TypeId::kReal; })) {
    type = TypeId::kDouble;
  }
  if (type->is_object_name()) {
    Exprs oids;
    for (const ExprPtr& expr : exprs) {
      oids.push_back(make_cast(is_unknown(*expr) ? make_cast(expr, *type, context) : expr, TypeId::kOid, context));
    }
    return oids;
  }
  // Beside a char(n), and no text, trailing blanks do not count. The cast from char to text drops them.
  const bool blank_padded = any([](Type t) { return t.id == TypeId::kChar; }) &&  //
                            !any([](Type t) { return t.id == TypeId::kText; });
  Exprs result;
  for (const ExprPtr& expr : exprs) {
    const ExprPtr padded = blank_padded ? make_cast(expr, type_as(*expr, TypeId::kChar), context) : expr;
    const bool as_it_is = type->is_string() && padded->type.id == TypeId::kVarchar;
    result.push_back(as_it_is ? padded : make_cast(padded, type->is_string() ? TypeId::kText : *type, context));
  }
  return result;
}

void require_comparable(const Type& type) {
  if (type.is_comparable()) return;
  throw Error(SqlState::kUndefinedFunction, "could not identify an equality or ordering operator for type {}",
              type.base_name());
}

ExprPtr make_retyped(const ExprPtr& expr, const Type& to) {
  if (expr->type == to) return expr;
  if (expr->is_call("retype")) return make_retyped(expr->args[0], to);
  const Kernel kernel = [](const Call& call) { return call.args[0].retyped(call.result); };
  return make_call(std::make_shared<Function>(Function{"retype", kernel, {.can_fail = false}, neutral_context()}), to,
                   {expr});
}

ExprPtr resolve_unknown(const ExprPtr& expr, const ContextPtr& context) {
  return make_cast(expr, with_literals_as_text(expr->type), context);
}

}  // namespace tenon::expression
