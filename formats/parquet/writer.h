#pragma once

#include "formats/writer.h"

namespace tenon::connectors::parquet {

// Plain pages of version 1, with checksums, and each row group's bounds.
[[nodiscard]] std::unique_ptr<Writer> make_writer(const WriterSetup& setup);

}  // namespace tenon::connectors::parquet
