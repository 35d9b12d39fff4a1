#include "shell/copy_streams.h"

#include <unistd.h>

#include "core/memory.h"

namespace tenon::shell {
namespace {

// Gives `take` the lines before \. or, without `has_end_mark`, all that there is.
void pass_on_rows(PendingText& input, bool has_end_mark, const std::function<void(std::string_view)>& take) {
  for (bool has_ended = false; !has_ended;) {
    const std::string_view text = input.text;
    size_t start = has_end_mark ? 0 : text.size();
    for (size_t end = 0; (end = text.find('\n', start)) != std::string_view::npos; start = end + 1) {
      if (const std::string_view line = text.substr(start, end - start); line != "\\." && line != "\\.\r") continue;
      take(text.substr(0, start));
      return input.drop(end + 1);
    }
    take(text.substr(0, start));
    input.drop(start);
    has_ended = input.read_more() == 0;
  }
  take(input.text);
  input.drop(input.text.size());
}

}  // namespace

void ShellCopyStreams::receive(Shape shape, const std::function<void(std::string_view)>& take) {
  if (script_ == nullptr || script_->descriptor < 0) {
    PendingText input{.file = "<stdin>", .descriptor = STDIN_FILENO};
    return pass_on_rows(input, !shape.is_binary && isatty(STDIN_FILENO) != 0, take);
  }
  has_taken_rows_ = true;
  script_->drop(end_);
  while (script_->text.find('\n') == std::string::npos && script_->read_more() > 0) {
  }
  const size_t line_end = std::min(script_->text.find('\n'), script_->text.size());
  const std::string_view rest = std::string_view(script_->text).substr(0, line_end);
  if (const size_t more = rest.find_first_not_of("; \t\r");
      more != std::string_view::npos && !rest.substr(more).starts_with("--"))
    throw Error(SqlState::kSyntaxError, "COPY FROM STDIN must be the last statement of its line");
  script_->drop(std::min(line_end + 1, script_->text.size()));
  pass_on_rows(*script_, !shape.is_binary, take);
}

void ShellCopyStreams::send(std::string_view bytes) {
  unsent_ += bytes;
  if (unsent_.size() >= 64 * kKilobyte) output_.write(unsent_);
}

void ShellCopyStreams::end_sending() {
  output_.write(unsent_);
  output_.end_result();
}

}  // namespace tenon::shell
