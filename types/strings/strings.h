#pragma once

#include "types/operations.h"

namespace tenon {

// `text` as varchar(n) or char(n) holds it: a start of it, and the number of blanks to add. Throws 22001 if that would
// lose more than blanks, unless it `may_cut`.
[[nodiscard]] std::pair<std::string_view, size_t> fit_to_length(std::string_view text, const Type& type, bool may_cut);

}  // namespace tenon
