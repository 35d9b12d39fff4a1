#pragma once

#include "formats/writer.h"

namespace tenon::connectors::csv {

// Writes as PostgreSQL's COPY … CSV HEADER does.
[[nodiscard]] std::unique_ptr<Writer> make_writer(const WriterSetup& setup);
[[nodiscard]] std::unique_ptr<Writer> make_tabbed_writer(const WriterSetup& setup);

}  // namespace tenon::connectors::csv
