// Dates and timestamps in PostgreSQL's SQL. No form depends on the connection's time zone.
#pragma once

#include "planner/federation/expression_writer.h"

namespace tenon::planner::federation::postgres {

[[nodiscard]] std::string cast_moment(const Call& call);
[[nodiscard]] std::string add_interval(const Call& call);
[[nodiscard]] std::string time_field(const Call& call);
[[nodiscard]] std::string time_truncation(const Call& call);

}  // namespace tenon::planner::federation::postgres
