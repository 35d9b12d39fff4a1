// The files are edited here, because unixODBC's own calls drop their comments and cannot add a user's driver.
#include "shell/odbc_install.h"

#include <pwd.h>
#include <unistd.h>

#include <fstream>
#include <map>
#include <utility>
#include "core/names.h"
#include "core/parse.h"
#include "engine/session.h"
#include "io/output_file.h"
#include "shell/report.h"
#include "shell/terminal.h"

namespace tenon::shell {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDriverFile = "libtenonodbc.so";

fs::path variable_or(const char* name, const fs::path& otherwise) {
  return *environment_value(name) != '\0' ? environment_value(name) : otherwise;
}

// unixODBC looks for a user's drivers in $HOME, but for the data sources in the account's own home.
bool is_accounts_home(const fs::path& folder) {
  const passwd* account = getpwuid(getuid());  // NOLINT(concurrency-mt-unsafe): no other thread runs
  std::error_code missing;
  return account != nullptr && fs::equivalent(folder, account->pw_dir, missing);
}

std::vector<std::string> lines_of(const fs::path& file) {
  std::vector<std::string> lines;
  std::ifstream input(file);
  if (const int number = errno; !input && number != ENOENT)
    throw system_error(fmt::format("read \"{}\"", file.native()), number);
  for (std::string line; std::getline(input, line);) lines.push_back(line);
  return lines;
}

// Sets these keys of one section, and leaves every other line as it is.
void set_section(const fs::path& file, const std::string& name, const std::map<std::string, std::string>& keys) {
  std::string added = fmt::format("[{}]\n", name);
  for (const auto& [key, value] : keys) {
    if (value.find_first_of("\r\n") != std::string::npos) throw not_supported("a path with a line break");
    added += fmt::format("{} = {}\n", key, value);
  }
  std::string text;
  bool is_inside = false;
  for (const std::string& line : lines_of(file)) {
    const std::string_view content = trim_blanks(line);
    const std::string key = ascii_lower(trim_blanks(content.substr(0, content.find('='))));
    if (content.starts_with('[')) is_inside = equal_ignoring_case(content, "[" + name + "]");
    if (is_inside && key == "driver" && ascii_lower(content).find("tenon") == std::string::npos) {
      throw Error(SqlState::kDuplicateObject, "\"{}\" in \"{}\" belongs to another driver", name, file.native())
          .hint("Choose another name.");
    }
    const bool is_replaced =
        std::ranges::any_of(keys, [&](const auto& entry) { return ascii_lower(entry.first) == key; }) ||
        (keys.contains("Catalog") && key == "server");
    if (is_inside && content.starts_with('[')) {
      text += std::exchange(added, "");
    } else if (!is_inside || !is_replaced) {
      text += line + '\n';
    }
  }
  OutputFile output(weakly_canonical(absolute(file)), file);
  output.append(text + (text.empty() || added.empty() ? "" : "\n") + added);
  output.commit();
}

}  // namespace

void install_odbc(const OdbcInstallOptions& options) {
  constexpr size_t kLongestName = 32;
  const fs::path driver = fs::canonical("/proc/self/exe").parent_path().parent_path() / "lib" / kDriverFile;
  if (!exists(driver)) throw Error(SqlState::kUndefinedFile, "the driver is not at \"{}\"", driver.native());
  const std::string& name = options.data_source;
  if (name.size() > kLongestName || name.find_first_of("[]{}(),;?*=!@\\\r\n") != std::string::npos ||
      trim_blanks(name) != name) {
    throw Error(SqlState::kInvalidName, "\"{}\" cannot name a data source", name)
        .hint("Use up to 32 letters, digits, - and _.");
  }
  const fs::path home = environment_value("HOME");
  const fs::path system = variable_or("ODBCSYSINI", "/etc");
  if (home.empty() && !options.is_for_system) throw Error(SqlState::kUndefinedFile, "HOME is not set");
  const fs::path drivers =
      options.is_for_system ? system / variable_or("ODBCINSTINI", "odbcinst.ini") : home / ".odbcinst.ini";
  set_section(drivers, "Tenon", {{"Description", "Tenon SQL engine"}, {"Driver", driver}});
  tell(fmt::format("The driver Tenon is in {}.", drivers.native()));
  if (name.empty()) return;
  if (exists(options.catalog)) {
    static_cast<void>(engine::open_database(options.catalog, {}));
  } else {
    tell(fmt::format("NOTICE: the catalog \"{}\" does not exist yet, and will be made on first use",
                     options.catalog.native()));
  }
  const fs::path sources = options.is_for_system ? system / "odbc.ini" : variable_or("ODBCINI", home / ".odbc.ini");
  set_section(sources, name, {{"Catalog", weakly_canonical(absolute(options.catalog))}, {"Driver", driver}});
  if (!options.is_for_system && *environment_value("ODBCINI") == '\0' && !is_accounts_home(home))
    tell(fmt::format("NOTICE: HOME is not this account's home, so set ODBCINI to {} for unixODBC", sources.native()));
  tell(fmt::format("The data source {0} is in {1}. Try it with: isql {0}", name, sources.native()));
}

}  // namespace tenon::shell
