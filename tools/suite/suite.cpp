#include "tools/suite/suite.h"

#include <re2/re2.h>

#include <algorithm>
#include <chrono>

#include "core/display.h"
#include "core/names.h"
#include "tools/suite/junit.h"
#include "tools/suite/text_file.h"

namespace tenon::tools {
namespace {

namespace fs = std::filesystem;

bool is_test_file(const fs::path& path) {
  const fs::path extension = (path.extension() == ".gz" ? path.stem() : path).extension();
  return extension == ".test" || extension == ".slt" || path.extension() == ".sql";
}

std::vector<fs::path> files_of(const fs::path& suite) {
  if (!fs::is_directory(suite)) return {suite};
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(suite)) {
    if (!entry.is_directory() && is_test_file(entry.path())) files.push_back(entry.path());
  }
  if (files.empty()) {
    throw Error(SqlState::kDataException, "there are no tests in \"{}\"", suite.string())
        .hint("A test file's name ends in .test, .slt, .test.gz, .slt.gz or .sql.");
  }
  std::sort(files.begin(), files.end());
  return files;
}

void print_indented(std::string_view text) {
  for (const std::string& line : split_lines(text)) {
    Lines parts(1);
    for (const char byte : line) byte == '\t' ? void(parts.emplace_back()) : parts.back().push_back(byte);
    for (std::string& part : parts) part = printable(part);
    fmt::print("    {}\n", join(parts, "\t"));
  }
}

void add_outcome(FileReport& file, Outcome outcome) {
  if (outcome.failure.empty()) {
    outcome.sql = std::string();
  } else {
    ++file.failures;
    fmt::print("FAIL {}{}\n", printable(file.name), outcome.line > 0 ? fmt::format(":{}", outcome.line) : "");
    print_indented(outcome.sql);
    print_indented(outcome.failure);
    std::fflush(stdout);
  }
  file.outcomes.push_back(std::move(outcome));
}

std::unique_ptr<Connection> connect_for(std::string_view flag, const std::string& connection_string) {
  try {
    return connect_odbc(connection_string);
  } catch (const Error& error) {
    throw Error(error.state(), "cannot connect for {}: {}", flag, error.message()).hint("{}", error.hint());
  }
}

// Names by their absolute paths the files that a connection string names.
std::string with_absolute_paths(const std::string& connection_string) {
  static const RE2 file_key(R"((?is)(.*?(?:^|;)\s*(?:driver|catalog|database|dbq|filedsn)\s*=\s*\{?)([^;}]*))",
                            RE2::Latin1);
  re2::StringPiece rest(connection_string);
  std::string result;
  std::error_code ignored;
  for (std::string before, value; RE2::Consume(&rest, file_key, &before, &value);) {
    result += before + (fs::is_regular_file(value, ignored) ? fs::absolute(value).string() : value);
  }
  return result + std::string(rest);
}

// Tenon's driver takes relative paths from the working directory that it finds on connecting.
std::unique_ptr<Connection> connect_from(const fs::path& folder, const std::string& connection_string) {
  const std::string anchored = with_absolute_paths(connection_string);
  const fs::path previous = fs::current_path();
  fs::current_path(folder);
  try {
    std::unique_ptr<Connection> connection = connect_for("--odbc", anchored);
    fs::current_path(previous);
    return connection;
  } catch (...) {
    fs::current_path(previous);
    throw;
  }
}

std::unique_ptr<Connection> connect_subject(const SuiteOptions& options, const fs::path& folder,
                                            const Interruption& interruption) {
  if (!options.odbc) return connect_engine(options.settings, folder, interruption);
  std::unique_ptr<Connection> connection = connect_from(folder, *options.odbc);
  for (const auto& [name, value] : options.odbc_settings) {
    const Answer answer = connection->run(fmt::format("SET {} = {}", name, enquote(value, '\'')));
    if (answer.error) throw Error(answer.error->state(), "--set {}: {}", name, answer.error->message());
  }
  return connection;
}

FileReport run_file(const fs::path& path, const SuiteOptions& options, const Interruption& interruption) {
  const auto start = std::chrono::steady_clock::now();
  const std::unique_ptr<Connection> subject = connect_subject(options, fs::absolute(path).parent_path(), interruption);
  const std::unique_ptr<Connection> reference = options.against ? connect_for("--against", *options.against) : nullptr;
  FileReport report{path.string()};
  const FileRun run{path, *subject, reference.get(), options.rewrite, [&](Outcome outcome) {
                      interruption.check();
                      add_outcome(report, std::move(outcome));
                    }};
  bool rewritten = false;
  try {
    rewritten = path.extension() == ".sql" ? run_regress_file(run) : run_logic_file(run);
  } catch (const Error& error) {
    interruption.check();
    add_outcome(report, {0, "", error.message() + (error.hint().empty() ? "" : "\nHINT: " + error.hint())});
  }
  report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  fmt::print("{}: {} passed, {} failed{}\n", printable(report.name), report.outcomes.size() - report.failures,
             report.failures, rewritten ? ", answers rewritten" : "");
  std::fflush(stdout);
  return report;
}

}  // namespace

bool run_suites(const SuiteOptions& options, const Interruption& interruption) {
  std::vector<fs::path> files;
  for (const fs::path& suite : options.suites) {
    for (fs::path& file : files_of(suite)) files.push_back(std::move(file));
  }
  std::vector<FileReport> reports;
  size_t total = 0, failed = 0;
  for (const fs::path& file : files) {
    const FileReport& report = reports.emplace_back(run_file(file, options, interruption));
    total += report.outcomes.size();
    failed += report.failures;
  }
  fmt::print("{} passed, {} failed\n", total - failed, failed);
  std::fflush(stdout);
  if (options.junit) write_junit(*options.junit, reports);
  if (total == 0) {
    throw Error(SqlState::kDataException, "no test was run").hint("The files are empty, or every record is skipped.");
  }
  return failed == 0;
}

}  // namespace tenon::tools
