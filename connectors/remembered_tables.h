// Lets a statement name a table without reading any of it, where a persistent Lookup remembers its columns.
#pragma once

#include <functional>

#include "source/table.h"

namespace tenon::connectors {

// While it lives, it answers for the tables that this thread opens.
class RememberedTables {
 public:
  using Open = std::function<std::shared_ptr<const Table>()>;

  // What is remembered of a table that has an identity. Several are joined as they are.
  [[nodiscard]] static std::string record_of(const Table& table);

  explicit RememberedTables(std::string_view records);
  ~RememberedTables();
  RememberedTables(const RememberedTables&) = delete;
  RememberedTables& operator=(const RememberedTables&) = delete;

  // Null unless a table of that identity is remembered. It calls `open` only if it is scanned.
  [[nodiscard]] static std::shared_ptr<const Table> find(const std::string& identity, const Open& open);

 private:
  std::vector<std::string> records_;
  const RememberedTables* outer_;
};

}  // namespace tenon::connectors
