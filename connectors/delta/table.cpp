#include "connectors/delta/table.h"

#include "connectors/delta/replay.h"
#include "connectors/lake/table.h"
#include "io/http/url.h"

namespace tenon::connectors::delta {

std::shared_ptr<const Table> open_folder(const Location& folder, const TableDefinition& definition, TableCache& cache) {
  const Options& options = definition.table_options;
  lake::check_table_options(options, {kPathOption}, "a Delta table");
  const std::string shown = http::without_secrets(required_option(options, kPathOption, "a Delta table"));
  const std::string source = fmt::format("Delta table \"{}\"", shown);
  const LogFiles log = find_log_files(folder, lake::wanted_version(options), source);
  const FolderEntry& newest = log.commits.empty() ? log.checkpoint.back() : log.commits.back();
  return cache.get(definition, {lake::stamp_of(folder / kLogFolder / newest.name, newest.stamp)}, [&] {
    lake::Paths paths(folder, definition.server_options);
    paths.set_folder(folder, shown, folder.path);
    return lake::make_table(replay(log, std::move(paths), shown), definition, source);
  });
}

}  // namespace tenon::connectors::delta
