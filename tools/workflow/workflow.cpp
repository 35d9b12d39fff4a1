// The journal has an entry for each statement before it starts, and again after it ends. A kill between the two leaves
// it in doubt. A commit stores a receipt, which then tells whether it was made. What has no commit is run again: a file
// is replaced whole. A transaction block leaves its mark only at its end, so it is run again as a whole.
//
// What has left a mark may have been computed from the temporary tables, so what follows it must find the same rows.
// They are saved in a checkpoint before each commit or write, in case it is left in doubt, and after each mark.
#include "tools/workflow/workflow.h"

#include "core/display.h"
#include "core/names.h"
#include "core/parse.h"
#include "engine/database.h"
#include "tools/workflow/checkpoint.h"
#include "tools/workflow/journal.h"
#include "wire/crypto.h"

namespace tenon::tools {
namespace {

using EntryState = JournalEntry::State;
using WorkflowClock = std::chrono::steady_clock;

constexpr std::string_view kStartOverHint = "To run every step again, use --restart.";

double seconds_since(WorkflowClock::time_point start) {
  return std::chrono::duration<double>(WorkflowClock::now() - start).count();
}

std::string digest_of(std::string_view text) { return wire::to_base64(wire::sha256(text)); }

int64_t count_in_tag(const std::string& tag) {
  int64_t count = 0;
  return parse_integer(tag.substr(tag.rfind(' ') + 1), count) == Parsed::kOk ? count : 0;
}

// Whether that is how a statement fails which has already added to the catalog, or taken from it.
bool is_repeat(std::string_view sql, const Error& error, int64_t growth) {
  constexpr std::array kTaken{SqlState::kDuplicateTable, SqlState::kDuplicateSchema, SqlState::kDuplicateObject};
  constexpr std::array kMissing{SqlState::kUndefinedTable, SqlState::kInvalidSchemaName, SqlState::kUndefinedObject};
  const std::string verb = ascii_lower(take_while(sql, is_letter));
  return growth > 0
             ? (verb == "create" || verb == "import") && std::ranges::count(kTaken, error.state()) > 0
             : growth < 0 && (verb == "drop" || verb == "call") && std::ranges::count(kMissing, error.state()) > 0;
}

// A commit may have reached the server though no answer came, or have been followed by a fault. Memory can run out at
// any point of a write. A scorecard that fails has only added to its history.
bool leaves_doubt(const Error& error, const engine::Session& session, bool has_begun_write) {
  return (has_begun_write && error.state() == SqlState::kOutOfMemory) || error.state() == SqlState::kQueryCanceled ||
         error.state().code().starts_with("08") || (session.has_lasting_effect() && error.state().code() != "23514");
}

// Whether a statement with that tag changes a session's settings, transaction, cursors or prepared statements.
bool changes_session_mode(std::string_view tag) {
  constexpr std::array<std::string_view, 12> kVerbs{"SET",     "RESET",   "BEGIN", "COMMIT", "ROLLBACK", "SAVEPOINT",
                                                    "RELEASE", "DECLARE", "MOVE",  "CLOSE",  "PREPARE",  "DEALLOCATE"};
  return std::ranges::count(kVerbs, take_while(tag, is_letter)) > 0;
}

class StepRunner {
 public:
  StepRunner(const Step& step, const WorkflowRun& run, Journal& journal, CheckpointFiles& files,
             std::shared_ptr<engine::Database> database, const WorkflowHost& host)
      : step_(step),
        run_(run),
        journal_(journal),
        files_(files),
        host_(host),
        database_(std::move(database)),
        session_(database_),
        earlier_(journal.entries(run, step.name)),
        checkpoints_(journal.checkpoints(run, step.name)) {
    session_.set_working_directory(run.directory);
    session_.state().before_write = [this] { save_before_write(); };
    session_.state().before_commit = [this](const catalog::Relation* table) { save_before_commit(table); };
  }

