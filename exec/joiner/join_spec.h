// What a Joiner computes, whatever its algorithm and whichever side is master.
#pragma once

#include <array>

#include "expression/expression.h"

namespace tenon::exec {

// Which of a side's rows are given on their own, without a row of the other side.
enum class Emit : uint8_t { kNone, kUnmatched, kMatched, kAll };

struct JoinSide {
  std::vector<Type> types;  // the keys come first
  Emit emit = Emit::kNone;

  [[nodiscard]] bool keeps_unmatched() const { return emit == Emit::kUnmatched || emit == Emit::kAll; }
};

struct JoinColumn {
  static constexpr size_t kMark = 2;

  size_t side;  // 0 for left, 1 for right, or kMark
  size_t position;
};

struct JoinSpec {
  std::array<JoinSide, 2> sides;
  std::vector<bool> null_safe;  // for each key
  bool emits_pairs = true;
  std::vector<JoinColumn> output;

  // The two conditions read these, by position.
  std::vector<JoinColumn> condition_columns;
  expression::ExprPtr condition;
  expression::ExprPtr mark_condition;
  // The mark is that of `left key IN (right keys)`.
  bool null_aware = false;

  [[nodiscard]] size_t key_count() const { return null_safe.size(); }
};

}  // namespace tenon::exec
