#include "expression/json/subscript.h"

#include "expression/arrays/kernels.h"
#include "expression/json/form.h"

namespace tenon::expression {
namespace {

ExprPtr subscript_as_text(const ExprPtr& subscript, const ContextPtr& context) {
  const auto fits = [&](TypeId id) { return cast_context(subscript->type, id) == CastContext::kImplicit; };
  if (!fits(TypeId::kText) && !fits(TypeId::kInteger)) {
    throw Error(SqlState::kDatatypeMismatch, "subscript type {} is not supported", subscript->type.base_name())
        .hint("A jsonb subscript is an integer or a text.");
  }
  return make_cast(subscript, TypeId::kText, context);
}

class SubscriptWriter {
 public:
  SubscriptWriter(std::string& out, std::vector<std::string_view> path, Jsonb value)
      : builder_(out), path_(std::move(path)), value_(value) {}

  // Where there is no `old` value, an array or an object is made, as `as_array` says.
  void write(std::optional<Jsonb> old, size_t level, bool as_array) {
    if (level == path_.size()) return builder_.add(value_);
    if (old && old->is_scalar())
      throw Error(SqlState::kInvalidParameterValue, "cannot replace existing key")
          .detail("The path leads through a scalar.");
    const bool is_array = old ? old->is_array() : as_array;
    builder_.open();
    is_array ? write_elements(old, level) : write_members(old.value_or(Jsonb::null()), level);
    builder_.close(is_array ? JsonKind::kArray : JsonKind::kObject);
  }

 private:
  void write_below(std::optional<Jsonb> old, size_t level) {
    write(old, level + 1, level + 1 < path_.size() && index_in_path(path_[level + 1]));
  }

  void write_members(Jsonb old, size_t level) {
    for (size_t i = 0; i < old.size(); ++i) {
      if (old.key(i) != path_[level]) builder_.add_member(old, i);
    }
    builder_.add_key(path_[level]);
    write_below(old.find(path_[level]), level);
  }

  void write_elements(std::optional<Jsonb> given, size_t level) {
    const Jsonb old = given.value_or(Jsonb::null());
    const std::optional<int32_t> index = index_in_path(path_[level]);
    if (!index)
      throw Error(SqlState::kInvalidTextRepresentation, "path element at position {} is not an integer: \"{}\"",
                  level + 1, shown_text(path_[level]));
    const int64_t from_start = *index < 0 ? static_cast<int64_t>(old.size()) + *index : *index;
    if (from_start < 0 && (given || level == 0))
      throw Error(SqlState::kInvalidParameterValue, "path element at position {} is out of range: {}", level + 1,
                  *index);
    const auto position = static_cast<size_t>(std::max<int64_t>(from_start, 0));
    check_json_size(position * Jsonb::null().stored().size());
    for (size_t i = 0; i < std::max(old.size(), position + 1); count_work(), ++i) {
      const std::optional<Jsonb> element = i < old.size() ? std::optional(old[i]) : std::nullopt;
      i == position ? write_below(element, level) : builder_.add(element.value_or(Jsonb::null()));
    }
  }

  JsonbBuilder builder_;
  std::vector<std::string_view> path_;
  Jsonb value_;
};

}  // namespace

ExprPtr make_jsonb_subscript(const ExprPtr& value, const ExprPtr& subscript, const ContextPtr& context) {
  return call_function("jsonb_extract_path", {value, subscript_as_text(subscript, context)}, context);
}

ExprPtr make_jsonb_with(const ExprPtr& whole, const Exprs& subscripts, const ExprPtr& value,
                        const ContextPtr& context) {
  check_json_depth(subscripts.size());
  Exprs args{whole, value};
  for (const ExprPtr& subscript : subscripts) args.push_back(subscript_as_text(subscript, context));
  const bool starts_array = subscripts[0]->type.is_integer();
  const Kernel kernel = [starts_array](const Call& call) {
    return write_rows(call, [&](size_t row, std::string& out) {
      std::vector<std::string_view> path;
      for (const Vector& subscript : call.args.subspan(2)) {
        if (subscript.is_null(row))
          throw Error(SqlState::kNullValueNotAllowed, "jsonb subscript in assignment must not be null");
        path.push_back(subscript.stored(row));
      }
      const Item old = call.args[0].item(row);
      SubscriptWriter(out, std::move(path), Jsonb(call.args[1].item(row).value_or(Jsonb::null().stored())))
          .write(old ? std::optional(Jsonb(*old)) : std::nullopt, 0, starts_array);
      return true;
    });
  };
  Function function{"assign", kernel, {.strict = false}, context, {Value::boolean(starts_array)}};
  return make_call(std::make_shared<Function>(std::move(function)), TypeId::kJsonb, std::move(args));
}

}  // namespace tenon::expression
