#pragma once

#include "connectors/files/writer.h"
#include "connectors/json/framing.h"

namespace tenon::connectors::json {

// Writes an object for each row, on a line of its own.
[[nodiscard]] std::unique_ptr<Writer> make_writer(const WriterSetup& setup, Framing framing);

}  // namespace tenon::connectors::json
