// What a SQLite column does to a value: its affinity turns a text into a number, or a number into a double or a text.
#pragma once

#include <set>
#include <variant>

#include "connectors/remote/connection.h"

namespace tenon::connectors::sqlite {

// A number as SQLite can hold it without losing a digit, if it can.
[[nodiscard]] std::optional<std::variant<int64_t, double>> exact_number(std::string_view text);

// A text that is given to one of `number_columns` stands for a number, if it can.
[[nodiscard]] remote::TargetFacts describe_target(const remote::QueryRunner& ask, const remote::Place& place,
                                                  const std::set<std::string>& number_columns);

}  // namespace tenon::connectors::sqlite
