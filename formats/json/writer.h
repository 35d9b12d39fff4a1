#pragma once

#include "formats/writer.h"

namespace tenon::connectors::json {

// These write an object for each row, on a line of its own.
[[nodiscard]] std::unique_ptr<Writer> make_array_writer(const WriterSetup& setup);
[[nodiscard]] std::unique_ptr<Writer> make_lines_writer(const WriterSetup& setup);

}  // namespace tenon::connectors::json
