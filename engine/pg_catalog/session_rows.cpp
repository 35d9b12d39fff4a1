// The rows that tell of settings, sessions and the program itself.
#include "engine/activity_views.h"
#include "engine/cursor.h"
#include "engine/pg_catalog/rows.h"
#include "engine/session_settings.h"

namespace tenon::engine::pg_rows {

CellRows settings(Objects& objects) {
  const SessionState& session = objects.names().session();
  const Settings defaults;
  CellRows rows;
  for (const SettingInfo& info : Settings::all()) {
    if (is_directory_setting(info) && !objects.names().rights().is_administrator()) continue;
    const std::string value = session.settings.get(info.name);
    const std::string reset = session.reset_settings.get(info.name);
    const std::string_view source =
        value != reset ? "session" : (value != defaults.get(info.name) ? "command line" : "default");
    rows.push_back({info.name, value, info.meaning, is_directory_setting(info) ? "superuser" : "user",
                    value == "on" || value == "off" ? "bool" : "string", source, defaults.get(info.name), reset});
  }
  return rows;
}

CellRows activity(Objects& objects) {
  const Activity& all = objects.names().session().database->activity();
  const Activity::Permit permit = permit_of(objects.names());
  std::map<int32_t, QueryRecord> newest;
  for (const QueryRecord& query : all.running_queries()) newest[query.session] = query;
  CellRows rows;
  for (const auto& [login, application, connected] : all.sessions()) {
    if (!permit(login.role_id)) continue;
    const bool is_active = newest.contains(login.session_id);
    const QueryRecord& query = newest[login.session_id];
    rows.push_back({login.session_id, login.user, application,
                    login.address.empty() ? Cell(nullptr) : Cell(login.address), connected,
                    is_active ? Cell(query.started) : Cell(nullptr), is_active ? "active" : "idle", query.text,
                    "client backend"});
  }
  return rows;
}

CellRows cursors(Objects& objects) {
  CellRows rows;
  for (const auto& [name, cursor] : objects.names().session().cursors)
    rows.push_back({name, cursor->text(), cursor->is_held(), cursor->scrolls(), cursor->created()});
  return rows;
}

CellRows access_methods(Objects& /*objects*/) { return {{kHeapOid, "heap", 't'}, {kBtreeOid, "btree", 'i'}}; }

CellRows keywords(Objects& /*objects*/) {
  CellRows rows;
  for (const sql::Keyword& keyword : sql::keywords()) rows.push_back({keyword.word, keyword.category});
  return rows;
}

CellRows one_row(Objects& /*objects*/) { return CellRows(1); }

}  // namespace tenon::engine::pg_rows
