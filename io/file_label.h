// A short text that the file system keeps beside a file's bytes, as an extended attribute. Other programs do not see
// it.
#pragma once

#include <string>

namespace tenon {

// Call it after the last write. A file system without such attributes drops the label.
void set_label(int descriptor, std::string_view label);
// Empty if the file has none, or has been written since.
[[nodiscard]] std::string label_of(int descriptor);

}  // namespace tenon
