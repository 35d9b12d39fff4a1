#pragma once

#include "tools/suite/connection.h"
#include "tools/suite/text_file.h"

namespace tenon::tools {

// What `psql --quiet` prints for the answer to `sql`: notices, then the error or the aligned table.
[[nodiscard]] Lines psql_output(const Answer& answer, std::string_view sql);

}  // namespace tenon::tools
