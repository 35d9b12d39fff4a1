#include "shell/line_editor.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <clocale>
#include <deque>
#include <fstream>
#include <map>
#include <utility>

#include "core/display.h"
#include "core/names.h"
#include "core/parse.h"
#include "io/output_file.h"
#include "io/protected_file.h"
#include "shell/report.h"
#include "shell/terminal.h"
#include "wire/socket.h"

namespace tenon::shell {
namespace {

constexpr size_t kHistorySize = 1000;
constexpr size_t kMostListedChoices = 120;
// In the file an entry is one line, and this stands for a line break within it, as in psql's.
constexpr char kSavedBreak = '\x01';

std::filesystem::path history_path() {
  if (const char* named = std::getenv("TENON_HISTORY")) return named;
  const std::filesystem::path state = environment_value("XDG_STATE_HOME");
  const std::filesystem::path home = environment_value("HOME");
  return state.is_absolute() ? state / "tenon/history" : home.is_absolute() ? home / ".local/state/tenon/history" : "";
}

bool may_hold_secret(std::string_view entry) {
  const std::string lower = ascii_lower(entry);
  const auto has = [&](std::string_view word) { return lower.find(word) != std::string::npos; };
  return has("password") || has("pwd") || has("secret") || has("token") || has("\\set") ||
         (has("server") && has("connection"));
}

void list_choices(const std::vector<std::string>& choices) {
  const size_t count = std::min(choices.size(), kMostListedChoices);
  size_t width = 0;
  for (size_t i = 0; i < count; ++i) width = std::max(width, display_width(printable(choices[i])) + 2);
  const size_t across = std::max<size_t>(std::max<size_t>(terminal_size(STDERR_FILENO).columns, 40) / width, 1);
  std::string text;
  for (size_t i = 0; i < count; ++i) {
    const std::string shown = printable(choices[i]);
    text += (i % across == 0 ? "\n" : "") + shown + std::string(width - 1 - display_width(shown), ' ');
  }
  tell(count < choices.size() ? fmt::format("{}\nand {} more", text, choices.size() - count) : text);
}

bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

int characters_in(std::string_view text) {
  return static_cast<int>(std::ssize(text) - std::ranges::count_if(text, continues_character));
}

}  // namespace

LineEditor::LineEditor(Backend& backend) : backend_(backend), history_file_(history_path()) {
  // Statements are UTF-8, and in the C locale libedit would drop every byte that is not ASCII.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  editor_.reset(el_init("tenon", stdin, stderr, stderr));
  history_.reset(history_init());
  if (!editor_ || !history_) throw std::bad_alloc();
  history(history_.get(), &event_, H_SETSIZE, static_cast<int>(kHistorySize));
  history(history_.get(), &event_, H_SETUNIQUE, 1);
  EditLine* editor = editor_.get();
  el_set(editor, EL_CLIENTDATA, this);
  el_set(
      editor, EL_PROMPT, +[](EditLine* own) { return owner_of(own).prompt_.data(); });
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_SIGNAL, 1);
  el_set(editor, EL_HIST, history, history_.get());
  // An action cannot call one of libedit's own, so it types a key of those that start with ^X.
  const std::map<const char*, const char*> keys{
      {"^R", "em-inc-search-prev"}, {"^W", "ed-delete-prev-word"}, {"\\e[3~", "ed-delete-next-char"},
      {"\\e[1;5C", "em-next-word"}, {"\\e[1;5D", "ed-prev-word"},  {"^Xp", "ed-prev-history"},
      {"^Xn", "ed-next-history"},   {"^Xu", "ed-prev-line"},       {"^Xd", "ed-next-line"}};
  for (const auto& [key, action] : keys) el_set(editor, EL_BIND, key, action, nullptr);
  add_action<&LineEditor::on_tab>(L"tenon-complete", {L"^I"});
  add_action<&LineEditor::on_up>(L"tenon-up", {L"\\e[A", L"\\eOA", L"^P"});
  add_action<&LineEditor::on_down>(L"tenon-down", {L"\\e[B", L"\\eOB", L"^N"});
  add_action<&LineEditor::on_line_start>(L"tenon-line-start", {L"\\e[H", L"\\eOH", L"\\e[1~", L"^A"});
  add_action<&LineEditor::on_line_end>(L"tenon-line-end", {L"\\e[F", L"\\eOF", L"\\e[4~", L"^E"});
  add_action<&LineEditor::on_proposal>(L"tenon-proposal", {L"^Xi"});
  load_history();
}

LineEditor& LineEditor::owner_of(EditLine* editor) {
  void* self = nullptr;
  el_get(editor, EL_CLIENTDATA, &self);
  return *static_cast<LineEditor*>(self);
}

template <unsigned char (LineEditor::*Action)()>
void LineEditor::add_action(const wchar_t* name, std::initializer_list<const wchar_t*> keys) {
  // The narrow el_set() would leak a copy of the name.
  el_wset(
      editor_.get(), EL_ADDFN, name, L"", +[](EditLine* editor, int /*key*/) -> unsigned char {
        try {
          return (owner_of(editor).*Action)();
        } catch (const std::exception&) {
          return CC_ERROR;  // nothing may be thrown through C
        }
      });
  for (const wchar_t* key : keys) el_wset(editor_.get(), EL_BIND, key, name, nullptr);
}

