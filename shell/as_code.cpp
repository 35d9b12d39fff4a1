#include "shell/as_code.h"

#include <fstream>
#include <sstream>

#include "catalog/catalog.h"
#include "core/display.h"
#include "engine/as_code/apply.h"
#include "io/protected_file.h"
#include "shell/backend.h"
#include "shell/interrupts.h"
#include "shell/output.h"
#include "shell/report.h"

namespace tenon::shell {
namespace {

void print(std::string text) {
  Output output;
  output.write(text);
  output.end_result();
}

std::string read_whole_script(const std::string& file) {
  if (std::filesystem::is_directory(file)) throw system_error(fmt::format("read \"{}\"", file), EISDIR);
  const std::ifstream input(file == "-" ? "/dev/stdin" : file, std::ios::binary);
  if (!input) throw system_error(fmt::format("open \"{}\"", file), errno);
  std::ostringstream text;
  text << input.rdbuf();
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  return text.str().substr(text.view().starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

// A missing one is not made before the plan is carried out.
std::shared_ptr<const catalog::Snapshot> definitions_in(const std::filesystem::path& catalog) {
  if (exists(catalog)) return catalog::Catalog(catalog).snapshot();
  return std::make_shared<const catalog::Snapshot>(catalog::Contents(),
                                                   weakly_canonical(absolute(catalog)).parent_path());
}

}  // namespace

void dump_catalog(const std::filesystem::path& catalog) {
  if (!exists(catalog)) throw Error(SqlState::kUndefinedFile, "catalog \"{}\" does not exist", catalog.native());
  catalog::Catalog opened(catalog);
  require_not_in_use("/proc/self/fd/1", "standard output");
  const engine::as_code::Dump dump = engine::as_code::dump(*opened.snapshot());
  print(dump.script);
  if (dump.with_secrets.empty()) return;
  const size_t others = dump.with_secrets.size() - 1;
  tell(printable(fmt::format("NOTICE: the secrets of {}{} are left out", dump.with_secrets[0],
                             others > 0 ? fmt::format(" and {} more", others) : "")));
}

bool apply_file(const ApplyOptions& options) {
  namespace as_code = engine::as_code;
  const std::string script = read_whole_script(options.file);
  const Interrupts interrupts;
  const as_code::RunStatement run = [](engine::Session& session, std::string_view sql) {
    LocalBackend backend(session);
    const auto cancellation = std::make_shared<Cancellation>();
    const Interrupts::Target target(*cancellation);
    static_cast<void>(backend.execute(sql, cancellation));
  };
  const std::shared_ptr<const catalog::Snapshot> now = definitions_in(options.catalog);
  std::shared_ptr<const catalog::Snapshot> wanted;
  engine::StatementText at{};
  try {
    wanted = as_code::read_wanted(script, now, run, at);
  } catch (const Error& error) {
    const size_t line = 1 + std::ranges::count(std::string_view(script).substr(0, at.offset), '\n');
    report(error, {options.file, at.text, line});
    return false;
  }
  const as_code::Plan plan = as_code::plan(*now, *wanted, options.may_drop, run);
  std::string shown = as_code::script_of(plan.statements);
  for (const std::string& key : plan.kept) shown += "-- kept, though the file lacks it: " + printable(key) + "\n";
  print(plan.statements.empty() ? shown + "-- nothing to change\n" : shown);
  if (!options.is_dry_run && !(plan.statements.empty() && exists(options.catalog)))
    as_code::carry_out(plan, *now, engine::open_database(options.catalog, Settings()), run);
  return true;
}

}  // namespace tenon::shell
