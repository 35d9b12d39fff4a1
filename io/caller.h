#pragma once

#include <filesystem>
#include <memory>

#include "core/cancellation.h"

namespace tenon {

// What a statement lends the sources that it opens.
struct Caller {
  std::shared_ptr<const Cancellation> cancellation = std::make_shared<Cancellation>();
  // For unpacked and converted copies of files. Empty means $TMPDIR.
  std::filesystem::path scratch_directory;
  std::optional<size_t> max_scratch_bytes;
  bool takes_guessed_columns = false;  // and will see to it that they are checked
  bool wants_sampled_types = false;    // whatever other statements have found since
};

}  // namespace tenon
