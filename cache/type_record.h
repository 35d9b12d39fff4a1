// A whole Type as text, for every file that stores one.
#pragma once

#include "types/type.h"

namespace tenon::cache {

// A type is a record of this many fields: its id, precision, scale and length. A TypeDetail follows the id in its
// field.
inline constexpr size_t kFieldsOfType = 4;

[[nodiscard]] std::string record_of_type(const Type& type);
// Nothing for text that is no such record, whoever wrote it.
[[nodiscard]] std::optional<Type> type_in_record(std::string_view record);

}  // namespace tenon::cache
