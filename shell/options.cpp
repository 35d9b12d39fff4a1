#include "shell/options.h"

#include <CLI/CLI.hpp>
#include <map>

#include "core/error.h"
#include "shell/report.h"

namespace tenon::shell {
namespace {

void apply_assignment(Settings& settings, const std::string& assignment) {
  const size_t equals = assignment.find('=');
  if (equals == std::string::npos) {
    throw Error(SqlState::kSyntaxError, "--set takes NAME=VALUE, not \"{}\"", assignment);
  }
  settings.set(assignment.substr(0, equals), assignment.substr(equals + 1));
}

}  // namespace

std::variant<Options, ExitStatus> parse_options(int argc, const char* const* argv) {
  Options options;
  const std::string_view first = argc > 1 ? argv[1] : "";
  if (first == "serve" || first == "test" || first == "run" || first == "odbc") {
    report(not_supported(fmt::format("\"tenon {}\"", first)).hint("For a catalog of that name, write ./{}.", first));
    return ExitStatus::kFailure;
  }
  // The ODBC driver starts this one; it is not for users.
  if (first == "private-engine") {
    options.private_engine = true;
    --argc;
    ++argv;
  }

  const std::map<std::string, Format> formats{{"table", Format::kTable},
                                              {"csv", Format::kCsv},
                                              {"tsv", Format::kTsv},
                                              {"json", Format::kJson},
                                              {"markdown", Format::kMarkdown}};
  CLI::App app("Runs SQL on files and databases where they lie.", "tenon");
  app.footer("With no -c or -f, statements come from standard input.");
  app.set_version_flag("--version", "tenon " TENON_VERSION);
  const auto add_repeatable = [&](const char* name, const char* value_name, const char* help,
                                  const std::function<void(const std::string&)>& take) {
    app.add_option_function<std::string>(name, take, help)->type_name(value_name)->trigger_on_parse();
  };
  app.add_option_function<std::string>(
         "CATALOG", [&](const std::string& path) { options.catalog = path; },
         "The catalog file, created on first use; without one the catalog is in memory")
      ->type_name("");
  add_repeatable("-c,--command", "SQL", "Run these statements", [&](const std::string& text) {
    options.scripts.push_back({Script::Kind::kCommand, text});
  });
  add_repeatable("-f,--file", "FILE", "Run this file's statements; - is standard input", [&](const std::string& path) {
    options.scripts.push_back({Script::Kind::kFile, path});
  });
  app.add_option_function<std::string>(
         "--format", [&](const std::string& name) { options.layout.format = formats.at(name); },
         "How results are written; the default is table")
      ->check(CLI::IsMember(formats))
      ->type_name("NAME");
  app.add_flag_callback(
      "--no-header", [&] { options.layout.header = false; }, "Leave out column names and the row count");
  add_repeatable("--set", "NAME=VALUE", "Change a setting; SHOW ALL lists them",
                 [&](const std::string& assignment) { apply_assignment(options.settings, assignment); });
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitStatus::kSuccess : ExitStatus::kBadUsage;
  } catch (const Error& error) {
    report(error);
    return ExitStatus::kBadUsage;
  }
  return options;
}

}  // namespace tenon::shell
