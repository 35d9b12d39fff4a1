// Each family of functions lies in one file, and has one line in Registry's constructor.
#pragma once

#include "expression/registry.h"

namespace tenon::expression {

void add_arithmetic(Registry& registry);
void add_comparisons(Registry& registry);
void add_like(Registry& registry);
void add_rounding(Registry& registry);
void add_concatenation(Registry& registry);
void add_basic_aggregates(Registry& registry);
void add_time_arithmetic(Registry& registry);
void add_time_fields(Registry& registry);
void add_time_truncation(Registry& registry);
void add_time_construction(Registry& registry);
void add_substrings(Registry& registry);
void add_text_changes(Registry& registry);

}  // namespace tenon::expression
