#include "shell/options.h"

#include <CLI/CLI.hpp>
#include <map>

#include "connectors/remote/secrets.h"
#include "core/error.h"
#include "shell/report.h"

namespace tenon::shell {
namespace {

std::pair<std::string, std::string> split_assignment(const std::string& assignment) {
  const size_t equals = assignment.find('=');
  if (equals == std::string::npos) {
    throw Error(SqlState::kSyntaxError, "--set takes NAME=VALUE, not \"{}\"", assignment);
  }
  return {assignment.substr(0, equals), assignment.substr(equals + 1)};
}

void apply_assignment(Settings& settings, const std::string& assignment) {
  const auto [name, value] = split_assignment(assignment);
  settings.set(name, value);
}

std::variant<Options, ExitStatus> parse_test_options(int argc, const char* const* argv) {
  tools::SuiteOptions test;
  std::vector<std::string> assignments;
  CLI::App app("Runs sqllogictest files, and .sql files with their expected output.", "tenon test");
  const auto add_text = [&](const char* name, const char* value_name, const char* help,
                            const std::function<void(const std::string&)>& take) {
    return app.add_option_function<std::string>(name, take, help)->type_name(value_name);
  };
  std::vector<std::string> suites;
  app.add_option("SUITE", suites, "A file, or a folder of them")->type_name("")->required();
  CLI::Option* rewrite = app.add_flag_callback(
      "--rewrite", [&] { test.rewrite = true; }, "Record the answers that differ instead of failing");
  add_text("--junit", "FILE", "Write a JUnit XML report", [&](const std::string& path) { test.junit = path; });
  add_text("--odbc", "CONNECTION", "Run the suites through this ODBC connection",
           [&](const std::string& text) { test.odbc = text; });
  add_text("--against", "CONNECTION", "Compare each query's rows with those of this ODBC connection",
           [&](const std::string& text) { test.against = text; })
      ->excludes(rewrite);
  add_text("--set", "NAME=VALUE", "Change a setting for every file", [&](const std::string& assignment) {
    assignments.push_back(assignment);
  })->trigger_on_parse();

  // A connection string that lacked its quotes arrives in pieces, which a message would repeat.
  const auto refuse = [&](SqlState state, std::string message, const std::string& hint) {
    for (int i = 1; i < argc; ++i) message = connectors::mask_secrets(std::move(message), argv[i]);
    report(Error(state, "{}", message).hint("{}", hint));
    return ExitStatus::kBadUsage;
  };
  try {
    app.parse(argc, argv);
    for (const std::string& assignment : assignments) {
      if (test.odbc) {
        test.odbc_settings.push_back(split_assignment(assignment));
      } else {
        apply_assignment(test.settings, assignment);
      }
    }
  } catch (const CLI::Success& help) {
    app.exit(help);
    return ExitStatus::kSuccess;
  } catch (const CLI::ParseError& error) {
    return refuse(SqlState::kSyntaxError, error.what(), "Run tenon test --help for the options.");
  } catch (const Error& error) {
    return refuse(error.state(), error.message(), error.hint());
  }
  for (const std::string& suite : suites) {
    if (std::error_code ignored; !std::filesystem::exists(suite, ignored)) {
      return refuse(SqlState::kUndefinedFile, fmt::format("there is no suite \"{}\"", suite),
                    "A suite is a file or a folder.");
    }
    test.suites.emplace_back(suite);
  }
  return Options{.test = std::move(test)};
}

}  // namespace

std::variant<Options, ExitStatus> parse_options(int argc, const char* const* argv) {
  Options options;
  const std::string_view first = argc > 1 ? argv[1] : "";
  if (first == "test") return parse_test_options(argc - 1, argv + 1);
  if (first == "serve" || first == "run" || first == "odbc") {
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
  app.footer("With no -c or -f, statements come from standard input. To run regression suites, see tenon test --help.");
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
