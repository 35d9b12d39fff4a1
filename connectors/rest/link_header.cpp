#include "connectors/rest/link_header.h"

#include <re2/re2.h>

#include "core/names.h"

namespace tenon::connectors::rest {

std::string next_in_link_header(std::string_view header) {
  if (header.empty()) return "";
  // A target and a quoted value may each hold commas and semicolons.
  const RE2 link("<([^>]*)>", RE2::Latin1);
  const RE2 attribute(R"re(\s*;\s*([^\s=;,]*)\s*(?:=\s*(?:"((?:[^"\\]|\\.)*)"|([^;,]*)))?)re", RE2::Latin1);
  const RE2 next(R"((?i)(^|[\s'])next([\s']|$))", RE2::Latin1);
  re2::StringPiece rest(header.data(), header.size());
  for (std::string target; RE2::FindAndConsume(&rest, link, &target);) {
    for (std::string name, quoted, bare; RE2::Consume(&rest, attribute, &name, &quoted, &bare);) {
      if (equal_ignoring_case(name, "rel") && RE2::PartialMatch(quoted + bare, next)) return target;
    }
  }
  return "";
}

}  // namespace tenon::connectors::rest
