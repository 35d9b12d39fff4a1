// The values of one page, in any encoding but a dictionary's indexes.
#pragma once

#include <functional>

#include "formats/parquet/schema.h"

namespace tenon::connectors::parquet {

// Gives the next values, of the leaf's stored type.
using Decoder = std::function<Vector(size_t count)>;

// Texts point into `bytes`, and keep `page` alive.
[[nodiscard]] Decoder make_decoder(const Field& leaf, Encoding encoding, std::string_view bytes,
                                   const std::shared_ptr<const void>& page);

}  // namespace tenon::connectors::parquet
