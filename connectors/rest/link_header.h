#pragma once

#include <string>

namespace tenon::connectors::rest {

// The target of the link whose relation is "next", in a Link header of RFC 8288. Empty if there is none.
[[nodiscard]] std::string next_in_link_header(std::string_view header);

}  // namespace tenon::connectors::rest
