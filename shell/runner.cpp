#include "shell/runner.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <utility>

#include "core/display.h"
#include "core/memory.h"
#include "core/names.h"
#include "shell/commands.h"
#include "shell/interrupts.h"
#include "shell/progress_bar.h"
#include "shell/terminal.h"

namespace tenon::shell {
namespace {

constexpr size_t kDeepestFiles = 32;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

struct CloseFile {
  void operator()(FILE* file) const { std::fclose(file); }
};

}  // namespace

bool Runner::run_complete(PendingText& pending) { return run(pending, false); }

bool Runner::run_all(PendingText pending) { return run(pending, true); }

bool Runner::run_file(const std::string& path) {
  if (file_depth_ == kDeepestFiles)
    throw Error(SqlState::kProgramLimitExceeded, "files include each other more than {} deep", kDeepestFiles);
  ++file_depth_;
  const std::unique_ptr<size_t, void (*)(size_t*)> leave(&file_depth_, [](size_t* depth) { --*depth; });
  std::unique_ptr<FILE, CloseFile> file;
  if (path != "-") {
    file.reset(std::fopen(path.c_str(), "re"));
    if (const int number = errno; !file) throw system_error(fmt::format("open \"{}\"", path), number);
  }
  PendingText pending{.file = file ? path : "<stdin>", .descriptor = file ? fileno(file.get()) : STDIN_FILENO};
  for (bool first = true; const size_t count = pending.read_more();) {
    const bool may_be_complete = pending.text.find_first_of(";\\", pending.text.size() - count) != std::string::npos;
    if (std::exchange(first, false) && pending.text.starts_with(kByteOrderMark)) {
      pending.text.erase(0, kByteOrderMark.size());
    }
    if (may_be_complete && !run_complete(pending)) return false;
  }
  return run_all(std::move(pending));
}

bool Runner::run(PendingText& pending, bool to_the_end) {
  size_t done = 0;
  size_t line = pending.line;
  const auto advance_to = [&](size_t offset) {
    line += std::count(pending.text.data() + done, pending.text.data() + offset, '\n');
    done = offset;
  };
  std::vector<engine::StatementText> statements = sql::split_script_with_commands(pending.text);
  for (size_t next = 0; next < statements.size() && (statements[next].terminated || to_the_end);) {
    const engine::StatementText statement = statements[next++];
    advance_to(statement.offset);
    const Origin origin{.file = pending.file, .statement = statement.text, .line = line};
    advance_to(statement.offset + statement.text.size());
    copy_.follow(&pending, done);
    const bool has_run = run_part(origin);
    if (copy_.has_taken_rows()) {
      statements = sql::split_script_with_commands(pending.text);
      std::tie(next, done, line) = std::tuple(0, 0, pending.line);
    }
    copy_.follow(nullptr, 0);
    if (!has_run && stops_at_failure()) return false;
    has_passed_failure_ |= !has_run;
  }
  pending.drop(done);
  return true;
}

bool Runner::stops_at_failure() const {
  const auto choice = preferences_.variables.find("ON_ERROR_STOP");
  return Interrupts::pending() || choice == preferences_.variables.end() ||
         (ascii_lower(choice->second) != "off" && choice->second != "0");
}

std::string Runner::with_variables(std::string_view text) const {
  if (preferences_.variables.empty()) return std::string(text);
  return sql::with_variables(text, [&](const std::string& name, char quote) -> std::optional<std::string> {
    const auto found = preferences_.variables.find(name);
    if (found == preferences_.variables.end()) return std::nullopt;
    return quote != '\0' ? enquote(found->second, quote) : found->second;
  });
}

bool Runner::run_part(Origin origin) {
  std::string sql;
  try {
    if (origin.statement.starts_with('\\')) return run_command(*this, origin.statement);
    origin.statement = sql = with_variables(origin.statement);
    const auto start = std::chrono::steady_clock::now();
    const std::string tag = execute(sql);
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    if (preferences_.shows_tags && !tag.empty()) tell(tag);
    if (preferences_.shows_timing) tell(fmt::format("Time: {:.3f} ms", time.count()));
    if (tag.empty() && ascii_lower(sql.substr(0, 7)) != "explain") last_query_ = std::move(sql);
    return true;
  } catch (const OutputClosed&) {
    throw;
  } catch (const Quit&) {
    throw;
  } catch (const std::exception&) {
    report(sql.empty() ? current_error().at(-1) : current_error(), origin);
    return false;
  }
}

std::string Runner::execute(std::string_view sql) {
  std::string tag;
  try {
    const auto cancellation = std::make_shared<Cancellation>();
    const Interrupts::Target target(*cancellation);
    Interrupts::check();
    ProgressBar progress(backend_);
    const std::unique_ptr<engine::Result> result = backend_.execute(sql, cancellation);
    if (result->columns()) {
      // Through a pipe, the rows may well end on the same terminal.
      print(*result, [&] {
        if (!output_.is_file()) progress.stop();
      });
    } else {
      TENON_CHECK(!result->next());
      tag = result->tag();
    }
  } catch (...) {
    tell_notices();
    throw;
  }
  tell_notices();
  return tag;
}

void Runner::show(engine::Result& result) {
  print(result, [] {});
}

void Runner::tell_notices() {
  for (const std::string& notice : backend_.take_notices()) tell("NOTICE: " + printable(notice));
}

void Runner::print(engine::Result& result, const std::function<void()>& before_output) {
  const tools::Layout& layout = preferences_.layout;
  const bool is_terminal = output_.is_terminal();
  const std::unique_ptr<tools::Printer> printer =
      tools::make_printer(layout.format, {*result.columns(), layout.header, backend_.zone(), layout.expanded,
                                          is_terminal ? terminal_size(STDOUT_FILENO).columns : 0,
                                          is_terminal && shows_colour(STDOUT_FILENO)});
  std::string text;
  const auto flush = [&] {
    if (text.empty()) return;
    before_output();
    output_.write(text);
  };
  try {
    // The heading leaves with the first rows, so a statement that fails before any prints nothing.
    printer->begin(text);
    while (const std::optional<Batch> batch = result.next()) {
      printer->rows(*batch, text);
      flush();
    }
    printer->end(text);
    flush();
  } catch (const PagerClosed&) {
    // The user has seen enough.
  } catch (...) {
    output_.end_result();
    throw;
  }
  output_.end_result();
}

}  // namespace tenon::shell
