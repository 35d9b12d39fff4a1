// Which bytes of a file are its text.
#pragma once

#include "formats/opening.h"
#include "formats/text/layout.h"

namespace tenon::connectors::text {

// With its packing and its encoding. A mark of UTF-16 outranks the option.
[[nodiscard]] FileName as_text(const Opening& opening);
// A layout of all the text: past a byte-order mark, and within the ``` lines around what was copied from a page.
[[nodiscard]] Layout whole_text(const FileName& name, const File& file);
// Moves the start past the lines to skip, or else past comments. The last comment stays, as it may be the header.
void pass_preamble(const File& file, const TextOptions& options, Layout& layout);

}  // namespace tenon::connectors::text
