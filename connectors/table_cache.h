#pragma once

#include <functional>
#include <list>
#include <mutex>

#include "connectors/registry.h"
#include "io/file_stamp.h"

namespace tenon::connectors {

// The tables opened last, each remembered until one of its files changes. Thread-safe.
class TableCache {
 public:
  using Open = std::function<std::shared_ptr<const Table>()>;

  explicit TableCache(const Wrapper& owner) : owner_(owner) {}

  // Gives the table its identity, and returns it without its later corrections. Calls `open` unless the same definition
  // was opened on files with the same stamps.
  [[nodiscard]] std::shared_ptr<const Table> get(const TableDefinition& definition,
                                                 const std::vector<FileStamp>& stamps, const Open& open);

 private:
  struct Entry {
    TableDefinition definition;
    std::vector<FileStamp> stamps;
    std::shared_ptr<const Table> table;
  };

  void trim(size_t least_entries);

  const Wrapper& owner_;
  std::mutex mutex_;
  std::list<Entry> entries_;  // the last used comes first
};

}  // namespace tenon::connectors
