// The names that an expression can see. Each matches exactly, else without regard to letter case.
#pragma once

#include <map>
#include "core/names.h"
#include "plan/tree.h"

namespace tenon::sql {

struct NamedExpr {
  std::string name;
  plan::ExprPtr expr;
  std::string table;                                     // the FROM item that gives it, if it is a column of one
  std::shared_ptr<const std::function<void()>> on_read;  // may be null

  // Call wherever the text names it, as by * or USING. It throws for a column that the user may not read.
  const NamedExpr& read() const {
    if (on_read) (*on_read)();
    return *this;
  }
};

// The side of an outer join that may have no row. There a whole row is NULL, and not a row of NULLs.
struct OuterSide {
  plan::Node* node = nullptr;  // null if no column can be added to it
  plan::ExprPtr is_present;    // once it is needed
};

struct ScopeTable {
  std::string schema;  // empty under an alias
  std::string name;
  std::vector<NamedExpr> columns;
  std::optional<plan::RelationId> relation;  // nothing for the alias of a join
  plan::Exprs primary_key;
  plan::ExprPtr table_oid;                // the column tableoid, which * leaves out
  plan::ExprPtr value;                    // of a function that gives single values: what the table's name stands for
  std::string type_name;                  // of its rows, if it is a table or a view
  std::shared_ptr<OuterSide> outer_side;  // the innermost that it lies on
  std::map<plan::ColumnId, std::string> own_names;  // which that type keeps, where an alias has renamed its columns
};

// The names of one FROM item, or of several.
struct Scope {
  std::vector<ScopeTable> tables;
  std::vector<NamedExpr> columns;  // those that need no table's name, in the order of *

  // Throws 42712 if a table's name is taken.
  void append(Scope other);
  [[nodiscard]] const ScopeTable* find_table(std::string_view schema, std::string_view name) const;
  // Every column that a name can lead to.
  [[nodiscard]] plan::ColumnSet column_ids() const;
};

// Every item that `name` matches exactly, or failing that, every one that it matches in another letter case.
template <typename Items, typename NameOf>
[[nodiscard]] std::vector<size_t> matching(const Items& items, std::string_view name, NameOf name_of) {
  std::vector<size_t> found;
  for (const bool exact : {true, false}) {
    for (size_t i = 0; i < items.size(); ++i) {
      if (exact ? name_of(items[i]) == name : equal_ignoring_case(name_of(items[i]), name)) found.push_back(i);
    }
    if (!found.empty()) break;
  }
  return found;
}

template <typename Items>
[[nodiscard]] std::vector<size_t> matching(const Items& items, std::string_view name) {
  return matching(items, name, [](const auto& item) -> const std::string& { return item.name; });
}

// Null if there is none; throws 42702 if there are several.
[[nodiscard]] const NamedExpr* find_column(const std::vector<NamedExpr>& columns, std::string_view name);

// Adds to `error` a hint that names the nearest of `items`.
template <typename Items>
[[nodiscard]] Error with_nearest(Error error, std::string_view name, const Items& items) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const auto& item : items) names.push_back(item.name);
  const std::optional<std::string> nearest = nearest_name(name, names);
  return nearest ? std::move(error).hint("Perhaps you meant \"{}\".", *nearest) : error;
}

}  // namespace tenon::sql
