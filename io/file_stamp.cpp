#include "io/file_stamp.h"

#include <sys/stat.h>

namespace tenon {
namespace {

FileStamp stamp_from(const struct stat& status) {
  return {status.st_ino, static_cast<uint64_t>(status.st_size),
          std::chrono::seconds(status.st_ctim.tv_sec) + std::chrono::nanoseconds(status.st_ctim.tv_nsec)};
}

}  // namespace

FileStamp FileStamp::of(const std::filesystem::path& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? stamp_from(status) : FileStamp{};
}

FileStamp FileStamp::of(int descriptor) {
  struct stat status {};
  return fstat(descriptor, &status) == 0 ? stamp_from(status) : FileStamp{};
}

bool FileStamp::is_too_fresh() const {
  return std::chrono::abs(std::chrono::system_clock::now().time_since_epoch() - changed) < kLongestTick;
}

}  // namespace tenon
