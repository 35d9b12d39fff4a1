// A pipe can be read only once, and Parquet and workbooks are not read in order. These make a copy that can.
#pragma once

#include "io/caller.h"
#include "io/input_file.h"

namespace tenon {

// Says that standard input is data: it holds no script, and belongs to no client.
void offer_standard_input();
[[nodiscard]] bool names_standard_input(std::string_view path);
// Of a pipe or a device. Standard input is read once, and then serves every statement.
[[nodiscard]] FileName copy_of_stream(const FileName& name, const Caller& caller);

// Of a file that is packed, by its extension.
[[nodiscard]] FileName unpacked(const FileName& name, const Caller& caller);

}  // namespace tenon
