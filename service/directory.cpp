#include "service/directory.h"

#include <ldap.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "core/error.h"
#include "core/names.h"
#include "core/parse.h"
#include "core/shared_library.h"
#include "wire/endpoint.h"

#define TENON_LDAP(name) TENON_LOADED(kLdapLibrary, ldap_##name)

namespace tenon::service {
namespace {

constexpr const char* kLdapLibrary = LDAP_VENDOR_VERSION_MINOR == 5 ? "libldap-2.5.so.0" : "libldap.so.2";
constexpr std::string_view kUserMark = "{user}";

// Nothing in it is special in a DN, and a directory would not take it for another name but by its letter case.
bool is_plain_name(std::string_view name) {
  constexpr size_t kLongestName = 256;
  const auto is_plain = [](char c) {
    return is_letter(c) || is_digit(c) || std::string_view("._-@ ").find(c) != std::string_view::npos;
  };
  return !name.empty() && name.size() <= kLongestName && std::ranges::all_of(name, is_plain) &&
         trim_blanks(name) == name && name.find("  ") == std::string_view::npos;
}

berval as_value(std::string_view text) { return {text.size(), const_cast<char*>(text.data())}; }

class DirectoryLink {
 public:
  DirectoryLink(const DirectoryOptions& options, bool starts_tls) {
    constexpr int kVersion = LDAP_VERSION3;
    constexpr int kDemand = LDAP_OPT_X_TLS_DEMAND;
    constexpr int kAsClient = 0;
    constexpr timeval kPatience{5, 0};
    LDAP* made = nullptr;
    require(TENON_LDAP(initialize)(&made, options.url.c_str()));
    link_.reset(made);
    set(LDAP_OPT_PROTOCOL_VERSION, &kVersion);
    set(LDAP_OPT_REFERRALS, LDAP_OPT_OFF);
    set(LDAP_OPT_RESTART, &kVersion);  // any pointer turns it on, and LDAP_OPT_ON would need the library linked
    set(LDAP_OPT_NETWORK_TIMEOUT, &kPatience);
    set(LDAP_OPT_TIMEOUT, &kPatience);
    if (!starts_tls && !ascii_lower(options.url).starts_with("ldaps:")) return;
    // A new context takes none of the system's settings by itself.
    char* system_file = nullptr;
    TENON_LDAP(get_option)(nullptr, LDAP_OPT_X_TLS_CACERTFILE, &system_file);
    const std::string system = system_file != nullptr ? system_file : "/etc/ssl/certs/ca-certificates.crt";
    TENON_LDAP(memfree)(system_file);
    set(LDAP_OPT_X_TLS_CACERTFILE, (options.authorities_file.empty() ? system : options.authorities_file).c_str());
    set(LDAP_OPT_X_TLS_REQUIRE_CERT, &kDemand);
    set(LDAP_OPT_X_TLS_NEWCTX, &kAsClient);
    if (starts_tls) require(TENON_LDAP(start_tls_s)(link_.get(), nullptr, nullptr));
  }

  [[nodiscard]] bool bind(const std::string& dn, std::string_view password) const {
    berval secret = as_value(password);
    const int status =
        TENON_LDAP(sasl_bind_s)(link_.get(), dn.c_str(), LDAP_SASL_SIMPLE, &secret, nullptr, nullptr, nullptr);
    if (status == LDAP_INVALID_CREDENTIALS || status == LDAP_INAPPROPRIATE_AUTH || status == LDAP_NO_SUCH_OBJECT)
      return false;
    require(status);
    return true;
  }

  [[nodiscard]] bool has_value(const std::string& dn, const char* attribute, const std::string& text) const {
    berval value = as_value(text);
    const int status = TENON_LDAP(compare_ext_s)(link_.get(), dn.c_str(), attribute, &value, nullptr, nullptr);
    constexpr std::array kDenials{LDAP_COMPARE_FALSE,  LDAP_NO_SUCH_ATTRIBUTE,   LDAP_UNDEFINED_TYPE,
                                  LDAP_NO_SUCH_OBJECT, LDAP_INSUFFICIENT_ACCESS, LDAP_INVALID_SYNTAX};
    if (status != LDAP_COMPARE_TRUE && std::ranges::count(kDenials, status) == 0) require(status);
    return status == LDAP_COMPARE_TRUE;
  }

 private:
  struct Unbind {
    void operator()(LDAP* link) const { TENON_LDAP(unbind_ext_s)(link, nullptr, nullptr); }
  };

  static void require(int status) {
    if (status != LDAP_SUCCESS)
      throw Error(SqlState::kConnectionFailure, "the LDAP directory has failed: {}", TENON_LDAP(err2string)(status));
  }

  void set(int option, const void* value) const { require(TENON_LDAP(set_option)(link_.get(), option, value)); }

  std::unique_ptr<LDAP, Unbind> link_;
};

}  // namespace

Directory::Directory(DirectoryOptions options) : options_(std::move(options)) {
  LDAPURLDesc* parsed = nullptr;
  const bool is_url = options_.url.find_first_of(" ,") == std::string::npos &&
                      TENON_LDAP(url_parse)(options_.url.c_str(), &parsed) == LDAP_URL_SUCCESS;
  const std::unique_ptr<LDAPURLDesc, void (*)(LDAPURLDesc*)> url(parsed, TENON_LDAP(free_urldesc));
  const std::string scheme = is_url ? ascii_lower(url->lud_scheme) : "";
  if ((scheme != "ldap" && scheme != "ldaps") || url->lud_host == nullptr ||
      (url->lud_dn != nullptr && *url->lud_dn != '\0'))
    throw Error(SqlState::kInvalidParameterValue, "--ldap-url must be ldap://HOST[:PORT] or ldaps://HOST[:PORT]");
  // No password crosses a network as it is.
  starts_tls_ = scheme == "ldap" && (!wire::names_loopback(url->lud_host) || !options_.authorities_file.empty());
  if (options_.user_dn.find(kUserMark) == std::string::npos) {
    throw Error(SqlState::kInvalidParameterValue, "--ldap-user-dn must have {} in the place of the user's name",
                kUserMark)
        .hint("Write it as uid={},ou=people,dc=example,dc=com.", kUserMark);
  }
  if (!options_.authorities_file.empty() && !std::filesystem::is_regular_file(options_.authorities_file))
    throw Error(SqlState::kUndefinedFile, "the file \"{}\" of --ldap-ca does not exist", options_.authorities_file);
  // The library sets itself up at its first use, which two threads must not make at once.
  int version = 0;
  TENON_LDAP(get_option)(nullptr, LDAP_OPT_PROTOCOL_VERSION, &version);
}

std::optional<std::set<std::string>> Directory::roles_of(const std::string& user, std::string_view password) const {
  // A directory may take an empty password for a login as nobody, which succeeds.
  if (password.empty() || password.find('\0') != std::string_view::npos || !is_plain_name(user)) return std::nullopt;
  std::string dn = options_.user_dn;
  for (size_t at = 0; (at = dn.find(kUserMark)) != std::string::npos;) dn.replace(at, kUserMark.size(), user);
  const DirectoryLink link(options_, starts_tls_);
  if (!link.bind(dn, password)) return std::nullopt;
  std::set<std::string> roles;
  for (const auto& [role, group] : options_.groups) {
    if (link.has_value(group, "member", dn) || link.has_value(group, "uniqueMember", dn) ||
        link.has_value(group, "memberUid", user))
      roles.insert(role);
  }
  return roles;
}

}  // namespace tenon::service
