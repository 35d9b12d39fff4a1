// The keys of a unique index on a session table.
#pragma once

#include <unordered_set>

#include "cache/cache_room.h"
#include "cache/spilled_hashes.h"
#include "connectors/session/memory_table.h"

namespace tenon::connectors {

struct SessionIndex {
  std::string name;
  std::vector<size_t> columns;
  bool unique = false;
  bool primary = false;
  bool is_constraint = false;  // made by CREATE TABLE, so DROP INDEX may not drop it
};

// They are a set while they fit. When they do not, they are forgotten, and a pass over the whole table checks them and
// leaves their hashes in cache files. The set then has the keys that came later. Each check throws 23505.
class UniqueKeys {
 public:
  // `columns` outlives this.
  UniqueKeys(SessionIndex index, const std::vector<Column>& columns, MemoryAccount& memory)
      : index_(std::move(index)), columns_(&columns), reservation_(memory) {}

  [[nodiscard]] const SessionIndex& index() const { return index_; }
  // Takes the keys of rows that are to be added, which `held`, if there is one, must not have.
  void add(const Batch& rows, const UniqueKeys* held, const cache::CacheRoom& room);
  // Call after the last of them, with the table as it is to be.
  void check_forgotten(const Chunks& chunks, const cache::CacheRoom& room);
  // Does not fail.
  void absorb(UniqueKeys added);

 private:
  void add_keys(const Batch& keys, const UniqueKeys* held);
  void forget();

  SessionIndex index_;
  const std::vector<Column>* columns_;
  std::unordered_set<std::string> keys_;
  Reservation reservation_;
  std::optional<cache::SpilledHashes> earlier_;
  bool forgotten_ = false;
};

}  // namespace tenon::connectors
