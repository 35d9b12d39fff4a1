#pragma once

#include "types/type.h"

namespace tenon {

// A declared type with the fields of `row`. Until the catalog gives it an OID of its own, clients take it for a record.
[[nodiscard]] Type make_composite_type(const std::string& name, const Type& row);

}  // namespace tenon
