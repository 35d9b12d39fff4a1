// Aggregates and window functions in Trino's SQL. They throw NoForm.
#pragma once

#include "planner/trino/speller.h"

namespace tenon::planner::trino {

// `only` is a further condition on the rows, or empty.
[[nodiscard]] std::string spell_aggregate(const plan::AggregateCall& call, const std::string& only, Speller& speller);
[[nodiscard]] std::string spell_window_call(const plan::Window& window, const plan::WindowCall& call, Speller& speller);

// Whether a second run gives the same values, though the rows come in another order.
[[nodiscard]] bool is_repeatable(const expression::BoundAggregate& function);
[[nodiscard]] bool is_repeatable(const plan::WindowCall& call);

}  // namespace tenon::planner::trino
