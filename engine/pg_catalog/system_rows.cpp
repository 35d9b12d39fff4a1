// The rows that tell of types, roles, settings and sessions.
#include "engine/activity_views.h"
#include "engine/pg_catalog/rows.h"
#include "engine/session_settings.h"
#include "types/enums/enum.h"
#include "vector/nested.h"
#include "wire/type_oid.h"

namespace tenon::engine::pg_rows {
namespace {

// `suffix` is "in" or "recv". PostgreSQL names the functions of some types with an underscore.
std::string input_function_name(std::string_view type, std::string_view suffix) {
  constexpr std::string_view kWithUnderscore = " array date interval numeric record time timestamp timestamptz uuid ";
  return fmt::format("{}{}{}", type,
                     kWithUnderscore.find(fmt::format(" {} ", type)) != std::string_view::npos ? "_" : "", suffix);
}

Value input_function(std::string_view type, std::string_view suffix) {
  const std::string name = input_function_name(type, suffix);
  return Value::text(make_object_name(input_functions().oid_of(name), name), TypeId::kRegproc);
}

// The catalog's owner is no stored role.
catalog::Role role_named(Objects& objects, const std::string& name) {
  return name == kCatalogOwner ? catalog::Role{.name = name, .is_administrator = true}
                               : objects.names().catalog().contents().access.role(name);
}

// Each as the role and its member.
std::vector<std::pair<Oid, Oid>> visible_memberships(Objects& objects) {
  std::vector<std::pair<Oid, Oid>> pairs;
  for (const auto& [name, oid] : objects.roles().entries()) {
    const catalog::Role member = role_named(objects, name);
    for (const std::string& held : member.member_of) {
      if (objects.names().rights().has_role(name)) pairs.emplace_back(objects.roles().oid_of(held), oid);
    }
  }
  return pairs;
}

}  // namespace

const OidTable& input_functions() {
  static const OidTable* const kFunctions = [] {
    auto* functions = new OidTable;  // never destroyed: workers may outlive main
    for (const std::string_view suffix : {"in", "recv"}) {
      functions->add(input_function_name("array", suffix));
      for (const wire::KnownType& type : wire::known_types()) functions->add(input_function_name(type.name, suffix));
    }
    return functions;
  }();
  return *kFunctions;
}

CellRows types(Objects& objects) {
  CellRows rows;
  for (const auto& [name, type, oid, array_oid, size, category] : wire::known_types()) {
    const Oid collation = category == 'S' ? kDefaultCollationOid : 0;
    rows.push_back({oid, name, kPgCatalogOid, size, size > 0 && size <= 8,
                    category == 'P' || category == 'X' ? 'p' : 'b', category,
                    type.is_array() ? wire::to_postgres(type.element_type()).oid : 0, array_oid,
                    input_function(name, "in"), input_function(name, "recv"), collation});
    if (array_oid == 0) continue;
    rows.push_back({array_oid, fmt::format("_{}", name), kPgCatalogOid, -1, false, category == 'P' ? 'p' : 'b',
                    category == 'P' ? 'P' : 'A', oid, 0, input_function("array", "in"), input_function("array", "recv"),
                    collation});
  }
  for (const auto& [name, type] : objects.types()) {
    const bool is_enum = type.id == TypeId::kEnum;
    const Oid schema = objects.schemas().oid_of(name.schema);
    const std::string_view reader = type.operations().internal_name;
    rows.push_back({type.oid(), name.name, schema, type.operations().binary_size, is_enum, is_enum ? 'e' : 'c',
                    is_enum ? 'E' : 'C', 0, type.detail().array_oid, input_function(reader, "in"),
                    input_function(reader, "recv"), 0});
    rows.push_back({type.detail().array_oid, "_" + name.name, schema, -1, false, 'b', 'A', type.oid(), 0,
                    input_function("array", "in"), input_function("array", "recv"), 0});
  }
  return rows;
}

CellRows enum_labels(Objects& objects) {
  CellRows rows;
  OidTable oids;
  for (const auto& [name, type] : objects.types()) {
    const TypeDetail& detail = type.detail();
    for (const uint32_t label : ordered_enum_labels(type)) {
      rows.push_back({oids.add(fmt::format("{} {}", type.oid(), label)), type.oid(),
                      Value::of(TypeId::kReal, static_cast<float>(detail.ranks[label] + 1)), detail.names[label]});
    }
  }
  return rows;
}

CellRows procedures(Objects& /*objects*/) {
  CellRows rows;
  for (const auto& [name, oid] : input_functions().entries()) rows.push_back({oid, name});
  return rows;
}

CellRows roles(Objects& objects) {
  CellRows rows;
  for (const auto& [name, oid] : objects.roles().entries()) {
    const catalog::Role role = role_named(objects, name);
    rows.push_back({name, role.is_administrator, role.can_log_in, oid});
  }
  return rows;
}

// With the catalog's owner, for clients join a table's owner to this.
CellRows users(Objects& objects) {
  CellRows rows;
  for (const auto& [name, oid] : objects.roles().entries()) {
    const catalog::Role role = role_named(objects, name);
    if (role.can_log_in || name == kCatalogOwner) rows.push_back({name, oid, role.is_administrator});
  }
  return rows;
}

CellRows groups(Objects& objects) {
  std::map<Oid, std::vector<Value>> members;
  for (const auto& [role, member] : visible_memberships(objects))
    members[role].push_back(Cell(member).as(TypeId::kOid));
  CellRows rows;
  for (const auto& [name, oid] : objects.roles().entries()) {
    if (!role_named(objects, name).can_log_in)
      rows.push_back({name, oid, make_array(Type::array_of(TypeId::kOid), members[oid])});
  }
  return rows;
}

CellRows memberships(Objects& objects) {
  CellRows rows;
  for (const auto& [role, member] : visible_memberships(objects)) rows.push_back({role, member});
  return rows;
}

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
    rows.push_back({info.name, value, info.meaning, is_directory_setting(info) ? "superuser" : "user", source,
                    defaults.get(info.name), reset});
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
                    is_active ? Cell(query.started) : Cell(nullptr), is_active ? "active" : "idle", query.text});
  }
  return rows;
}

CellRows keywords(Objects& /*objects*/) {
  CellRows rows;
  for (const sql::Keyword& keyword : sql::keywords()) rows.push_back({keyword.word, keyword.category});
  return rows;
}

CellRows one_row(Objects& /*objects*/) { return CellRows(1); }

}  // namespace tenon::engine::pg_rows
