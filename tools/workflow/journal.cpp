#include "tools/workflow/journal.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace tenon::tools {
namespace {

using Query = connectors::sqlite::Statement;

constexpr std::array<std::string_view, 3> kStateNames{"started", "failed", "done"};
// What each version of the format adds to the one before.
constexpr std::array<std::string_view, 2> kJournalMigrations{R"sql(
CREATE TABLE runs (
  run INTEGER PRIMARY KEY, token TEXT NOT NULL, directory TEXT NOT NULL, started DATETIME NOT NULL, finished DATETIME);
CREATE TABLE parameters (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE steps (run INTEGER, step TEXT, finished DATETIME NOT NULL, PRIMARY KEY (run, step));
CREATE TABLE statements (
  run INTEGER, step TEXT, place INTEGER, digest TEXT, state TEXT, catalog_size INTEGER, lasts BOOLEAN, tag TEXT,
  rows_read INTEGER, rows_written INTEGER, rows_rejected INTEGER, seconds REAL, error TEXT,
  PRIMARY KEY (run, step, place));
)sql",
                                                             R"sql(
CREATE TABLE checkpoints (run INTEGER, step TEXT, place INTEGER, relations TEXT NOT NULL, PRIMARY KEY (run, step, place));
)sql"};
constexpr int64_t kJournalVersion = kJournalMigrations.size();

// A parameter can be a password, and the folder of --state can be one that others may read.
const std::filesystem::path& private_journal(const std::filesystem::path& path) {
  create_private_file(path);
  chmod(path.c_str(), S_IRUSR | S_IWUSR);
  return path;
}

}  // namespace

Journal::FolderLock::FolderLock(const std::filesystem::path& folder) {
  if (mkdir(folder.c_str(), S_IRWXU) == 0 || errno == EEXIST)
    descriptor_ = open(folder.c_str(), O_DIRECTORY | O_CLOEXEC);
  if (const int number = errno; descriptor_ < 0)
    throw system_error(fmt::format("make the folder \"{}\"", folder.native()), number)
        .hint("Name another with --state.");
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return;
  close(descriptor_);
  throw Error(SqlState::kObjectInUse, "the workflow is already running")
      .detail("Another process holds \"{}\".", folder.native());
}

Journal::FolderLock::~FolderLock() { close(descriptor_); }

Journal::Journal(const std::filesystem::path& folder)
    : lock_(folder),
      file_(folder / "journal.db", "the workflow's journal"),
      database_(private_journal(file_.path()), connectors::sqlite::Database::Access::kWrite,
                fmt::format("journal \"{}\"", (folder / "journal.db").native())) {
  database_.execute("PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON");
  const int64_t version = query_integer(database_, "PRAGMA user_version");
  if (version < 0 || version > kJournalVersion) {
    throw Error(SqlState::kFeatureNotSupported, "{} has format version {}, and this Tenon reads up to version {}",
                database_.description(), version, kJournalVersion)
        .hint("Use a newer Tenon.");
  }
  if (version == kJournalVersion) return;
  at_once([&] {
    for (int64_t from = version; from < kJournalVersion; ++from)
      database_.execute(std::string(kJournalMigrations[from]));
    database_.execute(fmt::format("PRAGMA user_version = {}", kJournalVersion));
  });
}

void Journal::at_once(const std::function<void()>& work) {
  database_.execute("BEGIN");
  try {
    work();
    database_.execute("COMMIT");
  } catch (...) {
    database_.roll_back();
    throw;
  }
}

std::optional<WorkflowRun> Journal::last_run() {
  Query row(database_, "SELECT run, token, directory, finished IS NOT NULL FROM runs ORDER BY run DESC");
  if (!row.step()) return std::nullopt;
  WorkflowRun run{row.integer(0), row.string(1), row.string(2), {}, row.integer(3) != 0};
  for (Query parameter(database_, "SELECT name, value FROM parameters"); parameter.step();)
    run.parameters[parameter.string(0)] = parameter.string(1);
  return run;
}

