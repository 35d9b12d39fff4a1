// Evaluates a jsonpath. Each item goes through all the remaining steps before the next one is made, so that a test for
// existence can stop at the first, and a silenced error keeps the items found before it.
#pragma once

#include <deque>

#include "expression/expression.h"
#include "expression/json_path/moment.h"
#include "expression/json_path/object_ids.h"
#include "types/decimal/decimal.h"
#include "types/json_path/path.h"

namespace tenon::expression {

struct PathItem {
  Jsonb value;
  uint32_t source = 0;                 // for ObjectIds
  const PathMoment* moment = nullptr;  // with one, `value` is its text

  [[nodiscard]] bool is(JsonKind kind) const { return moment == nullptr && value.kind() == kind; }
  [[nodiscard]] PathItem operator[](size_t i) const { return {value[i], source}; }
};
using PathItems = std::vector<PathItem>;

// One serves the rows of a batch that have the same path.
class PathEvaluator {
 public:
  enum class Outcome : uint8_t { kNone, kFound, kFailed };

  struct Input {
    Jsonb document;
    std::optional<Jsonb> variables;  // without them, every variable is null
    bool is_silent;
  };

  PathEvaluator(std::string_view path, const Context& context, bool uses_zone)
      : path_(parse_json_path(path)), context_(context), uses_zone_(uses_zone) {}

  // Without `found` it only tells whether there is an item. The items last until the next call.
  Outcome run(const Input& input, PathItems* found);

 private:
  // Nothing is unknown.
  using Truth = std::optional<bool>;

  // What is in force at a place of the path.
  struct Scope {
    PathItem current;
    int64_t last_index = 0;
    bool ignores_structure;  // a step that does not fit an item gives nothing, and no error
    bool is_silent;
  };

  // What becomes of an item.
  struct Rest {
    std::span<const PathNode> steps;
    const Scope& scope;
    PathItems* found;

    [[nodiscard]] bool ends_with(Outcome outcome) const {
      return outcome == Outcome::kFailed || (outcome == Outcome::kFound && found == nullptr);
    }
  };

  // Calls `visit` with 0, 1 and so on, for as long as more items are wanted.
  template <typename Visit>
  static Outcome each(size_t count, const Rest& rest, Visit visit) {
    Outcome whole = Outcome::kNone;
    for (size_t i = 0; i < count && !rest.ends_with(whole); ++i) whole = std::max(whole, visit(i));
    return whole;
  }

  // steps.cpp
  Outcome evaluate(const PathNode& node, const Scope& scope, PathItems* found);
  // In lax mode an array stands for its elements.
  Outcome evaluate_unwrapped(const PathNode& node, const Scope& scope, PathItems& found);
  Outcome find_any(const PathNode& node, const Scope& scope);
  Outcome proceed(const PathItem& item, const Rest& rest);
  Outcome apply(const PathNode& step, const PathItem& item, const Rest& rest);
  Outcome select_elements(const PathNode& step, const PathItem& item, const Rest& rest);
  std::optional<int64_t> index_of(const PathNode& node, const Scope& scope);
  Outcome descend(const PathNode& step, const PathItem& item, uint32_t level, const Rest& rest);
  [[nodiscard]] PathItem variable(const std::string& name) const;
  static Outcome fail(const Scope& scope, SqlState state, std::string_view message, std::string_view name = {});
  static Outcome misfit(const Scope& scope, SqlState state, std::string_view message, std::string_view name = {});

  // methods.cpp
  PathItem make_scalar(JsonKind kind, std::string_view text);
  Outcome calculate(const PathNode& node, const Rest& rest);
  Outcome apply_sign(const PathNode& node, const Rest& rest);
  Outcome apply_method(const PathNode& method, const PathItem& item, const Rest& rest);
  Outcome to_double(const PathItem& item, const Rest& rest);
  Outcome to_pairs(const PathItem& item, const Rest& rest);
  Outcome to_moment(const PathNode& method, const PathItem& item, const Rest& rest);

  // predicates.cpp
  Truth test(const PathNode& node, const Scope& scope);
  Truth test_pairs(const PathNode& node, const Scope& scope);
  Truth test_pair(const PathNode& node, const PathItem& left, const PathItem& right);
  [[nodiscard]] Truth compare(PathKind comparison, const PathItem& left, const PathItem& right) const;
  bool matches(const PathNode& node, std::string_view text);

  JsonPath path_;
  const Context& context_;
  bool uses_zone_;
  std::unordered_map<const PathNode*, ExprPtr> regexes_;

  // Of one run.
  const Input* input_ = nullptr;
  std::deque<std::string> made_values_;
  std::deque<PathMoment> made_moments_;
  ObjectIds ids_;
};

}  // namespace tenon::expression