  bool run(const std::vector<WorkflowStatement>& settings) {
    const WorkflowClock::time_point start = WorkflowClock::now();
    settle_doubt();
    const int64_t settled = count_settled();
    WorkflowStatement current;
    try {
      for (const WorkflowStatement& setting : settings) host_.execute(session_, (current = filled(setting)).text);
      const bool has_checkpoint = restore_checkpoint(settled);
      for (const WorkflowStatement& statement : step_.statements) {
        current = filled(statement);
        if (++place_ > settled) {
          run_anew(current.text, place_);
          continue;
        }
        const JournalEntry& entry = earlier_.at(place_);
        add_to_total(entry.rows);
        has_checkpoint ? restore_mode(current.text, entry) : make_again(current.text, entry);
      }
      if (session_.has_uncommitted_writes()) {
        throw Error(SqlState::kActiveTransaction, "the step ends inside a transaction, which is rolled back")
            .hint("End it with COMMIT.");
      }
    } catch (const Error& error) {
      host_.report(error, current);
      return false;
    }
    journal_.finish_step(run_, step_.name);
    files_.keep_only(journal_.all_checkpoints());
    host_.log(fmt::format("step {}: {} rows read, {} written, {} rejected, in {}", step_.name, total_.read,
                          total_.written, total_.rejected, display_seconds(seconds_since(start))));
    return true;
  }

 private:
  [[nodiscard]] WorkflowStatement filled(const WorkflowStatement& statement) const {
    return {with_parameters(statement.text, run_.parameters), statement.line};
  }

  [[nodiscard]] bool is_stored(const ReceiptPlace& receipt) const {
    if (!receipt.table) return database_->catalog().has_receipt(receipt.id);
    const auto context = std::make_shared<StatementContext>(
        MemoryPool::make(MemoryPool::Level::kStatement, nullptr, MemoryPool::kNoLimit),
        std::make_shared<Cancellation>(), session_.settings(), nullptr);
    const StatementScope scope(*context);
    const std::shared_ptr<const catalog::Snapshot> catalog = database_->catalog().snapshot();
    connectors::Receipt found{receipt.id};
    connectors::find_wrapper(catalog->server(receipt.table->foreign()->server).wrapper)
        .write(catalog->definition_of(*receipt.table), {.kind = connectors::WriteKind::kFindReceipt, .receipt = &found},
               {context->cancellation});
    return found.was_found;
  }

  // A statement whose commit was made is done, though its counts are lost.
  void settle_doubt() {
    for (auto& [place, entry] : earlier_) {
      if (entry.state != EntryState::kStarted || !checkpoints_.contains(place)) continue;
      if (const ReceiptPlace receipt = CheckpointFiles::receipt_in(checkpoints_.at(place));
          receipt.id.empty() || !is_stored(receipt))
        continue;
      entry.state = EntryState::kDone;
      entry.has_lasting_effect = true;
      journal_.write(run_, step_.name, place, entry);
    }
  }

  // The statements up to the last that has left a mark, or up to a write that is in doubt. They must still be the ones
  // that ran.
  [[nodiscard]] int64_t count_settled() const {
    int64_t settled = 0;
    for (const auto& [place, entry] : earlier_) {
      if (entry.state == EntryState::kDone && entry.has_lasting_effect) settled = place;
    }
    const auto unfinished =
        std::ranges::find_if(earlier_, [](const auto& each) { return each.second.state != EntryState::kDone; });
    if (unfinished != earlier_.end() && unfinished->second.state == EntryState::kStarted &&
        checkpoints_.contains(unfinished->first - 1))
      settled = std::max(settled, unfinished->first - 1);
    for (int64_t place = 1; place <= settled; ++place) {
      if (place <= std::ssize(step_.statements) &&
          digest_of(filled(step_.statements[place - 1]).text) == earlier_.at(place).digest)
        continue;
      throw Error(SqlState::kObjectNotInPrerequisiteState, "statement {} of step \"{}\" has changed since it ran",
                  place, step_.name)
          .hint("Put it back, and change only what follows statement {}. {}", settled, kStartOverHint);
    }
    return settled;
  }

  void add_to_total(const RowCounts& rows) {
    total_ = {total_.read + rows.read, total_.written + rows.written, total_.rejected + rows.rejected};
  }

  bool restore_checkpoint(int64_t place) {
    // Any other is of statements that now run anew.
    if (!checkpoints_.empty()) journal_.keep_only_checkpoint(run_, step_.name, place);
    const auto found = checkpoints_.find(place);
    if (found == checkpoints_.end()) return false;
    files_.restore(found->second, session_.state());
    saved_place_ = place;
    return true;
  }

