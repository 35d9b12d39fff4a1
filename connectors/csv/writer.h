#pragma once

#include "connectors/files/writer.h"

namespace tenon::connectors::csv {

// Writes as PostgreSQL's COPY … CSV HEADER does.
[[nodiscard]] std::unique_ptr<Writer> make_writer(const WriterSetup& setup);

}  // namespace tenon::connectors::csv
