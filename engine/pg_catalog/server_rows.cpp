// The rows that tell of servers, their tables and the logins to them.
#include "engine/pg_catalog/rows.h"
#include "io/http/url.h"

namespace tenon::engine::pg_rows {
namespace {

// Only options that are known to hold no secret are shown.
Cell option_list(const connectors::Options& options) {
  std::vector<std::string> items;
  for (const auto& [name, value] : options) {
    const bool may_be_secret = name == "connection" || name == "url" || name == "token" ||
                               (name == "path" && value.find('=', value.find('?')) != std::string::npos) ||
                               http::holds_secret_url(value) ||
                               (name.find("password") != std::string::npos && name != "password_env");
    items.push_back(fmt::format("{}={}", name, may_be_secret ? "***" : value));
  }
  return text_array(items);
}

CellRows mapping_rows(const Objects& objects, bool has_names) {
  CellRows rows;
  OidTable oids;
  const OidTable servers = server_oids(objects);
  for (const auto& [key, options] : objects.contents().access.user_mappings) {
    const auto& [server, role] = key;
    if (servers.oid_of(server) == 0) continue;
    const Oid oid = oids.add(server + '\0' + role);
    const Oid user = objects.roles().oid_of(role);
    rows.push_back(has_names ? std::vector<Cell>{oid, servers.oid_of(server), server, user, role, option_list(options)}
                             : std::vector<Cell>{oid, user, servers.oid_of(server), option_list(options)});
  }
  return rows;
}

}  // namespace

OidTable server_oids(const Objects& objects) {
  OidTable oids;
  if (!objects.rights().is_administrator()) return oids;
  for (const auto& entry : objects.contents().servers) oids.add(entry.first);
  return oids;
}

OidTable wrapper_oids(const Objects& objects) {
  OidTable oids;
  const OidTable servers = server_oids(objects);
  for (const auto& entry : servers.entries()) oids.add(objects.contents().servers.at(entry.first).wrapper);
  return oids;
}

CellRows wrappers(Objects& objects) {
  CellRows rows;
  for (const OidTable oids = wrapper_oids(objects); const auto& [name, oid] : oids.entries())
    rows.push_back({oid, name});
  return rows;
}

CellRows servers(Objects& objects) {
  CellRows rows;
  const OidTable wrappers = wrapper_oids(objects);
  for (const OidTable oids = server_oids(objects); const auto& [name, oid] : oids.entries()) {
    const catalog::Server& server = objects.contents().servers.at(name);
    rows.push_back({oid, name, wrappers.oid_of(server.wrapper), option_list(server.options)});
  }
  return rows;
}

CellRows foreign_tables(Objects& objects) {
  CellRows rows;
  const OidTable servers = server_oids(objects);
  for (const Oid oid : objects.listing().relations) {
    const catalog::ForeignTable* table = objects.classes().at(oid).relation->foreign();
    if (const Oid server = table != nullptr ? servers.oid_of(table->server) : 0)
      rows.push_back({oid, server, option_list(table->options)});
  }
  return rows;
}

CellRows user_mappings(Objects& objects) { return mapping_rows(objects, false); }

CellRows named_user_mappings(Objects& objects) { return mapping_rows(objects, true); }

}  // namespace tenon::engine::pg_rows
