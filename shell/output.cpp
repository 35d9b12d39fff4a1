#include "shell/output.h"

#include <unistd.h>

#include <utility>

#include <sys/stat.h>
#include <sys/wait.h>
#include "core/display.h"
#include "core/parse.h"
#include "io/protected_file.h"
#include "shell/interrupts.h"
#include "shell/terminal.h"

namespace tenon::shell {
namespace {

bool fills_screen(std::string_view text, TerminalSize size) {
  size_t rows = 1;  // the prompt's
  for (; !text.empty() && rows <= size.rows; take_char(text, '\n')) {
    std::string_view line = take_while(text, [](char c) { return c != '\n'; });
    rows += 1 + (std::max<size_t>(display_width(line), 1) - 1) / size.columns;
  }
  return rows > size.rows;
}

}  // namespace

void Output::redirect(const std::string& target) {
  Stream opened(nullptr, std::fclose);
  if (target.starts_with('|')) {
    opened = {popen(target.c_str() + 1, "we"), pclose};
  } else if (!target.empty()) {
    require_unprotected(target, target);
    opened.reset(std::fopen(target.c_str(), "we"));
  }
  if (const int number = errno; !opened && !target.empty())
    throw system_error(fmt::format("open \"{}\"", target), number);
  target_ = std::move(opened);
}

bool Output::is_terminal() const { return !target_ && isatty(STDOUT_FILENO) != 0; }

bool Output::is_file() const {
  struct stat status {};
  return fstat(target_ ? fileno(target_.get()) : STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode);
}

void Output::write(std::string& text) {
  const TerminalSize size = wants_pager_ && !pager_ && !target_ ? terminal_size(STDOUT_FILENO) : TerminalSize();
  if (size.rows > 0 && size.columns > 0) {
    held_ += std::exchange(text, {});
    if (!fills_screen(held_, size)) return;
    start_pager();
    text = std::exchange(held_, {});
  }
  send(text);
  text.clear();
}

void Output::start_pager() {
  const char* named = environment_value("PAGER");
  // Debian's `pager` is less or more. Elsewhere either may be missing, and the rows must still be seen.
  const std::string command = *named != '\0' ? named : "$(command -v pager less more cat | head -n 1)";
  pager_.reset(popen(("export LESS=\"${LESS--RSX}\"; " + command).c_str(), "we"));
  if (!pager_) throw system_error("start the pager", errno);
}

void Output::end_result() {
  constexpr int kNotFound = 127;
  if (pager_) {
    const int status = pclose(pager_.release());
    if (WIFEXITED(status) && WEXITSTATUS(status) == kNotFound)
      throw Error(SqlState::kUndefinedFile, "the pager could not be run").hint("Set PAGER, or type \\pager off.");
  }
  send(std::exchange(held_, {}));
}

void Output::send(std::string_view bytes) const {
  FILE* stream = pager_ ? pager_.get() : target_ ? target_.get() : stdout;
  while (!bytes.empty()) {
    Interrupts::check();
    const ssize_t count = ::write(fileno(stream), bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EPIPE && !target_) {
      pager_ ? throw PagerClosed() : throw OutputClosed();
    } else if (errno != EINTR) {
      throw system_error(target_ ? "write to the target of \\o" : "write to standard output", errno);
    }
  }
}

}  // namespace tenon::shell
