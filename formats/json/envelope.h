#pragma once

#include "formats/opening.h"
#include "formats/text/layout.h"

namespace tenon::connectors::json {

// The array of records within a file that is one object, as an API answers.
struct Envelope {
  std::string path;    // its keys, parted by dots
  uint64_t begin = 0;  // after its opening bracket
  uint64_t end = 0;    // after its closing one
  bool is_empty = false;
  bool has_features = false;  // of GeoJSON
};

// The one that the option `records` names, or else the only one. Nothing if the file's objects are its records.
// `layout` starts at the first brace. Throws 22P04 if there are several.
[[nodiscard]] std::optional<Envelope> find_envelope(const File& file, const text::Layout& layout,
                                                    const Opening& opening);

}  // namespace tenon::connectors::json
