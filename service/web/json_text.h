// The pieces of JSON that several answers share.
#pragma once

#include <span>

#include "core/error.h"
#include "types/type.h"

namespace tenon::service::web {

// A byte that is not UTF-8 becomes a question mark.
[[nodiscard]] std::string json_string(std::string text);
[[nodiscard]] std::string json_strings(std::span<const std::string> texts);
// A list with each one's name and type.
[[nodiscard]] std::string columns_json(std::span<const Column> columns);
// An object with the SQLSTATE, and all else that the error tells.
[[nodiscard]] std::string error_json(const Error& error);

}  // namespace tenon::service::web
