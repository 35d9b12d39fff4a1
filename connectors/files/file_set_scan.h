// Several files as one scan. It opens them in turn, and fetches the bytes of remote ones ahead of the workers.
#pragma once

#include "io/input_file.h"
#include "source/table.h"

namespace tenon::connectors::files {

// The functions are called from any thread.
struct FileSet {
  size_t size = 0;
  // Nothing for a file that the filters rule out. It reads nothing.
  std::function<std::optional<FileName>(size_t file)> name;
  // The file's rows in the request's columns; null if none can pass. The Scan answers has_morsel and fetch.
  std::function<std::unique_ptr<Scan>(size_t file)> open;
};

[[nodiscard]] std::unique_ptr<Scan> scan_in_turn(FileSet files, size_t max_readers);

// The scan itself, unless it is of one remote file.
[[nodiscard]] std::unique_ptr<Scan> with_read_ahead(std::unique_ptr<Scan> scan);

}  // namespace tenon::connectors::files
