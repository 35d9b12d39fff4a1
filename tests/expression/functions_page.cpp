// Checks that docs/functions.md says what the registry holds, or with --rewrite makes it so.
#include <fmt/format.h>

#include <fstream>
#include <sstream>

#include "expression/registry.h"

namespace tenon::expression {
namespace {

constexpr std::string_view kOpening = R"(<!-- Written by tests/expression/functions_page.cpp from the registry. -->
# Functions

These are PostgreSQL 15's, apart from the [differences](sql.md#differences-in-functions). A type in square brackets may
be left out, and an argument is cast as PostgreSQL would cast it. Comparisons, `CASE`, `COALESCE` and `generate_series`
are part of the [syntax](sql.md#queries), and the [window functions](sql.md#window-functions) are listed there too.
)";

std::string_view short_name(TypeId id) {
  switch (id) {
    case kAny: return "any";
    case TypeId::kArray: return "array";
    case TypeId::kEnum: return "enum";
    case TypeId::kDouble: return "double";
    case TypeId::kTime:
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz: return Type(id).internal_name();
    default: return Type(id).base_name();
  }
}

// Whether `longer` is `shorter` with one more parameter.
bool extends(const Overload& longer, const Overload& shorter) {
  return longer.result == shorter.result && longer.parameters.size() == shorter.parameters.size() + 1 &&
         std::equal(shorter.parameters.begin(), shorter.parameters.end(), longer.parameters.begin());
}

std::string signature(const Overload& overload, size_t required) {
  std::string text = "(";
  for (size_t i = 0; i < overload.parameters.size(); ++i) {
    if (i > 0) text += ", ";
    const std::string name = std::string(short_name(overload.parameters[i]));
    text += i < required ? name : '[' + name + ']';
  }
  return fmt::format("{}{}) → {}", text, overload.variadic ? ", …" : "", short_name(overload.result.id));
}

std::string signatures(const std::vector<Overload>& overloads) {
  std::vector<std::string> lines;
  for (size_t i = 0; i < overloads.size(); ++i) {
    const size_t required = overloads[i].parameters.size() - overloads[i].defaults.size();
    while (i + 1 < overloads.size() && extends(overloads[i + 1], overloads[i])) ++i;
    lines.push_back(signature(overloads[i], required));
  }
  return fmt::format("{}", fmt::join(lines, "<br>"));
}

// A bar would end a table's cell.
std::string escaped(std::string_view text) {
  std::string cell;
  for (const char c : text) cell.append(c == '|' ? "\\" : "") += c;
  return cell;
}

std::string page() {
  std::map<std::string, std::string> families;
  for (const auto& [name, entry] : Registry::instance().entries()) {
    if (entry.summary.empty()) continue;
    families[entry.family] +=
        fmt::format("| `{}` | {} | {} |\n", escaped(name), signatures(entry.overloads), escaped(entry.summary));
  }
  std::string text(kOpening);
  for (const auto& [family, rows] : families) {
    text += fmt::format("\n## {}\n\n| name | types | gives |\n|---|---|---|\n{}", family, rows);
  }
  return text;
}

}  // namespace
}  // namespace tenon::expression

int main(int argc, char** argv) {
  const bool rewrite = argc == 3 && std::string_view(argv[1]) == "--rewrite";
  if (argc != 2 && !rewrite) {
    fmt::print(stderr, "Usage: {} [--rewrite] docs/functions.md\n", argv[0]);
    return 2;
  }
  const char* path = argv[argc - 1];
  const std::string page = tenon::expression::page();
  if (rewrite) std::ofstream(path) << page;
  std::ostringstream written;
  written << std::ifstream(path).rdbuf();
  if (written.str() == page) return 0;
  fmt::print(stderr, "{1} does not match the registry. To write it again, run:\n  {0} --rewrite {1}\n", argv[0], path);
  return 1;
}
