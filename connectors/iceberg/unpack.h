// Unpacks metadata, whose size is not stated beforehand.
#pragma once

#include <string>

namespace tenon::connectors::iceberg {

// `codec` is Avro's name for it, or gzip. Throws 0A000 for another, and 54000 for a result over 256 MB.
[[nodiscard]] std::string unpack(std::string_view codec, std::string_view packed);

}  // namespace tenon::connectors::iceberg
