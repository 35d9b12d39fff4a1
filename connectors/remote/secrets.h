#pragma once

#include <string>
#include <string_view>

namespace tenon::connectors {

// `message` without the values that `connection_string` gives to keys such as PWD, Password and Token.
[[nodiscard]] std::string mask_secrets(std::string message, std::string_view connection_string);

}  // namespace tenon::connectors
