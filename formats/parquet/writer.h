#pragma once

#include "formats/writer.h"

namespace tenon::connectors::parquet {

// Pages of version 1, with checksums, dictionaries for texts that repeat, and each row group's bounds.
[[nodiscard]] std::unique_ptr<Writer> make_writer(const WriterSetup& setup);

}  // namespace tenon::connectors::parquet
