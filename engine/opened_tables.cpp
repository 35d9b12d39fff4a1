#include "engine/opened_tables.h"

#include <numeric>

#include "cache/spill_area.h"

namespace tenon::engine {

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
  for (const auto& [known, table] : tables_) {
    if (known == definition && (caller.takes_guessed_columns || !table->has_guessed_columns())) return table;
  }
  if (const auto failure = unreachable_.find(definition.server_name); failure != unreachable_.end())
    throw Error(failure->second);
  try {
    return tables_.emplace_back(definition, connectors::find_wrapper(wrapper).open(definition, caller)).second;
  } catch (const Error& error) {
    if (error.state().code().starts_with("08")) unreachable_.emplace(definition.server_name, error);
    throw;
  }
}

void OpenedTables::check_guessed_columns() {
  for (const auto& [definition, table] : tables_) {
    if (!table->has_guessed_columns()) continue;
    table->check_types({}, *caller_.cancellation);
    if (table->corrected())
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
  for (auto& [definition, table] : tables_) {
    std::vector<size_t> all(table->describe().columns.size());
    std::iota(all.begin(), all.end(), 0);
    // Any mistake may come from a column that is missing.
    if (error.offset() && table->has_guessed_columns()) table->check_types({}, *caller_.cancellation);
    if (met_misfit || (may_be_misfit && table->unchecked_bytes(all) <= kMostCheckedBytes))
      table->check_types(all, *caller_.cancellation);
    changed |= table->corrected() != nullptr;
    table = connectors::newest(table);
  }
  return changed;
}

Error OpenedTables::with_servers(Error error) const {
  if (error.state() != SqlState::kUndefinedColumn || !error.detail().empty()) return error;
  std::string detail;
  for (const auto& [definition, table] : tables_) {
    if (table->remote() == nullptr || !definition.columns.empty()) continue;
    detail += fmt::format("{}Table \"{}\" has the columns that server \"{}\" gives now.", detail.empty() ? "" : " ",
                          definition.name, definition.server_name);
  }
  return std::move(error).detail("{}", detail);
}

}  // namespace tenon::engine
