// One QueryResults document of Trino's client protocol.
#pragma once

#include <deque>

#include "core/error.h"
#include "vector/vector.h"

namespace tenon::connectors::trino {

struct ResultColumn {
  std::string name;
  std::string type;  // as Trino spells it
};

struct Page {
  std::string next_uri;  // empty on the last page
  std::optional<std::vector<ResultColumn>> columns;
  std::deque<Batch> rows;
  std::optional<uint64_t> update_count;
  std::optional<Error> error;
};

// Reads the rows as `wanted`, and skips them if that is null. Throws 08P01 for any other document.
[[nodiscard]] Page read_page(std::string json, const std::vector<Column>* wanted);

}  // namespace tenon::connectors::trino
