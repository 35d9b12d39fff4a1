// A jsonpath as a tree. The type stores the text that was given, since the printed one does not always read back.
#pragma once

#include "types/operations.h"

namespace tenon {

inline constexpr size_t kMaxPathTokens = 10'000;

enum class PathKind : uint8_t {
  // Predicates, of which the first ten have two operands.
  kOr,
  kAnd,
  kEqual,
  kNotEqual,
  kLess,
  kLessEqual,
  kGreater,
  kGreaterEqual,
  kStartsWith,
  kLikeRegex,  // `text` has its flags
  kNot,
  kIsUnknown,
  kExists,
  // Arithmetic.
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kModulo,
  kPlus,
  kMinus,
  // The starts of a path.
  kLiteral,  // `text` is a jsonb
  kVariable,
  kRoot,
  kCurrent,
  kLast,
  // Its steps.
  kKey,
  kEveryValue,
  kEveryElement,
  kElements,  // its operands are indexes and ranges
  kRange,
  kDescendants,
  kFilter,
  // Methods.
  kType,
  kSize,
  kAbs,
  kFloor,
  kCeiling,
  kDouble,
  kKeyValue,
  kDatetime,
};

struct PathNode {
  static constexpr uint32_t kLastLevel = UINT32_MAX;

  PathKind kind;
  std::string text;
  std::vector<PathNode> operands;
  std::vector<PathNode> steps;  // what is applied to its results, in turn
  uint32_t first_level = 0;     // of kDescendants
  uint32_t last_level = kLastLevel;

  [[nodiscard]] bool is_predicate() const { return kind <= PathKind::kExists; }
};

struct JsonPath {
  bool is_strict = false;
  PathNode root;
};

// An operator's symbol or a method's name.
[[nodiscard]] std::string_view spelling_of(PathKind kind);
// Those of a like_regex, as regexp_like takes them.
[[nodiscard]] std::string regex_flags_of(const PathNode& node);
// Throws 42601, or 54001 past kMaxPathTokens.
[[nodiscard]] JsonPath parse_json_path(std::string_view text);

}  // namespace tenon
