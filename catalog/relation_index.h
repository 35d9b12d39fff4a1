// Finds relations by what they read and by their names in any letter case, without a search of them all.
#pragma once

#include <span>
#include <variant>

#include "catalog/access.h"
#include "catalog/shared_map.h"

namespace tenon::catalog {

// Copies share their entries. One that an edit has failed on is of no more use.
class RelationIndex {
 public:
  void add(const RelationName& name, std::span<const RelationName> reads);
  void remove(const RelationName& name, std::span<const RelationName> reads);

  // The relations that name it in their own definition.
  [[nodiscard]] std::vector<RelationName> readers_of(const RelationName& name) const;
  // Every relation whose name differs from `name` in letter case at most is among these. Not all need exist.
  [[nodiscard]] std::vector<RelationName> spellings_of(const RelationName& name) const;

 private:
  using Pairs = SharedMap<std::pair<RelationName, RelationName>, std::monostate>;

  Pairs readers_;
  Pairs spellings_;  // by the folded name, of those that differ from it
};

}  // namespace tenon::catalog
