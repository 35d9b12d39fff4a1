// The values of one page, in any encoding but a dictionary's indexes.
#pragma once

#include <functional>

#include "formats/parquet/schema.h"

namespace tenon::connectors::parquet {

// Passes over the next `count` values, and gives them in the leaf's stored type: all, or those at `picks`.
using Decoder = std::function<Vector(size_t count, std::optional<Rows> picks)>;

// Texts point into `bytes`, and keep `page` alive.
[[nodiscard]] Decoder make_decoder(const Field& leaf, Encoding encoding, std::string_view bytes,
                                   const std::shared_ptr<const void>& page);

}  // namespace tenon::connectors::parquet
