// The forms of Trino's dialect that its files share. Each throws NoForm for the arguments that it cannot take.
#pragma once

#include "planner/federation/dialects/standard.h"

namespace tenon::planner::federation::trino {

[[nodiscard]] std::string cast_to(const std::string& sql, Type type);
[[nodiscard]] std::string equality_key(const std::string& key, Type type);

[[nodiscard]] CallForms call_forms();
[[nodiscard]] FoldForms fold_forms();

[[nodiscard]] std::string convert(const Call& call);
[[nodiscard]] std::string arithmetic(const Call& call);
[[nodiscard]] std::string division(const Call& call);
[[nodiscard]] std::string rounding(const Call& call);

[[nodiscard]] std::string add_days(const Call& call);
[[nodiscard]] std::string add_interval(const Call& call);
[[nodiscard]] std::string time_field(const Call& call);
[[nodiscard]] std::string time_truncation(const Call& call);
// A date or a timestamp of either kind as a timestamp(6). Tenon's and Trino's zone rules may differ, so it needs UTC.
[[nodiscard]] std::string wall_clock(const Call& call, size_t arg);
[[nodiscard]] std::string from_wall_clock(const Call& call, const std::string& timestamp);

}  // namespace tenon::planner::federation::trino
