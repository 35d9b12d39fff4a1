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
void add_text_formatting(Registry& registry);
void add_encodings(Registry& registry);
void add_regexes(Registry& registry);
void add_powers(Registry& registry);
void add_trigonometry(Registry& registry);
void add_divisions(Registry& registry);
void add_bits(Registry& registry);
void add_random(Registry& registry);
void add_zoned_times(Registry& registry);
void add_collated_cases(Registry& registry);
void add_dirty_data(Registry& registry);
void add_time_printing(Registry& registry);
void add_time_from_text(Registry& registry);
void add_number_printing(Registry& registry);
void add_number_reading(Registry& registry);
void add_bytes(Registry& registry);
void add_digests(Registry& registry);
void add_unicode(Registry& registry);
void add_information(Registry& registry);
void add_arrays(Registry& registry);
void add_array_searches(Registry& registry);
void add_row_images(Registry& registry);
void add_enum_functions(Registry& registry);
void add_array_sets(Registry& registry);
void add_array_agg(Registry& registry);
void add_folds(Registry& registry);
void add_string_agg(Registry& registry);
void add_variance(Registry& registry);
void add_regression(Registry& registry);
void add_ordered_sets(Registry& registry);
void add_json_access(Registry& registry);
void add_json_making(Registry& registry);
void add_json_records(Registry& registry);
void add_jsonb_searches(Registry& registry);
void add_jsonb_changes(Registry& registry);
void add_json_paths(Registry& registry);
void add_json_aggregates(Registry& registry);
void add_networks(Registry& registry);
void add_money(Registry& registry);

}  // namespace tenon::expression
