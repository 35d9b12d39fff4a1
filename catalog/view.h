#pragma once

#include <filesystem>
#include <map>
#include <vector>

#include "catalog/access.h"

namespace tenon::catalog {

// A column that a place in a view's text stood for when the view was made.
struct PinnedColumn {
  std::string name;
  std::string source;  // tells it from others of that name

  bool operator==(const PinnedColumn&) const = default;
};
// By the kind of place and its offset in the text. sql/bind/pins.h tells what they are for.
using ColumnPins = std::map<std::string, std::vector<PinnedColumn>>;

// Which conditions a row that is written through a view must meet: none, the view's own, or those below it too.
enum class CheckOption : uint8_t { kNone, kLocal, kCascaded };

struct View {
  std::string sql;
  std::vector<std::string> column_names;
  std::vector<RelationName> reads;       // as the catalog spells them
  std::vector<std::string> search_path;  // for the names in `sql`
  std::filesystem::path base_directory;  // for the paths in `sql`; absolute once it is stored
  std::string owner;                     // whose rights `sql` is read with; empty for those of the catalog's owner
  ColumnPins pins;
  CheckOption check_option = CheckOption::kNone;

  bool operator==(const View&) const = default;
};

// What a new view's base_directory is to be.
[[nodiscard]] inline std::filesystem::path directory_of(const View& view, const std::filesystem::path& working) {
  return weakly_canonical(absolute(working / view.base_directory / "."));
}

}  // namespace tenon::catalog
