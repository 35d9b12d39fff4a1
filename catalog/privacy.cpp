#include "catalog/privacy.h"

#include <sys/stat.h>

#include <algorithm>

#include "io/protected_file.h"

namespace tenon::catalog {
namespace {

bool has_secret_option(const Server& server) {
  return std::ranges::any_of(server.options, [](const auto& option) {
    const auto& [name, value] = option;
    return name == "connection" || name == "token" || (name == "url" && value.find('@') != std::string::npos) ||
           (name.find("password") != std::string::npos && !name.ends_with("_env"));
  });
}

bool keep_to_owner(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) != 0 || (status.st_mode & (S_IRWXG | S_IRWXO)) == 0 ||
         chmod(path.c_str(), status.st_mode & S_IRWXU) == 0;
}

}  // namespace

bool holds_secrets(const Contents& contents) { return adds_secrets({}, contents); }

bool adds_secrets(const Contents& before, const Contents& after) {
  if (!after.access.roles.empty() && after.access.roles != before.access.roles) return true;
  if (!after.access.user_mappings.empty() && after.access.user_mappings != before.access.user_mappings) return true;
  return std::ranges::any_of(after.servers, [&](const auto& entry) {
    const auto old = before.servers.find(entry.first);
    return has_secret_option(entry.second) && (old == before.servers.end() || old->second != entry.second);
  });
}

bool make_private(const std::filesystem::path& file) {
  std::error_code ignored;
  const std::string path = canonical(file, ignored);
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return true;
  if ((status.st_mode & (S_IWGRP | S_IRWXO)) == S_IWGRP) return true;
  for (const char* ending : kSideFileEndings) {
    // A link there could lead to any file.
    if (!std::filesystem::is_symlink(path + ending, ignored)) keep_to_owner(path + ending);
  }
  return keep_to_owner(path);
}

}  // namespace tenon::catalog
