// tenon dump and tenon apply. Call them from a DeepThread.
//
// The file is first run on an empty catalog in memory, so any way to write a definition comes to the same items. The
// plan is then found on a copy of the catalog without its rows: each statement is tried there, and one that fails waits
// for the others. So only statements that have worked, in the order that they did, reach the catalog itself.
#pragma once

#include "engine/as_code/items.h"
#include "engine/session.h"

namespace tenon::engine::as_code {

struct Dump {
  std::string script;
  std::vector<std::string> with_secrets;  // the keys of the items that have lost one
};
[[nodiscard]] Dump dump(const catalog::Snapshot& catalog);

// Runs one statement to its end. It is the front end's, which knows how a user stops one.
using RunStatement = std::function<void(Session&, std::string_view sql)>;

struct Plan {
  std::vector<Sql> statements;
  std::vector<std::string> kept;  // what the file lacks, where nothing may be dropped
};

// Paths in the script start from the catalog's folder. `at` is left at the statement that has failed, if one has.
[[nodiscard]] std::shared_ptr<const catalog::Snapshot> read_wanted(std::string_view script,
                                                                   const std::shared_ptr<const catalog::Snapshot>& now,
                                                                   const RunStatement& run, StatementText& at);
// Throws 55000 where it would lose stored rows, unless it `may_drop`.
[[nodiscard]] Plan plan(const catalog::Snapshot& now, const catalog::Snapshot& wanted, bool may_drop,
                        const RunStatement& run);
// In one transaction. Throws 40001 if the catalog is no longer as it was `planned_on`.
void carry_out(const Plan& plan, const catalog::Snapshot& planned_on, const std::shared_ptr<Database>& database,
               const RunStatement& run);

}  // namespace tenon::engine::as_code
