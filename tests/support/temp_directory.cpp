#include "tests/support/temp_directory.h"

#include <cstdlib>
#include <fstream>

#include "core/error.h"

namespace tenon::test {

TempDirectory::TempDirectory() {
  std::string pattern = std::filesystem::temp_directory_path() / "tenon-test-XXXXXX";
  TENON_CHECK(mkdtemp(pattern.data()) != nullptr);
  path_ = pattern;
}

TempDirectory::~TempDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path TempDirectory::write_file(const std::filesystem::path& name, std::string_view content) const {
  std::filesystem::path file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << content;
  return file;
}

}  // namespace tenon::test
