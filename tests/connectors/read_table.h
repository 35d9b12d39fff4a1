#pragma once

#include <functional>

#include "source/table.h"

namespace tenon::test {

using Lines = std::vector<std::string>;

// Each row as "a|b|<null>", in the order of the morsels. No columns in `request` means all of them.
Lines read_rows(const connectors::Table& table, connectors::ScanRequest request = {});
// "name type, name type"
std::string describe_columns(const connectors::Table& table);
// "SQLSTATE message hint", or empty if nothing is thrown.
std::string error_of(const std::function<void()>& work);

}  // namespace tenon::test
