// Compares the answers of two databases, which may spell one value in two ways.
#pragma once

#include "tools/suite/connection.h"

namespace tenon::tools {

// Whether ORDER BY stands outside all parentheses, quotes and comments.
[[nodiscard]] bool has_outer_order(std::string_view sql);

// How the answers differ; empty if they agree. Two refusals agree, whatever their words.
[[nodiscard]] std::string compare_answers(Answer ours, Answer theirs, bool ordered);

}  // namespace tenon::tools
