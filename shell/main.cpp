#include <unistd.h>

#include "catalog/catalog.h"
#include "core/deep_thread.h"
#include "core/display.h"
#include "io/plain_copy.h"
#include "io/protected_file.h"
#include "shell/interrupts.h"
#include "shell/private_engine.h"
#include "shell/prompt.h"
#include "shell/remote_backend.h"
#include "shell/serve.h"

namespace tenon::shell {
namespace {

bool run_scripts(Backend& backend, const Options& options) {
  Runner runner(backend, {options.layout, options.variables});
  if (options.scripts.empty() && isatty(STDIN_FILENO) != 0) return run_prompt(runner);
  if (options.scripts.empty()) return runner.run_file("-") && !runner.has_passed_failure();
  const auto reads_input = [](const Script& script) {
    return script.kind == Script::Kind::kFile && script.value == "-";
  };
  if (std::none_of(options.scripts.begin(), options.scripts.end(), reads_input)) offer_standard_input();
  for (const Script& script : options.scripts) {
    const bool is_file = script.kind == Script::Kind::kFile;
    if (!(is_file ? runner.run_file(script.value) : runner.run_all({.text = script.value}))) return false;
  }
  return !runner.has_passed_failure();
}

bool run_session(Backend& backend, const Options& options) {
  const bool has_succeeded = run_scripts(backend, options);
  if (backend.has_uncommitted_writes()) tell("NOTICE: the open transaction is rolled back, as no COMMIT has ended it");
  return has_succeeded;
}

bool run_statements(const Options& options) {
  const Interrupts interrupts;
  if (options.service) return run_session(*connect_to_service(*options.service, options.service_settings), options);
  engine::Session session(engine::open_database(options.catalog, options.settings));
  require_not_in_use("/proc/self/fd/1", "standard output");
  LocalBackend backend(session);
  return run_session(backend, options);
}

void back_up(const BackupOptions& options) {
  if (!exists(options.catalog))
    throw Error(SqlState::kUndefinedFile, "catalog \"{}\" does not exist", options.catalog.native());
  catalog::Catalog(options.catalog).back_up(options.folder);
}

bool run_steps(const tools::WorkflowOptions& options) {
  const Interrupts interrupts;
  return tools::run_workflow(options, {.execute =
                                           [](engine::Session& session, const std::string& sql) {
                                             LocalBackend backend(session);
                                             return Runner(backend, {}).execute(sql);
                                           },
                                       .report =
                                           [&](const Error& error, const tools::WorkflowStatement& statement) {
                                             report(error, {options.file.native(), statement.text, statement.line});
                                           },
                                       .log = [](const std::string& line) { tell(printable(line)); }});
}

bool run_tests(const tools::SuiteOptions& options) {
  // A driver's call cannot be cancelled from here, so with one the signals keep their usual effect.
  std::optional<Interrupts> interrupts;
  if (!options.odbc) interrupts.emplace();
  const auto forward_to = [](Cancellation& statement) { return std::make_shared<Interrupts::Target>(statement); };
  return tools::run_suites(options, {.forward_to = forward_to, .check = Interrupts::check});
}

bool run_job(const Options& options) {
  try {
    if (options.test) return run_tests(*options.test);
    if (options.workflow) return run_steps(*options.workflow);
    if (options.apply) return apply_file(*options.apply);
    if (options.dump) {
      dump_catalog(*options.dump);
      return true;
    }
    if (options.backup) {
      back_up(*options.backup);
      return true;
    }
    if (!options.odbc_install && !options.trino_catalogs) return run_statements(options);
    options.odbc_install ? install_odbc(*options.odbc_install) : write_trino_catalogs(*options.trino_catalogs);
    return true;
  } catch (const Quit&) {
    return true;
  } catch (const OutputClosed&) {
    return false;
  } catch (const std::exception&) {
    report(current_error());
    return false;
  }
}

ExitStatus run(int argc, const char* const* argv) {
  try {
    ignore_write_signals();
    const std::variant<Options, ExitStatus> parsed = parse_options(argc, argv);
    const auto* options = std::get_if<Options>(&parsed);
    if (options == nullptr) return std::get<ExitStatus>(parsed);
    if (options->private_engine) return run_private_engine(*options);
    if (options->serve) return run_service(*options);
    bool succeeded = false;
    DeepThread shell([&] { succeeded = run_job(*options); });
    leave_signals_to_other_threads();
    shell.join();
    return succeeded ? ExitStatus::kSuccess : ExitStatus::kFailure;
  } catch (const std::exception&) {
    report(current_error());
    return ExitStatus::kFailure;
  }
}

}  // namespace
}  // namespace tenon::shell

int main(int argc, char** argv) { return static_cast<int>(tenon::shell::run(argc, argv)); }
