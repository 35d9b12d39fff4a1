// What a workflow's runs have done, kept in a folder beside it. docs/workflows.md describes the tables.
#pragma once

#include "connectors/sqlite/database.h"
#include "io/protected_file.h"
#include "tools/workflow/definition.h"

namespace tenon::tools {

struct WorkflowRun {
  int64_t number = 0;
  std::string token;  // unlike that of any other run, anywhere
  std::filesystem::path directory;
  Parameters parameters;
  bool is_finished = false;
};

struct RowCounts {
  int64_t read = 0;
  int64_t written = 0;
  int64_t rejected = 0;
};

struct JournalEntry {
  // kStarted after a kill: it may have taken effect.
  enum class State : uint8_t { kStarted, kFailed, kDone };

  std::string digest;  // of the statement's text
  State state = State::kStarted;
  int64_t catalog_size = 0;  // before it started
  bool has_lasting_effect = false;
  std::string tag;  // empty for a query
  RowCounts rows;
  double seconds = 0;
  std::string error;
};

// Each change is on disk when its call returns.
class Journal {
 public:
  // Throws 55006 while another process has it.
  explicit Journal(const std::filesystem::path& folder);

  [[nodiscard]] std::optional<WorkflowRun> last_run();
  // Whether a statement of the run has, or may have, changed anything.
  [[nodiscard]] bool has_marks(const WorkflowRun& run);
  // The same for the rows of a database.
  [[nodiscard]] bool has_loads(const WorkflowRun& run);
  [[nodiscard]] WorkflowRun start_run(const Parameters& parameters);
  void set_parameters(const Parameters& parameters);
  void finish_run(const WorkflowRun& run);

  [[nodiscard]] bool is_done(const WorkflowRun& run, const std::string& step);
  void finish_step(const WorkflowRun& run, const std::string& step);
  // By the statements' places in the step, from 1.
  [[nodiscard]] std::map<int64_t, JournalEntry> entries(const WorkflowRun& run, const std::string& step);
  void write(const WorkflowRun& run, const std::string& step, int64_t place, const JournalEntry& entry);

  // A checkpoint has the session's relations as they were after the statement at its place.
  [[nodiscard]] std::map<int64_t, std::string> checkpoints(const WorkflowRun& run, const std::string& step);
  [[nodiscard]] std::vector<std::string> all_checkpoints();
  void add_checkpoint(const WorkflowRun& run, const std::string& step, int64_t place, const std::string& checkpoint);
  void keep_only_checkpoint(const WorkflowRun& run, const std::string& step, int64_t place);
  // Makes all the changes of `work`, or none.
  void at_once(const std::function<void()>& work);

 private:
  class FolderLock {
   public:
    explicit FolderLock(const std::filesystem::path& folder);
    ~FolderLock();
    FolderLock(const FolderLock&) = delete;
    FolderLock& operator=(const FolderLock&) = delete;

   private:
    int descriptor_ = -1;
  };

  template <typename... Values>
  void change(const std::string& sql, const Values&... values) {
    connectors::sqlite::Statement(database_, sql, values...).step();
  }

  FolderLock lock_;
  ProtectedFile file_;
  connectors::sqlite::Database database_;
};

}  // namespace tenon::tools
