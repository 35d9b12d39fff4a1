#include "engine/opened_tables.h"

#include "cache/spill_area.h"
#include "connectors/rest/table.h"

namespace tenon::engine {
namespace {

bool shows_first_rows(const plan::Node& node, bool is_limited) {
  if (const auto* limit = node.as<plan::Limit>())
    return limit->count == 0U || shows_first_rows(*node.children[0], is_limited || limit->count);
  if (const auto* compute = node.as<plan::Compute>()) {
    const auto is_copy = [](const plan::Definition& definition) { return definition.expr->is_column(); };
    return std::ranges::all_of(compute->columns, is_copy) && shows_first_rows(*node.children[0], is_limited);
  }
  return is_limited && node.as<plan::Scan>() != nullptr && node.as<plan::Scan>()->conditions.empty();
}

}  // namespace

bool is_peek(const sql::Query& query) { return query.steps.empty() && shows_first_rows(*query.plan.root, false); }

OpenedTables::OpenedTables(SessionState& session, std::shared_ptr<const Cancellation> cancellation)
    : session_(session), caller_{std::move(cancellation), {}, session.settings.max_cache_disk} {
  try {
    const auto directories = cache::resolve_directories(session.settings.cache_directory, session.working_directory);
    if (!directories.empty()) caller_.scratch_directory = directories[0];
  } catch (const Error&) {
    // A variable in it is no longer set. SET must still run, and a copy then fails by this name.
    caller_.scratch_directory = session.settings.cache_directory;
  }
}

std::shared_ptr<const connectors::Table> OpenedTables::open(std::string_view wrapper,
                                                            const connectors::TableDefinition& definition,
                                                            bool is_scanned) {
  Caller caller = caller_;
  caller.takes_guessed_columns = is_scanned && allows_guesses_;
  caller.wants_sampled_types = true;
  for (const auto& [known, sampled, table] : tables_) {
    if (known == definition && (caller.takes_guessed_columns || !table->has_guessed_columns())) return table;
  }
  if (const auto failure = unreachable_.find(definition.server_name); failure != unreachable_.end())
    throw Error(failure->second);
  try {
    const std::shared_ptr<const connectors::Table> sampled = connectors::find_wrapper(wrapper).open(definition, caller);
    tables_.push_back({definition, sampled, connectors::newest(sampled)});
    return tables_.back().table;
  } catch (const Error& error) {
    if (error.state().code().starts_with("08")) unreachable_.emplace(definition.server_name, error);
    throw;
  }
}

sql::Command OpenedTables::bind(const sql::Statement& statement, const sql::BindOptions& options) {
  if (tables_.empty()) being_bound_ = &statement;
  const std::unique_ptr<OpenedTables, void (*)(OpenedTables*)> ends_binding(
      this, [](OpenedTables* self) { self->being_bound_ = nullptr; });
  sql::Command command = sql::bind(statement, options);
  const auto* query = std::get_if<sql::Query>(&command);
  if (has_widened_ || query == nullptr || !is_peek(*query)) return command;
  bool changed = false;
  for (auto& [definition, sampled, table] : tables_) changed |= std::exchange(table, sampled) != sampled;
  return changed ? sql::bind(statement, options) : std::move(command);
}

void OpenedTables::check_guessed_columns() {
  for (const auto& [definition, sampled, table] : tables_) {
    if (!table->has_guessed_columns()) continue;
    table->check_types({}, *caller_.cancellation);
    if (table->has_guessed_columns() && table->corrected())
      throw Error(SqlState::kDatatypeMismatch, "\"{}\" may have more columns than its start showed", definition.name);
  }
}

bool OpenedTables::widen_after(const Error& error) {
  const bool met_misfit = error.detail() == connectors::kTypeWasInferred;
  // As in ref = 'R-77', where the sample showed only numbers.
  const bool may_be_misfit =
      error.offset() &&
      (error.state() == SqlState::kInvalidTextRepresentation || error.state() == SqlState::kInvalidDatetimeFormat ||
       error.state() == SqlState::kUndefinedFunction || error.state() == SqlState::kDatatypeMismatch);
  bool changed = false;
  for (auto& [definition, sampled, table] : tables_) {
    const std::shared_ptr<const connectors::Table> before = table;
    // Any mistake may come from a column that is missing.
    if (error.offset() && table->has_guessed_columns()) table->check_types({}, *caller_.cancellation);
    table = connectors::newest(table);
    const bool may_be_on_later_page =
        error.state() == SqlState::kUndefinedColumn && error.offset() && connectors::rest::may_gain_columns(*table);
    if (met_misfit || may_be_on_later_page ||
        (may_be_misfit && table->unchecked_bytes(connectors::all_columns(*table)) <= kMostCheckedBytes))
      table = connectors::checked_whole(table, *caller_.cancellation);
    changed |= table != before;
  }
  has_widened_ |= changed;
  return changed;
}

Error OpenedTables::with_servers(Error error) const {
  if (error.state() != SqlState::kUndefinedColumn || !error.detail().empty()) return error;
  std::string detail;
  for (const auto& [definition, sampled, table] : tables_) {
    if (table->remote() == nullptr || !definition.columns.empty()) continue;
    detail += fmt::format("{}Table \"{}\" has the columns that server \"{}\" gives now.", detail.empty() ? "" : " ",
                          definition.name, definition.server_name);
  }
  return std::move(error).detail("{}", detail);
}

}  // namespace tenon::engine
