#include "connectors/mysql/tls_gate.h"

#include <mariadb/errmsg.h>
#include <mariadb/mysql/plugin_auth.h>

namespace tenon::connectors::mysql {
namespace {

constexpr const char* kGateName = "tenon_tls_gate";

// The library's own declaration lies in a header that includes one which is not installed.
struct LoginPlugin {
  static constexpr int kType = 2;
  static constexpr unsigned kInterfaceVersion = 0x0100;

  st_mysql_client_plugin header;
  int (*log_in)(MYSQL_PLUGIN_VIO* channel, MYSQL* handle);
};

// The first packet starts TLS. The server does not know this plugin, so it then names the account's own.
int pass_gate(MYSQL_PLUGIN_VIO* channel, MYSQL* handle) {
  if ((handle->server_capabilities & CLIENT_SSL) == 0) return CR_ERROR;
  MARIADB(mysql_options)(handle, MARIADB_OPT_RESTRICTED_AUTH, nullptr);
  return channel->write_packet(channel, nullptr, 0) == 0 ? CR_OK : CR_ERROR;
}

}  // namespace

void require_tls_before_login(MYSQL* handle) {
  static LoginPlugin gate{{LoginPlugin::kType, LoginPlugin::kInterfaceVersion, kGateName}, pass_gate};
  // If this fails, the restriction below lets no login through.
  [[maybe_unused]] static const auto* const kRegistered = MARIADB(mysql_client_register_plugin)(handle, &gate.header);
  for (const mysql_option option : {MYSQL_DEFAULT_AUTH, MARIADB_OPT_RESTRICTED_AUTH})
    TENON_CHECK(MARIADB(mysql_options)(handle, option, kGateName) == 0);
}

// The gate names no error of the library's own, whose message could need arguments.
bool was_refused_for_tls(MYSQL* handle) {
  return MARIADB(mysql_errno)(handle) == CR_UNKNOWN_ERROR && handle->server_capabilities != 0 &&
         (handle->server_capabilities & CLIENT_SSL) == 0;
}

}  // namespace tenon::connectors::mysql
