#include "catalog/user_mappings.h"

#include "connectors/remote/sql_wrapper.h"
#include "core/names.h"

namespace tenon::catalog {
namespace {

constexpr std::array<std::string_view, 9> kLoginOptions{"user",           "password",          "password_env",
                                                        "token",          "token_env",         "access_key_env",
                                                        "secret_key_env", "session_token_env", "profile"};

Server with_login(Server server, const connectors::Options& mapping) {
  // An ODBC driver takes the first of two values, so the mapping would be passed over.
  std::string connection = ";" + ascii_lower(connectors::find_option(server.options, "connection").value_or(""));
  std::erase(connection, ' ');
  for (const char* key : {";uid=", ";user=", ";username=", ";pwd=", ";password="}) {
    if (connection.find(key) == std::string::npos) continue;
    throw Error(SqlState::kInvalidParameterValue, "the connection of server \"{}\" has a login of its own", server.name)
        .hint("Move that to the options user and password, which a user mapping can replace.");
  }
  for (const std::string_view name : kLoginOptions) server.options.erase(std::string(name));
  // A cluster would read the server with its own login.
  server.options.erase(std::string(connectors::remote::kTrinoCatalogOption));
  server.options.erase(std::string(connectors::remote::kTrinoServerOption));
  server.options.insert(mapping.begin(), mapping.end());
  return server;
}

}  // namespace

void check_mapping(const Server& server, const connectors::Options& mapping) {
  if (server.name == kFilesServer) throw not_supported("a user mapping for the server files");
  connectors::check_option_names(mapping, {kLoginOptions.begin(), kLoginOptions.end()}, "a user mapping");
  connectors::find_wrapper(server.wrapper).check_server_options(with_login(server, mapping).options);
}

bool has_mappings(const Access& access, const std::string& server) {
  const auto first = access.user_mappings.lower_bound({server, ""});
  return first != access.user_mappings.end() && first->first.first == server;
}

Server with_mapped_login(const Server& server, const Access& access, const std::string& role) {
  if (!has_mappings(access, server.name)) return server;
  for (const std::string& mapped : {role, std::string(kEveryone)}) {
    if (const auto found = access.user_mappings.find({server.name, mapped}); found != access.user_mappings.end())
      return with_login(server, found->second);
  }
  if (role.empty() || access.role(role).is_administrator) return server;
  throw Error(SqlState::kUndefinedObject, "user mapping not found for \"{}\"", role)
      .hint("An administrator can add one with CREATE USER MAPPING.");
}

}  // namespace tenon::catalog
