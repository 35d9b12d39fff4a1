// PostgreSQL's regular expressions and SIMILAR TO patterns, rewritten for RE2.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tenon {

struct RegexFlags {
  bool ignore_case = false;
  bool global = false;
  bool literal = false;
  bool expanded = false;          // blanks and # comments are ignored
  bool stops_at_newline = false;  // . and [^…] do not match one
  bool anchors_at_newline = false;

  // Throws 22023 for an unknown letter.
  void apply(std::string_view letters);
};

struct Re2Pattern {
  std::string text;
  // Only where the whole should match as little as it can: the same, with every quantifier non-greedy.
  std::optional<std::string> shortest;
};

// Throws 54000 for a template or a regular expression that is too long.
void check_pattern_size(std::string_view pattern);
// Throws 0A000 for what RE2 lacks.
[[nodiscard]] Re2Pattern to_re2(std::string_view pattern, RegexFlags flags);
// The regular expression, in PostgreSQL's syntax, of a SIMILAR TO pattern.
[[nodiscard]] std::string similar_to_regex(std::string_view pattern, std::string_view escape);

}  // namespace tenon
