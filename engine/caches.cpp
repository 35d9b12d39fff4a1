#include "engine/caches.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include "cache/persistent_cache.h"
#include "core/names.h"
#include "engine/name_lookup.h"
#include "engine/results.h"
#include "engine/session_settings.h"

namespace tenon::engine {
namespace {

namespace fs = std::filesystem;
using cache::PersistentCache;
using connectors::MemoryTable;

// Empty for a user without a home.
fs::path default_lookup_directory(const SessionState& session) {
  if (const std::optional<fs::path>& catalog = session.database->catalog_file()) return catalog->native() + ".lookups";
  const auto variable = [](const char* name) {
    return fs::path(std::getenv(name) != nullptr ? std::getenv(name) : "");
  };
  if (variable("XDG_CACHE_HOME").is_absolute()) return variable("XDG_CACHE_HOME") / "tenon";
  return variable("HOME").is_absolute() ? variable("HOME") / ".cache" / "tenon" : "";
}

Value count(size_t number) { return Value::bigint(static_cast<int64_t>(number)); }

std::shared_ptr<const connectors::Table> live_caches() {
  std::vector<std::vector<Value>> rows;
  cache::SpillArea::for_each_live([&](const cache::SpillArea& area) {
    const cache::SpillArea::Options& options = area.options();
    if (!options.memory) return;
    std::vector<std::string> directories(options.directories.begin(), options.directories.end());
    rows.push_back({options.query > 0 ? count(options.query) : Value::null(TypeId::kBigint), Value::text(options.name),
                    count(options.memory->used()), count(area.disk_bytes()), count(area.spilled_bytes()),
                    count(area.file_count()),
                    directories.empty() ? Value::null(TypeId::kText)
                                        : Value::text(fmt::format("{}", fmt::join(directories, ";")))});
  });
  return MemoryTable::from_rows({{"query", TypeId::kBigint},
                                 {"operator", TypeId::kText},
                                 {"memory_bytes", TypeId::kBigint},
                                 {"disk_bytes", TypeId::kBigint},
                                 {"spilled_bytes", TypeId::kBigint},
                                 {"cache_files", TypeId::kBigint},
                                 {"directory", TypeId::kText}},
                                rows);
}

std::shared_ptr<const connectors::Table> persistent_lookups(const SessionState& session) {
  const std::vector<Column> columns{
      {"name", TypeId::kText},    {"directory", TypeId::kText},    {"source", TypeId::kText}, {"rows", TypeId::kBigint},
      {"bytes", TypeId::kBigint}, {"built", TypeId::kTimestampTz}, {"fault", TypeId::kText}};
  const fs::path directory = lookup_directory(session, std::nullopt, false);
  std::vector<std::vector<Value>> rows;
  for (const std::string& name : PersistentCache::list(directory)) {
    std::vector row{Value::text(name), Value::text(directory.native())};
    try {
      PersistentCache cache(directory, name);
      if (!cache.open()) continue;
      row.push_back(Value::text(cache.property("source")));
      row.push_back(count(std::stoull(cache.property("rows"))));
      row.push_back(count(cache.file_bytes()));
      row.push_back(Value::of<int64_t>(TypeId::kTimestampTz, std::stoll(cache.property("built"))));
      row.push_back(Value::null(TypeId::kText));
    } catch (const Error& error) {
      while (row.size() + 1 < columns.size()) row.push_back(Value::null(columns[row.size()].type));
      row.push_back(Value::text(error.message()));
    }
    rows.push_back(std::move(row));
  }
  return MemoryTable::from_rows(columns, rows);
}

// False if there is no such cache.
bool refresh(const fs::path& directory, const std::string& name, SessionState& session) {
  PersistentCache cache(directory, name);
  try {
    if (!cache.open()) return false;
  } catch (Error& error) {
    throw std::move(error).hint("The next query that uses it will rebuild it.");
  }
  Settings settings = session.settings;
  settings.set("timezone", cache.property("timezone"));
  settings.case_sensitive_joins = true;
  OpenedTables opened(session, StatementContext::current()->cancellation);
  NameLookup names(session, opened);
  const sql::BindOptions own = names.bind_options({}, &settings);
  const fs::path base_directory = cache.property("working_directory");
  const Statement statement = parse(
      fmt::format("SELECT /*+ LOOKUP(d, persistent='{}', refresh=on) */ {}", name, cache.property("rebuild_query")));
  try {
    opened.with_fitting_types([&] {
      sql::Command command = sql::bind(*statement, {names, settings, base_directory, own.context});
      for (RunningQuery query(std::move(std::get<sql::Query>(command).plan), session); query.next();) {
      }
    });
  } catch (Error& error) {
    error.set_offset(-1);
    throw;
  }
  return true;
}

}  // namespace

fs::path lookup_directory(const SessionState& session, const std::optional<std::string>& named, bool create) {
  const std::vector<fs::path> listed =
      cache::resolve_directories(named.value_or(session.settings.cache_directory), session.working_directory);
  if (!listed.empty()) return listed[0];
  fs::path directory = default_lookup_directory(session);
  if (!create) return directory;
  std::error_code ignored;  // mkdir reports it
  fs::create_directories(directory.parent_path(), ignored);
  if (mkdir(directory.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
    throw system_error(fmt::format("create the directory \"{}\" for persistent Lookups", directory.string()), errno)
        .hint("Set cache_directory to a writable folder.");
  }
  return directory;
}

void clean_directories(const SessionState& session) {
  const Settings& settings = session.settings;
  const Log log{settings.tracing};
  cache::remove_private_leftovers(log);
  cache::clean_directory(default_lookup_directory(session), log);
  for (const std::string* list : {&settings.cache_directory, &settings.work_directory}) {
    for (const fs::path& directory : cache::resolve_directories(*list, session.working_directory))
      cache::clean_directory(directory, log);
  }
}

std::shared_ptr<const connectors::Table> read_system_view(const SessionState& session, std::string_view view) {
  if (view == "caches" || view == "lookups") require_administrator(session, fmt::format("read tenon.{}", view));
  if (view == "caches") return live_caches();
  return view == "lookups" ? persistent_lookups(session) : nullptr;
}

void call_procedure(const sql::Call& call, SessionState& session) {
  const bool refreshes = call.name.name == "refresh_lookup";
  if (call.name.schema != kSystemSchema || !(refreshes || call.name.name == "drop_lookup") ||
      call.arguments.size() != 1) {
    throw Error(SqlState::kUndefinedFunction, "procedure {} with {} arguments does not exist", call.name.to_string(),
                call.arguments.size())
        .hint(
            "The schema tenon has refresh_lookup, drop_lookup, cancel, end_session, create_rule, drop_rule, "
            "run_scorecard, drop_scorecard, rebuild and execute.");
  }
  require_administrator(session, "use a persistent Lookup");
  session.has_lasting_effect = true;
  const std::string& name = call.arguments[0];
  PersistentCache::check_name(name);
  const fs::path directory = lookup_directory(session, std::nullopt, false);
  if (refreshes ? refresh(directory, name, session) : PersistentCache(directory, name).drop()) return;
  const std::optional<std::string> nearest = nearest_name(name, PersistentCache::list(directory));
  throw Error(SqlState::kUndefinedObject, "persistent Lookup \"{}\" does not exist in \"{}\"", name, directory.string())
      .hint("{}", nearest ? fmt::format("Perhaps you meant \"{}\".", *nearest)
                          : "The view tenon.lookups lists those in cache_directory.");
}

}  // namespace tenon::engine
