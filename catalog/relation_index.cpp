#include "catalog/relation_index.h"

#include "core/names.h"

namespace tenon::catalog {
namespace {

RelationName folded(const RelationName& name) { return {fold_case(name.schema), fold_case(name.name)}; }

template <typename Pairs>
std::vector<RelationName> paired_with(const Pairs& pairs, const RelationName& first) {
  std::vector<RelationName> seconds;
  for (auto entry = pairs.lower_bound({first, {}}); entry != pairs.end() && entry->first.first == first; ++entry)
    seconds.push_back(entry->first.second);
  return seconds;
}

}  // namespace

void RelationIndex::add(const RelationName& name, std::span<const RelationName> reads) {
  for (const RelationName& read : reads) readers_.set({read, name}, {});
  if (RelationName key = folded(name); key != name) spellings_.set({std::move(key), name}, {});
}

void RelationIndex::remove(const RelationName& name, std::span<const RelationName> reads) {
  for (const RelationName& read : reads) readers_.erase({read, name});
  spellings_.erase({folded(name), name});
}

std::vector<RelationName> RelationIndex::readers_of(const RelationName& name) const {
  return paired_with(readers_, name);
}

std::vector<RelationName> RelationIndex::spellings_of(const RelationName& name) const {
  const RelationName key = folded(name);
  std::vector<RelationName> spellings = paired_with(spellings_, key);
  spellings.push_back(key);
  return spellings;
}

}  // namespace tenon::catalog
