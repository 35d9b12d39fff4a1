#pragma once

#include <re2/re2.h>

#include <memory>

namespace tenon {

// `text` is in RE2's syntax. Throws 2201B.
[[nodiscard]] std::unique_ptr<const RE2> compile_regex(const std::string& text, bool finds_longest);

}  // namespace tenon
