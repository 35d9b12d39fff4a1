// Runs a script as pg_regress does: each line is echoed, and a statement's output follows the line that ends it.
#include <re2/re2.h>

#include <algorithm>

#include "engine/session.h"
#include "tools/suite/comparison.h"
#include "tools/suite/diff.h"
#include "tools/suite/file_run.h"
#include "tools/suite/psql_output.h"

namespace tenon::tools {
namespace {

namespace fs = std::filesystem;

// The lines up to one that ends a statement, and the statements that end there.
struct Step {
  size_t line;
  Lines echo;
  std::vector<std::string> statements;
};

fs::path expected_path(const fs::path& script) {
  const fs::path folder = script.parent_path();
  const fs::path name = fs::path(script.filename()).replace_extension(".out");
  fs::path sibling = (folder / ".." / "expected" / name).lexically_normal();
  const bool in_sql_folder = fs::absolute(script).lexically_normal().parent_path().filename() == "sql";
  for (const fs::path& path :
       {folder / name, fs::path(script).replace_extension(".expected"), folder / "expected" / name}) {
    if (fs::exists(path)) return path;
  }
  if (in_sql_folder && fs::is_directory(sibling.parent_path())) return sibling;
  return fs::is_directory(folder / "expected") ? folder / "expected" / name : folder / name;
}

// psql does not echo an empty line, unless it lies within quotes or a comment.
bool ends_within_quotes(const std::string& text) { return engine::split_script("x " + text + "\n;x").size() < 2; }

std::vector<Step> cut_into_steps(const Lines& lines) {
  static const RE2 lead(R"((?:\s|--[^\n]*)*)", RE2::Latin1);
  const std::string script = join(lines, "\n");
  std::vector<Step> steps;
  size_t echoed = 0, echoed_bytes = 0;
  const auto echo_through = [&](size_t start, size_t end, Lines& echo) {
    for (; echoed < lines.size() && echoed_bytes < end; echoed_bytes += lines[echoed++].size() + 1) {
      const bool is_inside = echoed_bytes > start && start < end;
      if (!lines[echoed].empty() || (is_inside && ends_within_quotes(script.substr(start, echoed_bytes - start)))) {
        echo.push_back(lines[echoed]);
      }
    }
  };
  size_t line = 1, counted = 0;
  for (const engine::StatementText& statement : engine::split_script(script)) {
    re2::StringPiece text(statement.text.data(), statement.text.size());
    RE2::Consume(&text, lead);
    const size_t end = statement.offset + statement.text.size();
    const size_t start = end - text.size();
    line += std::count(script.begin() + counted, script.begin() + start, '\n');
    counted = start;
    if (text.starts_with("\\")) {
      throw Error(SqlState::kFeatureNotSupported, "line {}: psql's backslash commands are not supported", line)
          .hint("Remove the command, or write it as SQL.");
    }
    if (end > echoed_bytes) steps.push_back({line});
    echo_through(start, end, steps.back().echo);
    steps.back().statements.emplace_back(text);
  }
  Step last{lines.size()};
  echo_through(script.size(), script.size(), last.echo);
  if (!last.echo.empty()) steps.push_back(std::move(last));
  return steps;
}

Lines transcript_of(const Step& step, Connection& connection) {
  Lines transcript = step.echo;
  for (const std::string& sql : step.statements) {
    for (std::string& line : psql_output(connection.run(sql), sql)) transcript.push_back(std::move(line));
  }
  return transcript;
}

// Takes one step's part from the front of `rest`: all before the echo of the next step.
std::span<const std::string> take_part(std::span<const std::string>& rest, const Lines& actual, const Step& step,
                                       const Step* next) {
  const auto starts_with = [&](const Lines& lines) {
    return rest.size() >= lines.size() && std::equal(lines.begin(), lines.end(), rest.begin());
  };
  auto end = rest.end();
  if (next != nullptr) {
    const size_t known = starts_with(actual) ? actual.size() : starts_with(step.echo) ? step.echo.size() : 0;
    end = std::search(rest.begin() + known, rest.end(), next->echo.begin(), next->echo.end());
    // The next statement is new or changed, and will be the one to fail.
    if (end == rest.end()) end = rest.begin() + known;
  }
  const std::span<const std::string> part(rest.begin(), end);
  rest = rest.subspan(part.size());
  return part;
}

void compare_with_reference(const FileRun& run, const std::vector<Step>& steps) {
  for (const Step& step : steps) {
    for (const std::string& sql : step.statements) {
      Answer ours = run.subject.run(sql);
      Answer theirs = run.reference->run(sql);
      run.report({step.line, sql, compare_answers(std::move(ours), std::move(theirs), has_outer_order(sql))});
    }
  }
}

}  // namespace

bool run_regress_file(const FileRun& run) {
  const std::vector<Step> steps = cut_into_steps(read_text_file(run.path).lines);
  if (run.reference != nullptr) {
    compare_with_reference(run, steps);
    return false;
  }
  const fs::path path = expected_path(run.path);
  if (!fs::exists(path) && !run.rewrite) {
    throw Error(SqlState::kDataException, "there is no expected file \"{}\"", path.string())
        .hint("Record it with --rewrite.");
  }
  const TextFile expected = fs::exists(path) ? read_text_file(path) : TextFile{};
  std::span<const std::string> rest = expected.lines;
  Lines transcript;
  for (size_t i = 0; i < steps.size(); ++i) {
    const Lines actual = transcript_of(steps[i], run.subject);
    transcript.insert(transcript.end(), actual.begin(), actual.end());
    const auto part = take_part(rest, actual, steps[i], i + 1 < steps.size() ? &steps[i + 1] : nullptr);
    const bool passed = run.rewrite || std::equal(part.begin(), part.end(), actual.begin(), actual.end());
    if (passed && steps[i].statements.empty()) continue;
    run.report({steps[i].line, join(steps[i].statements, " "), passed ? "" : diff(part, actual)});
  }
  if (!run.rewrite || transcript == expected.lines) return false;
  replace_text_file(path, {transcript, expected.line_end});
  return true;
}

}  // namespace tenon::tools
