// What the functions of json and jsonb share.
#pragma once

#include "expression/functions/overloads.h"
#include "types/arrays/array.h"
#include "types/json/form.h"

namespace tenon::expression {

inline constexpr std::array kJsonTypes{TypeId::kJson, TypeId::kJsonb};

// json_each or jsonb_each.
[[nodiscard]] std::string json_function_name(TypeId type, std::string_view rest);
// JSON text as a value of either type.
[[nodiscard]] std::string json_value(TypeId type, std::string text, JsonReader& reader);
// The step of a path as an array's index.
[[nodiscard]] std::optional<int32_t> index_in_path(std::string_view step);
// Makes each parameter that is an array take text[].
[[nodiscard]] Overload with_text_arrays(Overload overload);

}  // namespace tenon::expression
