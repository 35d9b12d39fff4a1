// What one kind of server evaluates exactly as Tenon does, and how it spells that. The writer has no other knowledge of
// a server, so a new kind is one more Dialect.
//
// An expression has there the type that it has here, with the same scale, if perhaps another number of digits.
#pragma once

#include <map>
#include <set>

#include "connectors/remote/server.h"
#include "plan/node.h"

namespace tenon::planner::federation {

using expression::FunctionId;

// Thrown for what a server might answer otherwise. `subject` completes "PostgreSQL has no exact form of". It is empty
// where the user has been given the reason already.
struct NoForm : std::exception {
  explicit NoForm(std::string given) : subject(std::move(given)) {}
  std::string subject;
};

struct Call;
struct Fold;
struct Site;
// Each throws NoForm for the arguments that it cannot take.
using CallForms = std::map<FunctionId, std::string (*)(const Call&)>;
using FoldForms = std::map<FunctionId, std::string (*)(const Fold&)>;

// A table of numbers to join to each row, and the form that gives the number.
struct Numbers {
  std::string table;
  std::string value;
};

struct Dialect {
  // Each has the frames of those before it.
  enum class Frames : uint8_t { kAroundCurrentRow, kWithOffsets, kWithExclusions };

  std::string_view name;
  CallForms calls;
  FoldForms folds;
  std::set<plan::WindowFunction> window_functions;
  int windows_since = 0;  // the first version that has them
  Frames frames = Frames::kAroundCurrentRow;

  // Whether it has a type beyond the basic ones, with the same values and the same order. Null where it has none.
  bool (*has_type)(const Type& type) = nullptr;
  // Null where the connector's own literal has the value's type.
  std::string (*literal)(const Site& site, const Value& value) = nullptr;
  // One or two items of an ORDER BY.
  std::string (*order_items)(const std::string& key, const Column& column, Direction direction) = nullptr;
  std::string (*limit_clause)(const plan::Limit& limit, bool keeps_ties) = nullptr;
  // A form that is equal exactly where Tenon's values are. Null where every key is that.
  std::string (*equality_key)(const std::string& key, Type type) = nullptr;
  // The offset of a RANGE frame over timestamps.
  std::string (*duration)(int64_t micros) = nullptr;
  // From 1 to `count`, for grouping sets, and from `start` to `stop`. Null where Tenon does better to count itself.
  Numbers (*count_to)(size_t count, const std::string& name) = nullptr;
  Numbers (*series)(const std::string& start, const std::string& stop, Type type, const std::string& name) = nullptr;
  // A true condition that keeps the server from moving those beside it. Empty where a CASE is enough.
  std::string_view fence;

  bool has_filter_clause = false;
  bool has_full_joins = false;
  bool hashes_joins = false;        // without it, a large join needs an index
  bool hashes_groups = true;        // without it, a grouping needs an index
  bool builds_right_side = false;   // it caches the right side of a join, whatever the sizes
  bool has_scalar_joins = false;    // it plans a join to one row as well as it plans a scalar subquery
  bool nests_grouped_keys = false;  // it may not find a computed key within a larger expression
  bool hides_ranges = false;        // it may be shown only one range between two columns

  size_t longest_query = 4 * kMegabyte;
  size_t most_subqueries = 0;
  size_t most_columns = SIZE_MAX;
  size_t most_tables = SIZE_MAX;
  size_t most_stages = SIZE_MAX;
};

// A place where a query can run, for the length of one statement.
struct Site {
  const Dialect& dialect;
  std::shared_ptr<const connectors::remote::Dialect> syntax;  // of its names, texts and literals
  std::shared_ptr<const connectors::remote::Server> server;   // null for a cluster, which has many
  std::function<int()> version;                               // it may ask the server; 0 where that is not known
  size_t alias_count = 0;
  std::map<std::string, std::string> zones;  // the forms of the time zones that have been looked into

  [[nodiscard]] std::string new_alias() { return fmt::format("t{}", ++alias_count); }
  // Throws NoForm.
  [[nodiscard]] std::string literal(const Value& value) const;
};

// Null for a server whose SQL is not known to give Tenon's answers. Such a one is sent only its scan's filters.
[[nodiscard]] const Dialect* dialect_of(const connectors::remote::Dialect& syntax);

}  // namespace tenon::planner::federation
