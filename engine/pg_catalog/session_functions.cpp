// The functions that tell of the session, or stop another.
#include "core/names.h"
#include "engine/activity_views.h"
#include "engine/pg_catalog/function_table.h"
#include "engine/session_settings.h"
#include "engine/setting_calls.h"
#include "vector/nested.h"

namespace tenon::engine {
namespace {

RowFunction giving(Cell cell) {
  return [cell = std::move(cell)](const CatalogArguments& /*args*/) { return cell; };
}

RowFunction setting_reader(CatalogFunctions& catalog) {
  const bool sees_directories = catalog.names().rights().is_administrator();
  const SessionState& session = catalog.names().session();
  return [settings = session.settings, calls = session.setting_calls,
          sees_directories](const CatalogArguments& args) -> Cell {
    const SettingInfo* info = Settings::find(args.text(0));
    if (info != nullptr && is_directory_setting(*info) && !sees_directories) {
      throw Error(SqlState::kInsufficientPrivilege, "permission denied: only an administrator can see a directory");
    }
    const Settings now = calls ? calls->settings() : settings;
    return args.flag(1) && !now.has(args.text(0)) ? Cell(nullptr) : Cell(now.get(args.text(0)));
  };
}

RowFunction setting_changer(CatalogFunctions& catalog) {
  SessionState& session = catalog.names().session();
  if (!session.setting_calls) session.setting_calls = std::make_shared<SettingCalls>(session.settings);
  return [calls = session.setting_calls, reset = session.reset_settings](const CatalogArguments& args) {
    if (!args.has(0)) throw Error(SqlState::kNullValueNotAllowed, "SET requires parameter name");
    const std::string& name = args.text(0);
    const SettingInfo* info = Settings::find(name);
    // Its result would tell the directory to anyone.
    if (!args.has(1) && info != nullptr && is_directory_setting(*info))
      throw not_supported("set_config of a directory to NULL");
    return calls->add({name, args.has(1) ? args.text(1) : (reset.has(name) ? reset.get(name) : ""), args.flag(2)});
  };
}

RowFunction schema_lister(CatalogFunctions& catalog) {
  return [objects = catalog.objects()](const CatalogArguments& args) {
    const std::vector<std::string>& path = objects->search_path();
    std::vector<Value> schemas;
    for (const std::string& implied : {std::string(kTempSchema), std::string(kPgCatalog)}) {
      if (args.flag(0) && objects->schemas().oid_of(implied) != 0 && std::ranges::count(path, implied) == 0)
        schemas.push_back(Value::text(implied));
    }
    for (const std::string& schema : path) schemas.push_back(Value::text(schema));
    return make_array(Type::array_of(TypeId::kText), schemas);
  };
}

constexpr int32_t kUtf8 = 6;

RowFunction encoding_finder(CatalogFunctions& /*catalog*/) {
  return [](const CatalogArguments& args) {
    if (!equal_ignoring_case(args.text(0), "UTF8")) throw not_supported("an encoding other than UTF8");
    return kUtf8;
  };
}

RowFunction encoding_namer(CatalogFunctions& /*catalog*/) {
  return [](const CatalogArguments& args) {
    if (args.integer(0) != kUtf8) throw not_supported("an encoding other than UTF8");
    return "UTF8";
  };
}

RowFunction last_value_reader(CatalogFunctions& catalog) {
  return [used = catalog.names().session().sequences](const CatalogArguments& /*args*/) {
    if (const std::optional<int64_t> value = used->last_value()) return *value;
    throw Error(SqlState::kObjectNotInPrerequisiteState, "lastval is not yet defined in this session");
  };
}

template <bool kHangsUp>
RowFunction session_stopper(CatalogFunctions& catalog) {
  return [&activity = catalog.names().session().database->activity(), permit = permit_of(catalog.names())](
             const CatalogArguments& args) { return activity.stop_session(args.integer(0), kHangsUp, permit); };
}

}  // namespace

void add_session_functions(std::vector<CatalogFunction>& functions) {
  using enum TypeId;
  const auto encoding = [](CatalogFunctions& /*catalog*/) { return giving("UTF8"); };
  functions.insert(
      functions.end(),
      {{"current_user", {{}}, kText, [](CatalogFunctions& catalog) { return giving(catalog.names().current_user()); }},
       {"session_user", {{}}, kText, [](CatalogFunctions& catalog) { return giving(catalog.names().session_user()); }},
       {"pg_backend_pid",
        {{}},
        kInteger,
        [](CatalogFunctions& catalog) { return giving(catalog.names().session().login.session_id); }},
       {"pg_my_temp_schema",
        {{}},
        kOid,
        [](CatalogFunctions& catalog) {
          return giving(catalog.objects()->schemas().oid_of(std::string(kTempSchema)));
        }},
       {"current_setting", {{kText}, {kText, kBoolean}}, kText, setting_reader},
       {"set_config", {{kText, kText, kBoolean}}, kText, setting_changer, {.strict = false, .is_volatile = true}},
       {"lastval", {{}}, kBigint, last_value_reader, {.is_volatile = true}},
       {"current_schemas", {{kBoolean}}, Type::array_of(kText), schema_lister},
       {"getdatabaseencoding", {{}}, kText, encoding},
       {"pg_client_encoding", {{}}, kText, encoding},
       {"pg_char_to_encoding", {{kText}}, kInteger, encoding_finder},
       {"pg_encoding_to_char", {{kInteger}}, kText, encoding_namer},
       // No lock can have been taken. Pools call it when they take a connection back.
       {"pg_advisory_unlock_all", {{}}, kText, [](CatalogFunctions& /*catalog*/) { return giving(""); }},
       {"pg_cancel_backend", {{kInteger}}, kBoolean, session_stopper<false>, {.is_volatile = true}},
       {"pg_terminate_backend", {{kInteger}}, kBoolean, session_stopper<true>, {.is_volatile = true}}});
}

}  // namespace tenon::engine
