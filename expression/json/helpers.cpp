#include "expression/json/helpers.h"

#include "types/json/strings.h"

namespace tenon::expression {

std::string json_function_name(TypeId type, std::string_view rest) {
  return fmt::format("{}_{}", Type(type).base_name(), rest);
}

std::string json_value(TypeId type, std::string text, JsonReader& reader) {
  check_json_size(text.size());
  if (type == TypeId::kJson) return text;
  std::string stored;
  reader.append_jsonb(stored, text);
  return stored;
}

std::optional<int32_t> index_in_path(std::string_view step) {
  int64_t index = 0;
  const bool is_index = !step.empty() && is_digit(step.back()) && parse_integer(step, index) == Parsed::kOk &&
                        index == static_cast<int32_t>(index);
  return is_index ? std::optional<int32_t>(index) : std::nullopt;
}

Overload with_text_arrays(Overload overload) {
  overload.refine = [](Binding& binding) {
    for (Type& type : binding.types) {
      if (type.is_array()) type = Type::array_of(TypeId::kText);
    }
  };
  return overload;
}

}  // namespace tenon::expression
