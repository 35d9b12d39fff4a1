#pragma once

#include <map>

#include "shell/backend.h"
#include "shell/copy_streams.h"
#include "shell/output.h"
#include "shell/report.h"
#include "tools/print/printer.h"

namespace tenon::shell {

// What the backslash commands change.
struct Preferences {
  tools::Layout layout;
  std::map<std::string, std::string> variables;
  bool shows_timing = false;
  bool shows_tags = false;  // a statement that returns no rows says what it did
};

// Thrown by \q.
class Quit : public std::exception {};

// Runs statements and backslash commands, prints their results and reports their errors.
class Runner {
 public:
  Runner(Backend& backend, Preferences preferences) : backend_(backend), preferences_(std::move(preferences)) {
    backend_.set_copy_streams(&copy_);
  }
  ~Runner() { backend_.set_copy_streams(nullptr); }
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;

  // Each stops at the first statement that fails, and then returns false, unless ON_ERROR_STOP is off.
  // This one runs those that have their semicolon, and leaves the rest in `pending`.
  bool run_complete(PendingText& pending);
  bool run_all(PendingText pending);
  // "-" is standard input. Statements run as they arrive.
  bool run_file(const std::string& path);

  // Runs one statement as it is, and throws its error. Gives its tag, or an empty one if it returned rows.
  std::string execute(std::string_view sql);
  // A result of the shell's own.
  void show(engine::Result& result);

  // Whether it has gone on after a failure.
  [[nodiscard]] bool has_passed_failure() const { return has_passed_failure_; }
  [[nodiscard]] Backend& backend() { return backend_; }
  [[nodiscard]] Preferences& preferences() { return preferences_; }
  [[nodiscard]] Output& output() { return output_; }
  // The last statement that returned rows, other than an EXPLAIN.
  [[nodiscard]] const std::string& last_query() const { return last_query_; }
  [[nodiscard]] std::string with_variables(std::string_view text) const;

 private:
  bool run(PendingText& pending, bool to_the_end);
  bool run_part(Origin origin);
  [[nodiscard]] bool stops_at_failure() const;
  void print(engine::Result& result, const std::function<void()>& before_output);
  void tell_notices();

  Backend& backend_;
  Preferences preferences_;
  Output output_;
  ShellCopyStreams copy_{output_};
  std::string last_query_;
  size_t file_depth_ = 0;
  bool has_passed_failure_ = false;
};

}  // namespace tenon::shell
