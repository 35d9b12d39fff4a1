#include "shell/runner.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <utility>

#include "core/display.h"
#include "core/memory.h"
#include "shell/interrupts.h"

namespace tenon::shell {
namespace {

constexpr size_t kReadSize = 64 * kKilobyte;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

struct CloseFile {
  void operator()(FILE* file) const { std::fclose(file); }
};

// Appends what has arrived, and returns how much: 0 at the end. The steps grow with the text, which keeps the
// repeated search for the end of one huge statement linear.
size_t read_more(int descriptor, PendingText& pending) {
  const size_t size = pending.text.size();
  pending.text.resize(size + std::max(size, kReadSize));
  while (true) {
    Interrupts::check();
    const ssize_t count = read(descriptor, pending.text.data() + size, pending.text.size() - size);
    if (count >= 0) {
      pending.text.resize(size + count);
      return count;
    }
    if (const int number = errno; number != EINTR) throw system_error(fmt::format("read \"{}\"", pending.file), number);
  }
}

}  // namespace

bool Runner::run_complete(PendingText& pending) { return run(pending, false); }

bool Runner::run_all(PendingText pending) { return run(pending, true); }

bool Runner::run_file(const std::string& path) {
  std::unique_ptr<FILE, CloseFile> file;
  if (path != "-") {
    file.reset(std::fopen(path.c_str(), "re"));
    if (const int number = errno; !file) throw system_error(fmt::format("open \"{}\"", path), number);
  }
  PendingText pending{.file = file ? path : "<stdin>"};
  for (bool first = true; const size_t count = read_more(file ? fileno(file.get()) : STDIN_FILENO, pending);) {
    const bool may_be_complete = pending.text.find(';', pending.text.size() - count) != std::string::npos;
    if (std::exchange(first, false) && pending.text.starts_with(kByteOrderMark)) {
      pending.text.erase(0, kByteOrderMark.size());
    }
    if (may_be_complete && !run_complete(pending)) return false;
  }
  return run_all(std::move(pending));
}

bool Runner::run(PendingText& pending, bool to_the_end) {
  size_t done = 0;
  const auto advance_to = [&](size_t offset) {
    pending.line += std::count(pending.text.data() + done, pending.text.data() + offset, '\n');
    done = offset;
  };
  for (const engine::StatementText& statement : engine::split_script(pending.text)) {
    if (!statement.terminated && !to_the_end) break;
    advance_to(statement.offset);
    if (!run_statement({.file = pending.file, .statement = statement.text, .line = pending.line})) return false;
    advance_to(statement.offset + statement.text.size());
  }
  pending.text.erase(0, done);
  return true;
}

bool Runner::run_statement(const Origin& origin) {
  std::optional<Error> failure;
  std::string tag;
  try {
    const auto cancellation = std::make_shared<Cancellation>();
    const Interrupts::Target target(*cancellation);
    Interrupts::check();
    const std::unique_ptr<engine::Result> result = session_.execute(engine::parse(origin.statement), {}, cancellation);
    if (const std::optional<std::vector<Column>>& columns = result->columns()) {
      print(*result, *columns);
    } else {
      TENON_CHECK(!result->next());
      tag = result->tag();
    }
  } catch (const OutputClosed&) {
    throw;
  } catch (const std::exception&) {
    failure = current_error();
    output_.clear();
  }
  for (const std::string& notice : session_.take_notices()) tell("NOTICE: " + printable(notice));
  if (failure) report(*failure, origin);
  if (show_tags_ && !tag.empty()) tell(tag);
  return !failure;
}

void Runner::print(engine::Result& result, std::span<const Column> columns) {
  const std::unique_ptr<Printer> printer =
      make_printer(layout_.format, {.columns = columns, .shown = layout_.header, .zone = session_.settings().timezone});
  // The heading leaves with the first rows, so a statement that fails before any prints nothing.
  printer->begin(output_);
  while (const std::optional<Batch> batch = result.next()) {
    printer->rows(*batch, output_);
    flush();
  }
  printer->end(output_);
  flush();
}

void Runner::flush() {
  for (size_t written = 0; written < output_.size();) {
    Interrupts::check();
    const ssize_t count = write(STDOUT_FILENO, output_.data() + written, output_.size() - written);
    if (count >= 0) {
      written += count;
    } else if (errno == EPIPE) {
      throw OutputClosed();
    } else if (errno != EINTR) {
      throw system_error("write to standard output", errno);
    }
  }
  output_.clear();
}

}  // namespace tenon::shell
