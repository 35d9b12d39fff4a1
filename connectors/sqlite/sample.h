#pragma once

#include "connectors/sqlite/schema.h"

namespace tenon::connectors::sqlite {

struct Sample {
  Batch rows;
  double estimated_rows = 0;
};

// Also gives a type to each column of `schema` that has none.
[[nodiscard]] Sample take_sample(Database& database, Schema& schema);

}  // namespace tenon::connectors::sqlite
