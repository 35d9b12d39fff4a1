// Enums. A value is the number of its label, which stays the same when labels are added or renamed.
#pragma once

#include "types/operations.h"

namespace tenon {

// `labels` are in their order. Throws 42602 for one that is too long, and 42710 for one that is repeated.
// Until the catalog gives it an OID of its own, clients take it for text.
[[nodiscard]] Type make_enum_type(const std::string& name, std::vector<std::string> labels);
// `type` with one more label, before the one that has the place `rank` now.
[[nodiscard]] Type with_enum_label(const Type& type, std::string label, size_t rank);
[[nodiscard]] Type with_enum_label_renamed(const Type& type, uint32_t number, std::string label);
[[nodiscard]] std::optional<uint32_t> find_enum_label(const Type& type, std::string_view label);
// The numbers of the labels, in their order.
[[nodiscard]] std::vector<uint32_t> ordered_enum_labels(const Type& type);

}  // namespace tenon
