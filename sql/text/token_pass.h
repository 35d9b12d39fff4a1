// The pass before the grammar. It lifts hints, blanks comments, bounds the depth, and rewrites what PostgreSQL's
// grammar would refuse or cut: a path in a table's place, a subquery with no alias, a long name, a keyword as the
// name of an argument, try_cast.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/error.h"

namespace tenon::sql {

inline constexpr size_t kMaxDepth = 10'000;
// The names that the pass makes start with a byte that no user types.
inline constexpr std::string_view kPathFunction = "\x01path";
inline constexpr std::string_view kNoAlias = "\x01none";

// Offsets are those of `text`, unless they are said to be original.
struct GrammarText {
  struct Select {
    int offset;
    std::string hints;  // between /*+ and */
    int hints_offset = -1;
  };
  struct Shift {
    int offset;
    int original;
  };

  std::string text;
  std::vector<Select> selects;  // empty if none has hints
  std::vector<std::string> long_names;
  std::vector<Shift> shifts;
  size_t query_start = 0;      // original: after the first AS outside brackets
  size_t depth = 0;            // of the parse tree, at most
  std::string dialect_advice;  // for a syntax error, if the text has another dialect's form

  [[nodiscard]] int original_offset(int offset) const;
  // What the user wrote for a name in the parse tree.
  [[nodiscard]] std::string name(std::string_view parsed) const;
  // The SELECT whose first target lies at `offset`, if it has hints.
  [[nodiscard]] const Select* hints_before(int offset) const;
};

[[nodiscard]] GrammarText prepare_for_grammar(const std::string& original);
[[nodiscard]] Error too_deep();

}  // namespace tenon::sql