bool Journal::has_marks(const WorkflowRun& run) {
  return Query(database_, "SELECT 1 FROM statements WHERE run = ? AND (lasts OR state = 'started')", run.number).step();
}

bool Journal::has_loads(const WorkflowRun& run) {
  return Query(database_,
               "SELECT 1 FROM statements WHERE run = ? AND "
               "(lasts AND substr(tag, 1, 6) IN ('INSERT', 'SELECT', 'UPDATE', 'DELETE', 'MERGE ', 'COMMIT') OR state "
               "= 'started')",
               run.number)
      .step();
}

WorkflowRun Journal::start_run(const Parameters& parameters) {
  at_once([&] {
    change("INSERT INTO runs VALUES (NULL, lower(hex(randomblob(16))), ?, datetime(), NULL)",
           std::filesystem::current_path().native());
    set_parameters(parameters);
    change("DELETE FROM checkpoints");
  });
  return *last_run();
}

void Journal::set_parameters(const Parameters& parameters) {
  database_.execute("SAVEPOINT parameters; DELETE FROM parameters");
  for (const auto& [name, value] : parameters) change("INSERT INTO parameters VALUES (?, ?)", name, value);
  database_.execute("RELEASE parameters");
}

void Journal::finish_run(const WorkflowRun& run) {
  at_once([&] {
    change("UPDATE runs SET finished = datetime() WHERE run = ?", run.number);
    set_parameters({});
    change("DELETE FROM checkpoints");
  });
}

bool Journal::is_done(const WorkflowRun& run, const std::string& step) {
  return Query(database_, "SELECT 1 FROM steps WHERE run = ? AND step = ?", run.number, step).step();
}

void Journal::finish_step(const WorkflowRun& run, const std::string& step) {
  at_once([&] {
    change("INSERT INTO steps VALUES (?, ?, datetime())", run.number, step);
    change("DELETE FROM checkpoints WHERE run = ? AND step = ?", run.number, step);
  });
}

std::map<int64_t, JournalEntry> Journal::entries(const WorkflowRun& run, const std::string& step) {
  std::map<int64_t, JournalEntry> found;
  for (Query row(database_, "SELECT * FROM statements WHERE run = ? AND step = ?", run.number, step); row.step();) {
    const auto state =
        static_cast<JournalEntry::State>(std::ranges::find(kStateNames, row.text(4)) - kStateNames.begin());
    found[row.integer(2)] = {row.string(3),       state,         row.integer(5),
                             row.integer(6) != 0, row.string(7), {row.integer(8), row.integer(9), row.integer(10)},
                             row.real(11),        row.string(12)};
  }
  return found;
}

void Journal::write(const WorkflowRun& run, const std::string& step, int64_t place, const JournalEntry& entry) {
  change("REPLACE INTO statements VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, ''))", run.number, step, place,
         entry.digest, kStateNames[static_cast<size_t>(entry.state)], entry.catalog_size,
         int64_t{entry.has_lasting_effect}, entry.tag, entry.rows.read, entry.rows.written, entry.rows.rejected,
         entry.seconds, entry.error);
}

std::map<int64_t, std::string> Journal::checkpoints(const WorkflowRun& run, const std::string& step) {
  std::map<int64_t, std::string> found;
  for (Query row(database_, "SELECT place, relations FROM checkpoints WHERE run = ? AND step = ?", run.number, step);
       row.step();)
    found[row.integer(0)] = row.string(1);
  return found;
}

std::vector<std::string> Journal::all_checkpoints() {
  std::vector<std::string> found;
  for (Query row(database_, "SELECT relations FROM checkpoints"); row.step();) found.push_back(row.string(0));
  return found;
}

void Journal::add_checkpoint(const WorkflowRun& run, const std::string& step, int64_t place,
                             const std::string& checkpoint) {
  change("REPLACE INTO checkpoints VALUES (?, ?, ?, ?)", run.number, step, place, checkpoint);
}

void Journal::keep_only_checkpoint(const WorkflowRun& run, const std::string& step, int64_t place) {
  change("DELETE FROM checkpoints WHERE run = ? AND step = ? AND place <> ?", run.number, step, place);
}

}  // namespace tenon::tools
