// The errors of a table's metadata.
#pragma once

#include <functional>

#include "core/error.h"

namespace tenon::connectors::lake {

// The caller adds the file's name.
template <typename... Args>
[[nodiscard]] Error damaged(fmt::format_string<Args...> format, Args&&... args) {
  return {SqlState::kDataCorrupted, format, std::forward<Args>(args)...};
}

// Runs `work`, and puts the kind and the name of the file before the message of what it finds wrong.
void naming(std::string_view kind, std::string_view name, const std::function<void()>& work);

}  // namespace tenon::connectors::lake