  void save_before_write() {
    writing_place_ = place_;
    if (saved_place_ >= place_ - 1 || session_.in_transaction()) return;
    journal_.add_checkpoint(run_, step_.name, place_ - 1, files_.save(session_.state()));
    saved_place_ = place_ - 1;
  }

  void save_before_commit(const catalog::Relation* table) {
    writing_place_ = committing_place_ = place_;
    const ReceiptPlace receipt{session_.state().receipt, table != nullptr ? std::optional(*table) : std::nullopt};
    journal_.add_checkpoint(run_, step_.name, place_, files_.save(session_.state(), receipt));
  }

  void settle(int64_t place, const JournalEntry& entry) {
    const std::string checkpoint = files_.save(session_.state());
    journal_.at_once([&] {
      journal_.write(run_, step_.name, place, entry);
      journal_.add_checkpoint(run_, step_.name, place, checkpoint);
      journal_.keep_only_checkpoint(run_, step_.name, place);
    });
    saved_place_ = place;
    files_.keep_only(journal_.all_checkpoints());
  }

  void restore_mode(const std::string& sql, const JournalEntry& entry) {
    if (entry.tag == "DISCARD ALL") {
      for (const char* part : {"CLOSE ALL", "RESET ALL"}) host_.execute(session_, part);
    } else if (changes_session_mode(entry.tag)) {
      host_.execute(session_, sql);
    }
  }

  // A run that began under version 1 of the journal has no checkpoint, so its tables can only be read again.
  void make_again(const std::string& sql, const JournalEntry& entry) {
    if (entry.has_lasting_effect || entry.tag.empty()) return;
    if (const std::string tag = host_.execute(session_, sql); tag != entry.tag) {
      throw Error(SqlState::kObjectNotInPrerequisiteState, "the step's temporary table cannot be made as it was")
          .detail("The statement gave {} then, and gives {} now.", entry.tag, tag)
          .hint("Its sources have changed. {}", kStartOverHint);
    }
  }

  [[nodiscard]] int64_t catalog_size() const {
    const std::shared_ptr<const catalog::Snapshot> snapshot = database_->catalog().snapshot();
    const catalog::Contents& all = snapshot->contents();
    return static_cast<int64_t>(all.schemas.size() + all.servers.size() + all.relations.size() +
                                all.access.roles.size() + all.rules.size());
  }

  void run_anew(const std::string& sql, int64_t place) {
    JournalEntry entry{.digest = digest_of(sql), .catalog_size = catalog_size()};
    const auto before = earlier_.find(place);
    const bool is_in_doubt = before != earlier_.end() && before->second.state == EntryState::kStarted;
    const int64_t growth =
        is_in_doubt && before->second.digest == entry.digest ? entry.catalog_size - before->second.catalog_size : 0;
    entry.catalog_size -= growth;
    // What it is, if it turns out to have committed.
    entry.tag = session_.in_transaction() ? "COMMIT" : "INSERT 0 0";
    journal_.write(run_, step_.name, place, entry);
    if (!session_.in_transaction())
      session_.set_receipt(fmt::format("{}-{}-{}", run_.token, digest_of(step_.name).substr(0, 16), place));
    const WorkflowClock::time_point start = WorkflowClock::now();
    try {
      entry.tag = host_.execute(session_, sql);
      // A resumed step runs its calls of set_config again, as it does a SET.
      if (session_.state().setting_calls && !session_.has_lasting_effect()) entry.tag = "SET";
      block_has_lasting_effect_ |= session_.has_lasting_effect();
      entry.has_lasting_effect = !session_.in_transaction() && std::exchange(block_has_lasting_effect_, false);
      // So that the journal tells a load from a file that was written.
      if (committing_place_ == place && entry.tag.starts_with("COPY"))
        entry.tag = fmt::format("INSERT 0 {}", count_in_tag(entry.tag));
    } catch (const Error& error) {
      if (!is_repeat(sql, error, growth)) {
        if (!is_in_doubt && !leaves_doubt(error, session_, writing_place_ == place)) entry.state = EntryState::kFailed;
        entry.error = error.state().code();
        entry.seconds = seconds_since(start);
        journal_.write(run_, step_.name, place, entry);
        throw;
      }
      entry.has_lasting_effect = true;
    }
    const exec::Figures figures = session_.figures();
    entry.rows = {static_cast<int64_t>(figures.rows_read),
                  session_.has_lasting_effect() || session_.state().writes_outside ? count_in_tag(entry.tag) : 0,
                  static_cast<int64_t>(figures.rows_rejected)};
    entry.state = EntryState::kDone;
    entry.seconds = seconds_since(start);
    entry.has_lasting_effect ? settle(place, entry) : journal_.write(run_, step_.name, place, entry);
    add_to_total(entry.rows);
  }

