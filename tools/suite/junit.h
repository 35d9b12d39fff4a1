#pragma once

#include "tools/suite/file_run.h"

namespace tenon::tools {

struct FileReport {
  std::string name;
  std::vector<Outcome> outcomes;
  size_t failures = 0;
  double seconds = 0;
};

// A test suite for each file, and a test case for each of its outcomes.
void write_junit(const std::filesystem::path& path, const std::vector<FileReport>& files);

}  // namespace tenon::tools
