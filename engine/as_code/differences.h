// The statements that turn one form of an item into another.
#pragma once

#include "engine/as_code/items.h"

namespace tenon::engine::as_code {

struct Step {
  std::string key;  // of its item
  Sql statement;
  std::vector<std::string> clears_way;       // drops what depends on the item, should that stop the statement
  std::string loss;                          // what it may lose of stored rows, as in "changing the type of …"
  const catalog::Relation* table = nullptr;  // whose rows those are
};

// An item, and the catalog that it is of.
struct Form {
  const Item& item;
  const catalog::Contents& contents;
};

[[nodiscard]] Step dropping(const Item& item);
// None where they are alike. A table loses its other columns only if it `may_drop`; else they are named in `kept`.
[[nodiscard]] std::vector<Step> steps_between(const Form& now, const Form& wanted, bool may_drop,
                                              std::set<std::string>& kept);

}  // namespace tenon::engine::as_code
