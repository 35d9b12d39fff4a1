#pragma once

#include "io/file_system.h"

namespace tenon {

// A zip file as a folder. Throws 54000 if it holds too much for its size.
[[nodiscard]] std::shared_ptr<const FileSystem> open_zip_files(const FileName& archive);

}  // namespace tenon
