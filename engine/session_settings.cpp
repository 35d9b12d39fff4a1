#include "engine/session_settings.h"

#include "engine/caches.h"
#include "engine/rights.h"
#include "engine/role_settings.h"

namespace tenon::engine {
namespace {

void require_within_share(const Settings& wanted, const Settings& process, std::string_view name) {
  if (wanted.memory_limit <= process.memory_limit && wanted.threads <= process.threads &&
      (!process.max_cache_disk || wanted.max_cache_disk.value_or(SIZE_MAX) <= *process.max_cache_disk)) {
    return;
  }
  throw Error(SqlState::kInsufficientPrivilege, "a session of a service can only lower its own share of {}", name)
      .hint("The service has {}. Start it with --set to change that.", process.get(name));
}

void keep_transaction_modes(const SessionState& session, Settings& changed) {
  const Transaction& transaction = session.transaction;
  const bool is_late = transaction.has_begun_work() || transaction.has_savepoints();
  if (transaction.block() == Transaction::Block::kNone) {
    changed.transaction_read_only = changed.default_transaction_read_only;
    changed.transaction_isolation = changed.default_transaction_isolation;
  } else if (is_late && changed.transaction_isolation != session.settings.transaction_isolation) {
    throw Error(SqlState::kActiveTransaction, "the isolation level must be set before any query or savepoint");
  } else if (is_late && !changed.transaction_read_only && session.settings.transaction_read_only) {
    throw Error(SqlState::kActiveTransaction, "transaction read-write mode must be set before any query or savepoint");
  }
}

void take_role(SessionState& session, const std::string& role) {
  session.view_shapes.by_name.clear();
  if (role.empty()) return;
  const std::shared_ptr<const catalog::Snapshot> catalog = session.transaction.catalog_for_rights();
  if (!catalog->contents().access.roles.contains(role))
    throw Error(SqlState::kInvalidParameterValue, "role \"{}\" does not exist", role);
  static_cast<void>(Rights::of_login(catalog->contents().access, session.login, role));
}

}  // namespace

bool is_administrator(const SessionState& session) {
  if (!session.has_role()) return true;
  const std::shared_ptr<const catalog::Snapshot> newest = session.database->catalog().snapshot();
  const catalog::Access& access = newest->contents().access;
  const std::string& role = session.settings.role;
  const Rights own = Rights::of_login(access, session.login);
  if (role.empty()) return own.is_administrator();
  return access.roles.contains(role) && own.may_become(role) && access.role(role).is_administrator;
}

void require_administrator(const SessionState& session, std::string_view action) {
  if (!is_administrator(session)) throw only_for_administrators(action);
}

void refresh_process_settings(SessionState& session) {
  if (session.login.shares_process) {
    session.settings.pool_threads = session.database->initial_settings().threads;
  } else {
    session.database->copy_process_settings(session.settings);
  }
}

void apply_setting(SessionState& session, std::string_view name, std::string_view value) {
  const SettingInfo* info = Settings::find(name);
  if (info != nullptr && is_directory_setting(*info)) require_administrator(session, "set a directory");
  if (info != nullptr && info->name == "tracing") require_administrator(session, "change what is logged");
  refresh_process_settings(session);
  Settings changed = session.settings;
  changed.set(name, value);
  if (info == nullptr) {
    session.settings.custom = std::move(changed.custom);
    return;
  }
  require_caps_kept(session.settings, changed, name);
  if (changed.role != session.settings.role) take_role(session, changed.role);
  if (session.login.shares_process) require_within_share(changed, session.database->initial_settings(), info->name);
  keep_transaction_modes(session, changed);
  session.settings = std::move(changed);
  if (info->process_wide && !session.login.shares_process) session.database->set_process_settings(session.settings);
  if (info->name == "cache_directory" || info->name == "work_directory") clean_directories(session);
  if (info->name == "application_name") {
    session.database->activity().set_application(session.login.session_id, session.settings.application_name);
  }
}

void reset_settings(SessionState& session) {
  session.transaction.keep_settings();
  session.transaction.forget_local_settings();
  const auto modes = std::pair(session.settings.transaction_read_only, session.settings.transaction_isolation);
  const std::string role = session.settings.role;
  session.settings = session.reset_settings;
  session.settings.role = role;
  std::tie(session.settings.transaction_read_only, session.settings.transaction_isolation) = modes;
  session.database->activity().set_application(session.login.session_id, session.settings.application_name);
}

void restore_settings(SessionState& session, const Settings& settings) {
  const auto of_process = [](const Settings& each) {
    return std::tie(each.memory_limit, each.threads, each.max_cache_disk);
  };
  if (!session.login.shares_process && of_process(settings) != of_process(session.settings))
    session.database->set_process_settings(settings);
  session.settings = settings;
  session.database->activity().set_application(session.login.session_id, session.settings.application_name);
}

bool is_directory_setting(const SettingInfo& info) { return info.name.ends_with("_directory"); }

}  // namespace tenon::engine