  const Step& step_;
  const WorkflowRun& run_;
  Journal& journal_;
  CheckpointFiles& files_;
  const WorkflowHost& host_;
  std::shared_ptr<engine::Database> database_;
  engine::Session session_;
  std::map<int64_t, JournalEntry> earlier_;
  std::map<int64_t, std::string> checkpoints_;  // of the earlier try
  int64_t place_ = 0;
  int64_t saved_place_ = 0;
  int64_t writing_place_ = 0;
  int64_t committing_place_ = 0;
  bool block_has_lasting_effect_ = false;
  RowCounts total_;
};

void keep_parameters(const Workflow& workflow, const Parameters& given, WorkflowRun& run) {
  for (const auto& [name, value] : given) {
    if (run.parameters.emplace(name, value).first->second == value) continue;
    throw Error(SqlState::kObjectNotInPrerequisiteState, "run {} began with another value of parameter \"{}\"",
                run.number, name)
        .hint("Leave it out to go on with that value. {}", kStartOverHint);
  }
  std::erase_if(run.parameters, [&](const auto& entry) {
    return !workflow.parameters.contains(entry.first) && !given.contains(entry.first);
  });
  run.parameters = complete_parameters(workflow, run.parameters);
}

}  // namespace

bool run_workflow(const WorkflowOptions& options, const WorkflowHost& host) {
  using Start = WorkflowOptions::Start;
  const Workflow workflow = read_workflow(options.file);
  const std::filesystem::path folder = options.state_folder.value_or(options.file.native() + ".state");
  const std::filesystem::path own_catalog = folder / "catalog.tenon";
  const bool has_own_catalog = !options.catalog && !workflow.catalog;
  const auto remove_own_catalog = [&] {
    if (!has_own_catalog) return;
    for (const char* ending : {"-journal", "-wal", "-shm", ""}) std::filesystem::remove(own_catalog.native() + ending);
    std::filesystem::remove_all(own_catalog.native() + std::string(kTablesEnding));
  };
  Journal journal(folder);
  CheckpointFiles files(folder / "journal.db.tables");
  std::optional<WorkflowRun> run = journal.last_run();
  if (!run && has_own_catalog && exists(own_catalog)) {
    throw Error(SqlState::kObjectInUse, "\"{}\" is not this workflow's, and a run would remove it",
                own_catalog.native())
        .hint("Name another folder with --state.");
  }
  if (run && options.start == Start::kResume) {
    if (run->is_finished) {
      host.log(fmt::format("run {} has finished, so there is nothing to resume", run->number));
      return true;
    }
    keep_parameters(workflow, options.parameters, *run);
    journal.set_parameters(run->parameters);
  } else {
    if (run && !run->is_finished && options.start == Start::kNew && journal.has_loads(*run)) {
      throw Error(SqlState::kObjectNotInPrerequisiteState, "run {} of the workflow has not finished", run->number)
          .detail("It may have loaded rows, which a new run would load again.")
          .hint("To go on from where it stopped, use --resume. {}", kStartOverHint);
    }
    run = journal.start_run(complete_parameters(workflow, options.parameters));
  }
  files.keep_only(journal.all_checkpoints());
  if (!journal.has_marks(*run)) remove_own_catalog();
  const std::shared_ptr<engine::Database> database =
      engine::open_database(options.catalog.value_or(workflow.catalog.value_or(own_catalog)), options.settings);
  for (const Step& step : workflow.steps) {
    if (journal.is_done(*run, step.name)) {
      host.log(fmt::format("step {}: already done", step.name));
    } else if (!StepRunner(step, *run, journal, files, database, host).run(workflow.settings)) {
      host.log(fmt::format("step {}: failed. To go on from there, run the workflow with --resume.", step.name));
      return false;
    }
  }
  journal.finish_run(*run);
  files.keep_only({});
  remove_own_catalog();
  host.log(fmt::format("run {} has finished", run->number));
  return true;
}

}  // namespace tenon::tools
