// Readers take a plain file that can be read at any offset, and text in UTF-8. These make a copy of any other.
#pragma once

#include "connectors/caller.h"
#include "connectors/files/input_file.h"

namespace tenon::connectors::files {

// Says that standard input is data: it holds no script, and belongs to no client.
void offer_standard_input();
[[nodiscard]] bool names_standard_input(std::string_view path);
// Of a pipe or a device. Standard input is read once, and then serves every statement.
[[nodiscard]] FileName copy_of_stream(const FileName& name, const Caller& caller);

// By the extension.
[[nodiscard]] FileName unpacked(const FileName& name, const Caller& caller);
// A mark of UTF-16 outranks `encoding`.
[[nodiscard]] FileName in_utf8(const FileName& name, std::optional<std::string> encoding, const Caller& caller);

}  // namespace tenon::connectors::files
