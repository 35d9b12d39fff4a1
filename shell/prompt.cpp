#include "shell/prompt.h"

#include <unistd.h>

#include <fstream>

#include "core/parse.h"
#include "io/output_file.h"
#include "shell/interrupts.h"
#include "shell/line_editor.h"

namespace tenon::shell {
namespace {

std::string edited_in_editor(const std::string& text) {
  std::string path = std::filesystem::temp_directory_path() / "tenon-XXXXXX.sql";
  const int file = mkstemps(path.data(), 4);
  if (file < 0) throw system_error("make a file to edit", errno);
  const bool is_written = write_fully(file, text + '\n') == 0;
  close(file);
  setenv("TENON_EDITED", path.c_str(), 1);  // so that no shell reads the path as a command
  const bool is_edited = is_written && std::system(R"(${VISUAL:-${EDITOR:-editor}} "$TENON_EDITED")") == 0;
  std::string result;
  std::getline(std::ifstream(path), result, '\0');
  unlink(path.c_str());
  if (!is_edited) throw Error(SqlState::kIoError, "the editor failed").hint("Set EDITOR.");
  return std::string(trim_blanks(result));
}

class Prompt {
 public:
  explicit Prompt(Runner& runner) : runner_(runner), editor_(runner.backend()) {}

  bool run() {
    while (!Interrupts::pending()) {
      const std::optional<std::string> line = editor_.read(pending_.text);
      if (line) {
        take(*line);
      } else {
        tell("");
        if (!Interrupts::pending()) {
          runner_.run_all(std::move(pending_));
          return true;
        }
        pending_ = {};
      }
      Interrupts::dismiss();
    }
    return false;
  }

 private:
  void take(const std::string& line) {
    const std::string_view word = trim_blanks(std::string_view(line).substr(0, line.find(';')));
    const bool is_in_quotes = !pending_.text.empty() && !engine::split_script(pending_.text + ";").empty() &&
                              !engine::split_script(pending_.text + ";").back().terminated;
    if (pending_.text.empty() && (word == "quit" || word == "exit")) throw Quit();
    if (pending_.text.empty() && word == "help") return void(runner_.run_all({.text = "\\?"}));
    if (is_in_quotes || !word.starts_with('\\')) return add(line);
    const std::string typed = pending_.text.empty() ? last_entry_ : std::string(trim_blanks(pending_.text));
    if (word == "\\r" || word == "\\g" || word == "\\e") pending_ = {};
    if (word == "\\g") return add(typed + (typed.ends_with(';') ? "\n" : "\n;\n"));
    if (word == "\\e") return edit(typed);
    if (word == "\\r") return;
    editor_.remember(std::string(trim_blanks(line)));
    runner_.run_all({.text = line});
  }

  void add(const std::string& line) {
    pending_.text += line;
    const std::vector<engine::StatementText> statements = sql::split_script_with_commands(pending_.text);
    const bool complete = statements.empty() || statements.back().terminated;
    if (complete && !statements.empty()) editor_.remember(last_entry_ = trim_blanks(pending_.text));
    if (!runner_.run_complete(pending_) || complete) pending_ = {};
  }

  void edit(const std::string& text) {
    try {
      editor_.propose(edited_in_editor(text));
    } catch (const std::exception&) {
      report(current_error());
      editor_.propose(text);
    }
  }

  Runner& runner_;
  LineEditor editor_;
  PendingText pending_;
  std::string last_entry_;
};

}  // namespace

bool run_prompt(Runner& runner) {
  runner.preferences().shows_tags = true;
  runner.output().use_pager(true);
  tell("Tenon " TENON_VERSION ". End a statement with a semicolon. \\? lists the commands, and \\q leaves.");
  return Prompt(runner).run();
}

}  // namespace tenon::shell
