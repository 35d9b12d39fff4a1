#include "shell/prompt.h"

#include <histedit.h>

#include <clocale>

#include "shell/interrupts.h"

namespace tenon::shell {
namespace {

constexpr int kHistorySize = 1000;

// libedit, with a history that lasts for the session: statements can hold passwords, so none is saved.
class LineEditor {
 public:
  LineEditor() {
    // Statements are UTF-8, and in the C locale libedit would drop every byte that is not ASCII.
    std::setlocale(LC_CTYPE, "C.UTF-8");
    editor_.reset(el_init("tenon", stdin, stderr, stderr));
    history_.reset(history_init());
    if (!editor_ || !history_) throw std::bad_alloc();
    history(history_.get(), &event_, H_SETSIZE, kHistorySize);
    el_set(editor_.get(), EL_CLIENTDATA, this);
    el_set(editor_.get(), EL_PROMPT, &current_prompt);
    el_set(editor_.get(), EL_EDITOR, "emacs");
    el_set(editor_.get(), EL_SIGNAL, 1);
    el_set(editor_.get(), EL_HIST, history, history_.get());
  }

  // With its line feed. Nothing at the end of input, or after a signal.
  std::optional<std::string> read(std::string prompt) {
    prompt_ = std::move(prompt);
    int count = 0;
    const char* line = el_gets(editor_.get(), &count);
    return line != nullptr && count > 0 ? std::optional<std::string>(line) : std::nullopt;
  }

  void remember(const std::string& entry) { history(history_.get(), &event_, H_ENTER, entry.c_str()); }

 private:
  static char* current_prompt(EditLine* editor) {
    void* self = nullptr;
    el_get(editor, EL_CLIENTDATA, &self);
    return static_cast<LineEditor*>(self)->prompt_.data();
  }

  std::unique_ptr<History, decltype(&history_end)> history_{nullptr, history_end};
  std::unique_ptr<EditLine, decltype(&el_end)> editor_{nullptr, el_end};
  HistEvent event_{};
  std::string prompt_;
};

std::string trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(" \t\r\n") + 1));
}

bool asks_to_leave(std::string_view line) {
  const std::string word = trimmed(line.substr(0, line.find(';')));
  return word == "\\q" || word == "quit" || word == "exit";
}

}  // namespace

bool run_prompt(Runner& runner) {
  runner.show_tags();
  LineEditor editor;
  tell("Tenon " TENON_VERSION ". End a statement with a semicolon. Ctrl-C cancels it; \\q or Ctrl-D leaves.");
  PendingText pending;
  while (!Interrupts::pending()) {
    const std::optional<std::string> line = editor.read(pending.text.empty() ? "tenon> " : "   ... ");
    if (!line) {
      tell("");
      if (!Interrupts::pending()) {
        runner.run_all(std::move(pending));
        return true;
      }
      pending = {};
    } else if (pending.text.empty() && asks_to_leave(*line)) {
      return true;
    } else {
      pending.text += *line;
      const std::vector<engine::StatementText> statements = engine::split_script(pending.text);
      const bool complete = statements.empty() || statements.back().terminated;
      if (complete && !statements.empty()) editor.remember(trimmed(pending.text));
      if (!runner.run_complete(pending) || complete) pending = {};
    }
    Interrupts::dismiss();
  }
  return false;
}

}  // namespace tenon::shell
