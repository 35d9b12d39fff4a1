#pragma once

#include "engine/name_lookup.h"

namespace tenon::engine {

inline constexpr std::string_view kInformationSchema = "information_schema";

[[nodiscard]] sql::FoundRelation read_information_schema(NameLookup& names, std::string_view view);

}  // namespace tenon::engine
