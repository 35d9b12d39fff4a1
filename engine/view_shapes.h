// The columns of the views that a session has lately built on, so that defining a view need not bind all below it.
#pragma once

#include <map>

#include "catalog/snapshot.h"

namespace tenon::engine {

struct ViewShape {
  // A source's table, with the columns that it had.
  struct Source {
    std::string wrapper;
    connectors::TableDefinition definition;
    std::vector<Column> columns;
  };

  std::vector<Column> columns;
  std::set<std::shared_ptr<const Source>> sources;  // all that lie below the view
};

struct ViewShapes {
  uint64_t epoch = 0;  // of the catalog that they hold for
  std::map<catalog::RelationName, ViewShape> by_name;
};

}  // namespace tenon::engine
