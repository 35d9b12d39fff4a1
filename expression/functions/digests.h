#pragma once

#include <string>

namespace tenon::expression {

[[nodiscard]] std::string md5_in_hex(std::string_view bytes);

}  // namespace tenon::expression
