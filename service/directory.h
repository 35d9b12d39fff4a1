// Asks an LDAP directory whether a password is right, and which groups its user is in.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

namespace tenon::service {

struct DirectoryOptions {
  std::string url;                                          // empty for no directory
  std::string user_dn;                                      // with {user} in the place of the name
  std::vector<std::pair<std::string, std::string>> groups;  // each a role, and the DN of the group that has it
  std::string authorities_file;                             // empty for the system's
};

// Thread-safe.
class Directory {
 public:
  // Loads OpenLDAP's library, and throws 22023 for a bad option. It does not connect.
  explicit Directory(DirectoryOptions options);

  // The roles that the user's groups have. Nothing for a wrong or empty password, or for a name that could change the
  // meaning of a DN. Throws 08006 where the directory gives no verdict.
  [[nodiscard]] std::optional<std::set<std::string>> roles_of(const std::string& user, std::string_view password) const;

 private:
  DirectoryOptions options_;
  bool starts_tls_ = false;
};

}  // namespace tenon::service
