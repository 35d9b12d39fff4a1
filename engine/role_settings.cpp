#include "engine/role_settings.h"

#include "engine/rights.h"
#include "engine/session_settings.h"

namespace tenon::engine {
namespace {

constexpr std::array<std::string_view, 3> kCaps{"max_statement_timeout", "max_memory", "max_queries"};

bool is_cap(std::string_view setting) { return std::ranges::count(kCaps, setting) > 0; }

// A role's own cap counts first, then the least of those of its roles, and last the service's.
template <typename Amount>
Amount cap_of(const catalog::Access& access, const catalog::Role& user, const Settings& service,
              const std::string& name, Amount Settings::*member) {
  std::optional<Amount> least;
  for (const std::string& held : user.settings.contains(name) ? std::set{user.name} : access.roles_of(user.name)) {
    const auto& given = access.role(held).settings;
    if (!given.contains(name)) continue;
    Settings parsed = service;
    parsed.set(name, given.at(name));
    const Amount amount = parsed.*member;
    if (!least || *least == Amount() || (amount != Amount() && amount < *least)) least = amount;
  }
  return least.value_or(user.is_administrator ? Amount() : service.*member);
}

}  // namespace

bool is_for_administrators(std::string_view setting) {
  const SettingInfo* info = Settings::find(setting);
  return info != nullptr && (is_cap(info->name) || is_directory_setting(*info) || info->name == "tracing");
}

void apply_role_settings(SessionState& session) {
  if (!session.login.role_id) return;
  const std::shared_ptr<const catalog::Snapshot> catalog = session.database->catalog().snapshot();
  refresh_caps(session);
  for (const auto& [name, value] : role_of_login(catalog->contents().access, session.login)->settings) {
    try {
      if (!is_for_administrators(name)) {
        apply_setting(session, name, value);
      } else if (!is_cap(name)) {
        session.settings.set(name, value);
      }
    } catch (const Error& error) {
      session.notices.push_back(fmt::format("the role's setting {} is passed over ({})", name, error.state().code()));
    }
  }
  session.reset_settings = session.settings;
}

void refresh_caps(SessionState& session) {
  if (!session.login.role_id) return;
  std::shared_ptr<const catalog::Snapshot> catalog;
  const catalog::Role* user = nullptr;
  try {
    catalog = session.database->catalog().snapshot();
    user = role_of_login(catalog->contents().access, session.login);
  } catch (const Error&) {
    return;  // the statement meets the same fault, and reports it
  }
  const catalog::Access& access = catalog->contents().access;
  Settings service = session.database->initial_settings();
  if (service.max_statement_timeout.count() == 0) service.max_statement_timeout = service.statement_timeout;
  Settings& own = session.settings;
  own.max_statement_timeout = cap_of(access, *user, service, "max_statement_timeout", &Settings::max_statement_timeout);
  own.max_memory = cap_of(access, *user, service, "max_memory", &Settings::max_memory);
  own.max_queries = cap_of(access, *user, service, "max_queries", &Settings::max_queries);
  session.memory->set_limit(
      std::min(MemoryPool::process().cache_limit(), own.max_memory > 0 ? own.max_memory : SIZE_MAX));
}

void require_caps_kept(const Settings& settings, const Settings& changed, std::string_view name) {
  const auto caps = [](const Settings& each) {
    return std::tie(each.max_statement_timeout, each.max_memory, each.max_queries);
  };
  if (caps(changed) == caps(settings)) return;
  throw Error(SqlState::kInsufficientPrivilege, "permission denied: a session cannot change the cap {}", name)
      .hint("An administrator can, with ALTER ROLE … SET.");
}

bool exceeds_timeout_cap(const Settings& settings) {
  return settings.max_statement_timeout.count() > 0 &&
         (settings.statement_timeout.count() == 0 || settings.statement_timeout > settings.max_statement_timeout);
}

void require_within_max_queries(SessionState& session) {
  const size_t most = session.settings.max_queries;
  if (most == 0 || !session.login.role_id) return;
  const size_t earlier = std::ranges::count_if(
      session.database->activity().running_queries(),
      [&](const QueryRecord& query) { return query.role_id == session.login.role_id && query.id < session.query_id; });
  if (earlier < most) return;
  throw Error(SqlState("53400"), "user \"{}\" is already running {} statements, which is its max_queries",
              session.login.user, earlier)
      .hint("Wait for one to end, or stop one with CALL tenon.cancel.");
}

}  // namespace tenon::engine