std::optional<std::string> LineEditor::read(std::string& earlier) {
  earlier_ = &earlier;
  while (true) {
    prompt_ = earlier.empty() ? "tenon> " : "   ... ";
    steps_back_ = 0;
    if (!proposal_.empty()) el_push(editor_.get(), "\030i");
    int count = 0;
    const char* line = el_gets(editor_.get(), &count);
    if (proposal_.empty() || count < 0)
      return line != nullptr && count > 0 ? std::optional<std::string>(line) : std::nullopt;
    tell("");
  }
}

std::pair<std::string, std::string> LineEditor::around_cursor() const {
  const LineInfo& line = *el_line(editor_.get());
  return {{line.buffer, line.cursor}, {line.cursor, line.lastchar}};
}

unsigned char LineEditor::on_proposal() {
  el_insertstr(editor_.get(), std::exchange(proposal_, {}).c_str());
  return CC_REFRESH;
}

unsigned char LineEditor::on_up() {
  const auto [before, after] = around_cursor();
  const bool has_line_above = before.find('\n') != std::string::npos;
  if (has_line_above || earlier_->empty()) {
    steps_back_ += has_line_above ? 0 : 1;
    el_push(editor_.get(), has_line_above ? "\030u" : "\030p");
    return CC_NORM;
  }
  proposal_ = trim_blanks(std::exchange(*earlier_, {}) + before + after);
  return CC_NEWLINE;
}

unsigned char LineEditor::on_down() {
  const bool has_line_below = around_cursor().second.find('\n') != std::string::npos;
  // Past the newest entry, libedit would drop what has been typed.
  if (!has_line_below && steps_back_ == 0) return CC_NORM;
  steps_back_ -= has_line_below ? 0 : 1;
  el_push(editor_.get(), has_line_below ? "\030d" : "\030n");
  return CC_NORM;
}

unsigned char LineEditor::on_line_start() {
  const std::string before = around_cursor().first;
  el_cursor(editor_.get(), -characters_in(before.substr(before.rfind('\n') + 1)));
  return CC_CURSOR;
}

unsigned char LineEditor::on_line_end() {
  const std::string after = around_cursor().second;
  el_cursor(editor_.get(), characters_in(after.substr(0, after.find('\n'))));
  return CC_CURSOR;
}

unsigned char LineEditor::on_tab() {
  const auto [before, after] = around_cursor();
  const bool is_pasted = wire::wait_readable(STDIN_FILENO, {});
  if (trim_blanks(before).empty() || (is_pasted && (is_blank(before.back()) || before.back() == ','))) {
    el_insertstr(editor_.get(), "  ");
    return CC_REFRESH;
  }
  const auto [typed, choices] = complete(backend_, *earlier_ + before, after);
  if (choices.empty() || typed > before.size()) {
    if (is_pasted) el_insertstr(editor_.get(), " ");
    return is_pasted ? CC_REFRESH : CC_ERROR;
  }
  size_t shared = std::ranges::mismatch(choices.front(), choices.back()).in1 - choices.front().begin();
  while (shared > 0 && continues_character(choices.front()[shared])) --shared;
  if (choices.size() > 1 && shared <= typed) {
    list_choices(choices);
    return CC_REDISPLAY;
  }
  el_deletestr(editor_.get(), characters_in(before.substr(before.size() - typed)));
  el_insertstr(editor_.get(), choices.front().substr(0, shared).c_str());
  return CC_REFRESH;
}

// The history is a convenience, so a file that cannot be used is done without.
void LineEditor::load_history() {
  if (!history_file_.empty() && is_protected(history_file_)) history_file_.clear();
  std::deque<std::string> entries;
  size_t count = 0;
  std::ifstream file(history_file_);
  for (std::string line; std::getline(file, line); ++count) {
    entries.push_back(line);
    if (entries.size() > kHistorySize) entries.pop_front();
  }
  if (count > 2 * kHistorySize) {
    std::ofstream shorter(history_file_);
    for (const std::string& entry : entries) shorter << entry << '\n';
  }
  for (std::string& entry : entries) {
    std::ranges::replace(entry, kSavedBreak, '\n');
    history(history_.get(), &event_, H_ENTER, entry.c_str());
  }
}

void LineEditor::remember(const std::string& entry) {
  const bool is_new = history(history_.get(), &event_, H_ENTER, entry.c_str()) > 0;
  if (!is_new || history_file_.empty() || may_hold_secret(entry)) return;
  std::error_code ignored;
  create_directories(history_file_.parent_path(), ignored);
  const int file = open(history_file_.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) return;
  std::string line = entry;
  std::ranges::replace(line, '\n', kSavedBreak);
  static_cast<void>(write_fully(file, line + '\n'));
  close(file);
}

}  // namespace tenon::shell
