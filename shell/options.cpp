#include "shell/options.h"

#include <CLI/CLI.hpp>
#include <map>

#include "connectors/remote/secrets.h"
#include "core/error.h"
#include "service/service.h"
#include "shell/report.h"
#include "shell/service_address.h"

namespace tenon::shell {
namespace {

std::pair<std::string, std::string> split_assignment(const std::string& assignment, std::string_view flag = "--set") {
  const size_t equals = assignment.find('=');
  if (equals == std::string::npos) {
    throw Error(SqlState::kSyntaxError, "{} takes NAME=VALUE, not \"{}\"", flag, assignment);
  }
  return {assignment.substr(0, equals), assignment.substr(equals + 1)};
}

using TakeText = std::function<void(const std::string&)>;

CLI::Option* add_text(CLI::App& app, const char* name, const char* value_name, const char* help, const TakeText& take) {
  return app.add_option_function<std::string>(name, take, help)->type_name(value_name);
}

void add_repeatable(CLI::App& app, const char* name, const char* value_name, const char* help, const TakeText& take) {
  add_text(app, name, value_name, help, take)->trigger_on_parse();
}

// Nothing if the program is to go on.
std::optional<ExitStatus> parse_or_report(CLI::App& app, int argc, const char* const* argv) {
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitStatus::kSuccess : ExitStatus::kBadUsage;
  } catch (const Error& error) {
    report(error);
    return ExitStatus::kBadUsage;
  }
  return std::nullopt;
}

void apply_assignment(Settings& settings, const std::string& assignment) {
  const auto [name, value] = split_assignment(assignment);
  settings.set(name, value);
}

std::variant<Options, ExitStatus> parse_test_options(int argc, const char* const* argv) {
  tools::SuiteOptions test;
  std::vector<std::string> assignments;
  CLI::App app("Runs sqllogictest files, and .sql files with their expected output.", "tenon test");
  std::vector<std::string> suites;
  app.add_option("SUITE", suites, "A file, or a folder of them")->type_name("")->required();
  CLI::Option* rewrite = app.add_flag_callback(
      "--rewrite", [&] { test.rewrite = true; }, "Record the answers that differ instead of failing");
  add_text(app, "--junit", "FILE", "Write a JUnit XML report", [&](const std::string& path) { test.junit = path; });
  add_text(app, "--odbc", "CONNECTION", "Run the suites through this ODBC connection",
           [&](const std::string& text) { test.odbc = text; });
  add_text(app, "--against", "CONNECTION", "Compare each query's rows with those of this ODBC connection",
           [&](const std::string& text) { test.against = text; })
      ->excludes(rewrite);
  add_text(app, "--set", "NAME=VALUE", "Change a setting for every file", [&](const std::string& assignment) {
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

void add_directory_options(CLI::App& app, service::DirectoryOptions& directory) {
  CLI::Option* url =
      app.add_option("--ldap-url", directory.url, "Ask this directory about users who have no password in the catalog")
          ->type_name("URL");
  url->needs(app.add_option("--ldap-user-dn", directory.user_dn,
                            "A user's entry, as in uid={user},ou=people,dc=example,dc=com")
                 ->type_name("PATTERN")
                 ->needs(url));
  add_text(
      app, "--ldap-group", "ROLE=DN", "Give this role to the members of that group",
      [&](const std::string& assignment) { directory.groups.push_back(split_assignment(assignment, "--ldap-group")); })
      ->trigger_on_parse()
      ->needs(url);
  app.add_option("--ldap-ca", directory.authorities_file, "Trust these certificates, as PEM, and always use TLS")
      ->type_name("FILE")
      ->needs(url);
}

std::variant<Options, ExitStatus> parse_serve_options(int argc, const char* const* argv) {
  Options options{.serve = ServeOptions()};
  ServeOptions& serve = *options.serve;
  CLI::App app("Serves a catalog in PostgreSQL's protocol, and over HTTP.", "tenon serve");
  const auto add_seconds = [&](const char* name, const char* help, double least, std::chrono::milliseconds& time) {
    const auto take = [&time](double seconds) {
      time = std::chrono::milliseconds(static_cast<int64_t>(seconds * 1000));
    };
    app.add_option_function<double>(name, take, help)
        ->check(CLI::Range(least, 86'400.0).description(""))
        ->type_name("SECONDS");
  };
  add_text(app, "CATALOG", "", "The catalog file, created on first use", [&](const std::string& path) {
    options.catalog = path;
  })->required();
  app.add_option("--host", serve.host, "The address to listen on; the default is 127.0.0.1")->type_name("H");
  app.add_option("--port", serve.port, "The default is 5480; 0 takes a free one")->type_name("P");
  app.add_option_function<uint16_t>(
         "--http-port", [&](uint16_t port) { serve.http_port = port; }, "Serve HTTP and the web page on this port too")
      ->type_name("P");
  CLI::Option* certificate =
      app.add_option("--tls-cert", serve.tls_certificate, "The certificate and its chain, as PEM")->type_name("FILE");
  certificate->needs(app.add_option("--tls-key", serve.tls_key, "The certificate's key, as PEM")
                         ->type_name("FILE")
                         ->needs(certificate));
  app.add_option("--query-log", serve.query_log, "Add a line of JSON to this file for each statement")
      ->type_name("FILE");
  add_directory_options(app, serve.directory);
  app.add_option("--max-connections", serve.max_connections, "The default is 250")
      ->check(CLI::Range(size_t{1}, service::Limits::kMostConnections).description(""))
      ->type_name("N");
  add_text(app, "--max-message-size", "SIZE", "The most that a client may send at once; the default is 16MB",
           [&](const std::string& size) {
             serve.max_message_size = parse_size(size);
             if (serve.max_message_size < kKilobyte || serve.max_message_size > Text::kMaxSize) {
               throw Error(SqlState::kInvalidParameterValue, "--max-message-size must be from 1kB to 1GB");
             }
           });
  add_seconds("--login-timeout", "The longest a login may take; the default is 10", 0.001, serve.login_timeout);
  add_seconds("--stop-timeout", "How long statements may run on after a signal to stop; the default is 10", 0,
              serve.stop_timeout);
  add_text(app, "--set", "NAME=VALUE", "Change a setting for every session", [&](const std::string& assignment) {
    apply_assignment(options.settings, assignment);
  })->trigger_on_parse();
  if (const std::optional<ExitStatus> status = parse_or_report(app, argc, argv)) return *status;
  return options;
}

std::variant<Options, ExitStatus> parse_run_options(int argc, const char* const* argv) {
  using Start = tools::WorkflowOptions::Start;
  Options options{.workflow = tools::WorkflowOptions()};
  tools::WorkflowOptions& run = *options.workflow;
  CLI::App app("Runs a workflow's steps in the order of their dependencies.", "tenon run");
  add_text(app, "WORKFLOW", "", "The file of steps", [&](const std::string& path) { run.file = path; })->required();
  add_repeatable(app, "--param", "NAME=VALUE", "Give a parameter its value", [&](const std::string& assignment) {
    const auto [name, value] = split_assignment(assignment, "--param");
    run.parameters[name] = value;
  });
  CLI::Option* resume = app.add_flag_callback(
      "--resume", [&] { run.start = Start::kResume; }, "Go on from where the last run stopped");
  app.add_flag_callback(
         "--restart", [&] { run.start = Start::kRestart; }, "Run every step, though the last run has not finished")
      ->excludes(resume);
  add_text(app, "--catalog", "FILE", "Use this catalog in place of the workflow's",
           [&](const std::string& path) { run.catalog = path; });
  add_text(app, "--state", "FOLDER", "Where the journal is kept; the default is WORKFLOW.state",
           [&](const std::string& path) { run.state_folder = path; });
  add_repeatable(app, "--set", "NAME=VALUE", "Change a setting for every step",
                 [&](const std::string& assignment) { apply_assignment(run.settings, assignment); });
  if (const std::optional<ExitStatus> status = parse_or_report(app, argc, argv)) return *status;
  return options;
}

std::variant<Options, ExitStatus> parse_odbc_options(int argc, const char* const* argv) {
  Options options{.odbc_install = OdbcInstallOptions()};
  OdbcInstallOptions& install = *options.odbc_install;
  CLI::App app("Sets up ODBC.", "tenon odbc");
  CLI::App& command = *app.require_subcommand(1)->add_subcommand(
      "install", "Register the driver, and perhaps a data source, with unixODBC");
  CLI::Option* name = add_text(command, "--dsn", "NAME", "Add or change this data source",
                               [&](const std::string& text) { install.data_source = text; });
  name->needs(add_text(command, "--catalog", "CATALOG", "The data source's catalog file", [&](const std::string& path) {
                install.catalog = path;
              })->needs(name));
  command.add_flag_callback(
      "--system", [&] { install.is_for_system = true; }, "For every user of this machine");
  if (const std::optional<ExitStatus> status = parse_or_report(app, argc, argv)) return *status;
  return options;
}

std::variant<Options, ExitStatus> parse_backup_options(int argc, const char* const* argv) {
  Options options{.backup = BackupOptions()};
  CLI::App app("Copies a catalog with its tables, as one commit has left them. It may be in use.", "tenon backup");
  add_text(app, "CATALOG", "", "The catalog file", [&](const std::string& path) {
    options.backup->catalog = path;
  })->required();
  add_text(app, "FOLDER", "", "Where the copy goes, under the same name", [&](const std::string& path) {
    options.backup->folder = path;
  })->required();
  if (const std::optional<ExitStatus> status = parse_or_report(app, argc, argv)) return *status;
  return options;
}

std::variant<Options, ExitStatus> parse_dump_options(int argc, const char* const* argv) {
  Options options;
  CLI::App app("Prints a catalog's definitions as SQL, without its rows and its secrets.", "tenon dump");
  add_text(app, "CATALOG", "", "The catalog file", [&](const std::string& path) { options.dump = path; })->required();
  if (const std::optional<ExitStatus> status = parse_or_report(app, argc, argv)) return *status;
  return options;
}

std::variant<Options, ExitStatus> parse_apply_options(int argc, const char* const* argv) {
  Options options{.apply = ApplyOptions()};
  ApplyOptions& apply = *options.apply;
  CLI::App app("Makes a catalog match a file of definitions, in one transaction, and prints its plan first.",
               "tenon apply");
  add_text(app, "CATALOG", "", "The catalog file, created on first use", [&](const std::string& path) {
    apply.catalog = path;
  })->required();
  add_text(app, "FILE", "", "The definitions; - is standard input", [&](const std::string& path) {
    apply.file = path;
  })->required();
  app.add_flag_callback(
      "--dry-run", [&] { apply.is_dry_run = true; }, "Only print the plan");
  app.add_flag_callback(
      "--drop", [&] { apply.may_drop = true; }, "Drop what the file lacks, even with its rows");
  if (const std::optional<ExitStatus> status = parse_or_report(app, argc, argv)) return *status;
  return options;
}

std::variant<Options, ExitStatus> parse_trino_options(int argc, const char* const* argv) {
  Options options{.trino_catalogs = TrinoCatalogsOptions()};
  CLI::App app("Sets up a Trino cluster.", "tenon trino");
  CLI::App& command = *app.require_subcommand(1)->add_subcommand(
      "catalogs", "Write Trino's catalog file for each server that has the option trino_catalog");
  add_text(command, "CATALOG", "", "Tenon's catalog file", [&](const std::string& path) {
    options.trino_catalogs->catalog = path;
  })->required();
  add_text(command, "FOLDER", "", "Where the files go; the default is the current one",
           [&](const std::string& path) { options.trino_catalogs->folder = path; });
  if (const std::optional<ExitStatus> status = parse_or_report(app, argc, argv)) return *status;
  return options;
}

}  // namespace

std::variant<Options, ExitStatus> parse_options(int argc, const char* const* argv) {
  Options options;
  const std::string_view first = argc > 1 ? argv[1] : "";
  if (first == "test") return parse_test_options(argc - 1, argv + 1);
  if (first == "serve") return parse_serve_options(argc - 1, argv + 1);
  if (first == "run") return parse_run_options(argc - 1, argv + 1);
  if (first == "odbc") return parse_odbc_options(argc - 1, argv + 1);
  // Alone, or before a flag, these words are a catalog's name.
  const auto is_among = [&](std::initializer_list<std::string_view> flags) {
    return std::ranges::count(flags, argv[2]) > 0;
  };
  const bool is_command = argc > 2 && (argv[2][0] != '-' || is_among({"--help", "--dry-run", "--drop"}));
  if (first == "backup" && is_command) return parse_backup_options(argc - 1, argv + 1);
  if (first == "dump" && is_command) return parse_dump_options(argc - 1, argv + 1);
  if (first == "apply" && is_command) return parse_apply_options(argc - 1, argv + 1);
  if (first == "trino" && argc > 2 && std::string_view(argv[2]) == "catalogs")
    return parse_trino_options(argc - 1, argv + 1);
  // The ODBC driver starts this one; it is not for users.
  if (first == "private-engine") {
    options.private_engine = true;
    --argc;
    ++argv;
  }

  CLI::App app("Runs SQL on files and databases where they lie.", "tenon");
  app.footer(
      "With no -c or -f, statements come from standard input. The commands serve, run, test, dump, apply, backup, odbc "
      "and trino catalogs each have a --help.");
  app.set_version_flag("--version", "tenon " TENON_VERSION);
  CLI::Option* catalog = app.add_option_function<std::string>(
                                "CATALOG", [&](const std::string& path) { options.catalog = path; },
                                "The catalog file, created on first use; without one the catalog is in memory")
                             ->type_name("");
  add_repeatable(app, "-c,--command", "SQL", "Run these statements", [&](const std::string& text) {
    options.scripts.push_back({Script::Kind::kCommand, text});
  });
  add_repeatable(app, "-f,--file", "FILE", "Run this file's statements; - is standard input",
                 [&](const std::string& path) {
                   options.scripts.push_back({Script::Kind::kFile, path});
                 });
  app.add_option_function<std::string>(
         "--format", [&](const std::string& name) { options.layout.format = *tools::format_named(name); },
         "How results are written; the default is table")
      ->check(CLI::IsMember({"table", "csv", "tsv", "json", "markdown"}))
      ->type_name("NAME");
  app.add_flag_callback(
      "--no-header", [&] { options.layout.header = false; }, "Leave out column names and the row count");
  add_repeatable(app, "--set", "NAME=VALUE", "Change a setting; SHOW ALL lists them",
                 [&](const std::string& assignment) {
                   apply_assignment(options.settings, assignment);
                   options.service_settings.push_back(split_assignment(assignment));
                 });
  add_repeatable(app, "-v,--variable", "NAME=VALUE", "Set a variable, as \\set does",
                 [&](const std::string& assignment) {
                   const auto [name, value] = split_assignment(assignment, "--variable");
                   options.variables[name] = value;
                 });
  add_text(app, "--connect", "ADDRESS", "Run the statements on a service, at [USER@]HOST[:PORT]",
           [&](const std::string& address) { options.service = parse_service_address(address); })
      ->excludes(catalog);
  if (const std::optional<ExitStatus> status = parse_or_report(app, argc, argv)) return *status;
  return options;
}

}  // namespace tenon::shell
