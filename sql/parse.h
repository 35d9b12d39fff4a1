#pragma once

#include <memory>
#include <string_view>

namespace tenon::sql {

class Statement;

// `text` holds exactly one statement. Call it from a DeepThread.
[[nodiscard]] std::shared_ptr<const Statement> parse(std::string_view text);

}  // namespace tenon::sql
