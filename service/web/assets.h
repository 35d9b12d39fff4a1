// The files of the page, and the description of the routes, which are built into the program.
#pragma once

#include <optional>
#include <string_view>

namespace tenon::service::web {

struct Asset {
  std::string_view type;
  std::string_view text;
};

// `name` is a file's, without a folder.
[[nodiscard]] std::optional<Asset> find_asset(std::string_view name);

}  // namespace tenon::service::web
