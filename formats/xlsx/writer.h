#pragma once

#include "formats/writer.h"

namespace tenon::connectors::xlsx {

// One sheet. Text is never a formula, and what a cell cannot hold exactly is written as text.
[[nodiscard]] std::unique_ptr<Writer> make_writer(const WriterSetup& setup);

}  // namespace tenon::connectors::xlsx
