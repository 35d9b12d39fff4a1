#pragma once

#include <string>

namespace tenon::sql {

// Whether each row of a view's query is one row of the one relation that it names. Call it from a DeepThread.
[[nodiscard]] bool shows_rows_of_one_relation(const std::string& query);

}  // namespace tenon::sql
