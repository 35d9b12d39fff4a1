// What logins share, by whichever protocol they come: who checks the password, and what the log says.
#pragma once

#include "engine/database.h"
#include "service/directory.h"
#include "service/login_throttle.h"

namespace tenon::service {

// Whom a service lets in.
struct Door {
  // The socket admits only its owner, so nobody is asked for a password and the session owns the process.
  bool is_private = true;
  std::optional<wire::TlsIdentity> tls;
  std::shared_ptr<LoginThrottle> throttle = std::make_shared<LoginThrottle>();
  std::optional<Directory> directory;

  // Otherwise it takes only its own account, as an administrator.
  [[nodiscard]] bool asks_for_passwords(const catalog::Access& access) const { return directory || access.has_users(); }
  // A role with a password in the catalog never goes by the directory, so it can log in while that is down.
  [[nodiscard]] bool asks_directory(const catalog::Access& access, const std::string& user) const;
};

// For a password that came as it is. Gives the login its role, or throws 28P01, or 08006 if the directory fails.
void check_password(const Door& door, const Peer& peer, engine::Database& database, const catalog::Access& access,
                    std::string_view password, engine::Login& login);

void log_login(const engine::Database& database, const engine::Login& login, std::string_view protocol);
// It names the user only if that is a role, since people do type their password there.
void log_refusal(engine::Database& database, const Peer& peer, const std::string& user, const Error& error) noexcept;

}  // namespace tenon::service
