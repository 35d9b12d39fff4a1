// Lists of texts as one text, for the few things that are stored beside rows.
#pragma once

#include <string>
#include <vector>

namespace tenon::cache {

// Each field is its length in decimal, a colon, and its bytes. So two records that are joined are one.
[[nodiscard]] std::string make_record(const std::vector<std::string>& fields);
// The fields up to the end, or up to anything that is not one.
[[nodiscard]] std::vector<std::string> read_record(std::string_view record);

}  // namespace tenon::cache
