#pragma once

#include "types/arrays/array.h"
#include "types/json/jsonb.h"

namespace tenon::expression {

enum class JsonEdit : uint8_t {
  kDelete,
  kReplace,
  kCreate,  // or replace
  kAssign,  // the same, and make the arrays and objects on the way, with nulls before a new element
  kInsertBefore,
  kInsertAfter,
};

// `path` holds texts.
[[nodiscard]] std::string edited_at_path(Jsonb whole, const ArrayView& path, JsonEdit edit,
                                         Jsonb value = Jsonb::null());

}  // namespace tenon::expression
