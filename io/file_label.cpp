#include "io/file_label.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <array>

namespace tenon {
namespace {

constexpr const char* kAttribute = "user.tenon";
constexpr int kVersion = 1;

// A copy that keeps the attribute has another inode, but the same size and time.
std::string prefix_for(int descriptor) {
  struct stat status {};
  fstat(descriptor, &status);
  return fmt::format("{} {} {}.{} ", kVersion, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

}  // namespace

void set_label(int descriptor, std::string_view label) {
  const std::string value = prefix_for(descriptor).append(label);
  fsetxattr(descriptor, kAttribute, value.data(), value.size(), 0);
}

std::string label_of(int descriptor) {
  std::array<char, 4096> buffer{};
  const ssize_t size = fgetxattr(descriptor, kAttribute, buffer.data(), buffer.size());
  if (size <= 0) return {};
  const std::string_view value(buffer.data(), size);
  const std::string prefix = prefix_for(descriptor);
  return std::string(value.starts_with(prefix) ? value.substr(prefix.size()) : "");
}

}  // namespace tenon
