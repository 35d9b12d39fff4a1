#include "core/settings.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>

#include "core/error.h"
#include "core/memory.h"
#include "core/names.h"
#include "core/quantity.h"

namespace tenon {
namespace {

constexpr int kMaxThreads = 1024;
constexpr std::array<Unit, 5> kSizeUnits{
    {{"B", 1}, {"kB", kKilobyte}, {"MB", kMegabyte}, {"GB", kMegabyte* kKilobyte}, {"TB", kMegabyte* kMegabyte}}};
constexpr std::array<Unit, 5> kTimeUnits{
    {{"ms", 1}, {"s", 1000}, {"min", 60'000}, {"h", 3'600'000}, {"d", 86'400'000}}};
// In the order of JoinAlgorithm.
constexpr std::array<std::string_view, 5> kJoinAlgorithms{"auto", "hash", "merge", "nested_loop", "range"};
constexpr std::array<std::string_view, 3> kTracingLevels{"terse", "normal", "verbose"};
constexpr std::array<std::string_view, 3> kEngines{"local", "trino", "auto"};
constexpr std::string_view kSizeForm = "Give a size such as '256MB'. The units are B, kB, MB, GB and TB.";

// A value on its way into a setting, with the readers of each kind of value.
struct Input {
  std::string_view name;
  std::string_view text;

  [[noreturn]] void refuse(std::string_view hint) const {
    throw Error(SqlState::kInvalidParameterValue, "invalid value for setting \"{}\": \"{}\"", name, text)
        .hint("{}", hint);
  }
  [[nodiscard]] bool is_one_of(std::initializer_list<std::string_view> words) const {
    return std::find(words.begin(), words.end(), ascii_lower(text)) != words.end();
  }
  // For a setting that has just one value in Tenon.
  void require(bool is_that_value) const {
    if (!is_that_value) throw not_supported(fmt::format("{} = '{}'", name, text));
  }
  [[nodiscard]] size_t size(size_t least) const {
    const std::optional<uint64_t> bytes = parse_quantity(text, kSizeUnits);
    if (!bytes) refuse(kSizeForm);
    if (*bytes < least) refuse(fmt::format("The least is {}.", format_size(least)));
    return *bytes;
  }
  [[nodiscard]] std::optional<size_t> size_or_auto(size_t least) const {
    return is_one_of({"auto"}) ? std::nullopt : std::optional(size(least));
  }
  template <typename Number>
  [[nodiscard]] Number integer(Number least, Number most) const {
    Number number = 0;
    const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (status != std::errc() || end != text.data() + text.size() || number < least || number > most) {
      refuse(fmt::format("Give a whole number from {} to {}.", least, most));
    }
    return number;
  }
  [[nodiscard]] bool flag() const {
    if (is_one_of({"on", "true", "yes", "1", "t", "y"})) return true;
    if (!is_one_of({"off", "false", "no", "0", "f", "n"})) refuse("Give on or off.");
    return false;
  }
  [[nodiscard]] std::chrono::milliseconds duration() const {
    const std::optional<uint64_t> milliseconds = parse_quantity(text, kTimeUnits);
    if (!milliseconds || *milliseconds > INT32_MAX) {
      refuse("Give a time of up to 24 days, such as '30s', or 0 for none. The units are ms, s, min, h and d.");
    }
    return std::chrono::milliseconds(*milliseconds);
  }
  [[nodiscard]] JoinAlgorithm join_algorithm() const {
    if (!is_one_of({"auto", "hash", "merge", "nested_loop"})) refuse("Give auto, hash, merge or nested_loop.");
    const auto* found = std::find(kJoinAlgorithms.begin(), kJoinAlgorithms.end(), ascii_lower(text));
    return static_cast<JoinAlgorithm>(found - kJoinAlgorithms.begin());
  }
  [[nodiscard]] Engine engine() const {
    const auto* found = std::find(kEngines.begin(), kEngines.end(), ascii_lower(text));
    if (found == kEngines.end()) refuse("Give local, trino or auto.");
    return static_cast<Engine>(found - kEngines.begin());
  }
  [[nodiscard]] Tracing tracing() const {
    const auto* found = std::find(kTracingLevels.begin(), kTracingLevels.end(), ascii_lower(text));
    if (found == kTracingLevels.end()) refuse("Give terse, normal or verbose.");
    return static_cast<Tracing>(found - kTracingLevels.begin());
  }
  [[nodiscard]] std::string_view directories() const {
    static_cast<void>(expand_directory_list(text));
    return text;
  }
  // Names between commas. Those not in double quotes are put in lower case.
  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> list;
    if (text.find_first_not_of(' ') == std::string_view::npos) return list;
    list.emplace_back();
    bool quoted = false;
    for (size_t i = 0; i < text.size(); ++i) {
      if (quoted && text.substr(i, 2) == "\"\"") {
        list.back() += text[++i];
      } else if (text[i] == '"') {
        quoted = !quoted;
      } else if (quoted) {
        list.back() += text[i];
      } else if (text[i] == ',') {
        list.emplace_back();
      } else if (text[i] != ' ') {
        list.back() += ascii_lower(text.substr(i, 1));
      }
    }
    if (quoted || std::find(list.begin(), list.end(), "") != list.end()) refuse("Give names with commas between.");
    return list;
  }
};

std::string show_size(const std::optional<size_t>& bytes) { return bytes ? format_size(*bytes) : "auto"; }

std::string show_flag(bool flag) { return flag ? "on" : "off"; }

std::string show_names(const std::vector<std::string>& names) {
  std::string list;
  for (const std::string& name : names) {
    const bool plain = name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
    list += (list.empty() ? "" : ", ") + (plain ? name : enquote(name, '"'));
  }
  return list;
}

void require_iso_style(Settings& /*settings*/, Input input) {
  for (const std::string& word : input.names()) input.require(word == "iso" || word == "mdy");
}

std::string show_isolation(Isolation level) {
  return level == Isolation::kRepeatableRead ? "repeatable read" : "read committed";
}

// As in PostgreSQL, the weakest level gives the next one.
Isolation isolation_of(Input input) {
  if (input.is_one_of({"serializable"}))
    throw not_supported("the isolation level SERIALIZABLE").hint("Use REPEATABLE READ.");
  input.require(input.is_one_of({"repeatable read", "read committed", "read uncommitted"}));
  return input.is_one_of({"repeatable read"}) ? Isolation::kRepeatableRead : Isolation::kReadCommitted;
}

struct Entry {
  SettingInfo info;
  std::string (*get)(const Settings&);
  void (*set)(Settings&, Input);  // null for a setting that cannot be changed
};

constexpr Entry always_off(std::string_view name, std::string_view meaning) {
  return {{name, meaning, false},
          [](const Settings&) { return show_flag(false); },
          [](Settings&, Input input) { input.require(!input.flag()); }};
}

// A new setting is a member of Settings, an entry here and a row in docs/settings.md.
constexpr Entry kEntries[] = {
    {{"application_name", "The client's name for itself.", false},
     [](const Settings& settings) { return settings.application_name; },
     [](Settings& settings, Input input) {
       // It is sent back to the client, and libpq gives up the connection at a long one.
       size_t size = std::min(input.text.size(), kKilobyte);
       while (size > 0 && size < input.text.size() && (input.text[size] & 0xc0) == 0x80) --size;
       settings.application_name = input.text.substr(0, size);
     }},
    {{"bytea_output", "How bytes are written.", false},
     [](const Settings&) { return std::string("hex"); },
     [](Settings&, Input input) { input.require(input.is_one_of({"hex"})); }},
    {{"cache_directory", "Where cache files go; a ; list is used in turn.", false},
     [](const Settings& settings) { return settings.cache_directory; },
     [](Settings& settings, Input input) { settings.cache_directory = input.directories(); }},
    {{"case_sensitive_joins", "Off compares text join keys without regard to letter case.", false},
     [](const Settings& settings) { return show_flag(settings.case_sensitive_joins); },
     [](Settings& settings, Input input) { settings.case_sensitive_joins = input.flag(); }},
    always_off("check_function_bodies", "Tenon stores no functions."),
    {{"client_encoding", "The encoding of statements and results.", false},
     [](const Settings&) { return std::string("UTF8"); },
     // To PostgreSQL, SQL_ASCII means "convert nothing"; psql asks for it in the C locale.
     [](Settings&, Input input) {
       input.require(input.is_one_of({"utf8", "utf-8", "'utf-8'", "unicode", "sql_ascii"}));
     }},
    {{"client_min_messages", "notice, or warning to be sent no notices.", false},
     [](const Settings& settings) { return std::string(settings.shows_notices ? "notice" : "warning"); },
     [](Settings& settings, Input input) {
       input.require(input.is_one_of({"notice", "warning", "error"}));
       settings.shows_notices = input.is_one_of({"notice"});
     }},
    {{"data_cache_size", "The most memory for one operator's cached rows.", false},
     [](const Settings& settings) { return show_size(settings.data_cache_size); },
     [](Settings& settings, Input input) { settings.data_cache_size = input.size_or_auto(1); }},
    {{"DateStyle", "How dates are written.", false},
     [](const Settings&) { return std::string("ISO, MDY"); },
     require_iso_style},
    {{"default_table_access_method", "Tenon stores all tables in one way.", false},
     [](const Settings&) { return std::string("heap"); },
     [](Settings&, Input input) { input.require(input.is_one_of({"heap"})); }},
    {{"default_tablespace", "Tenon stores all tables in one place.", false},
     [](const Settings&) { return std::string(); },
     [](Settings&, Input input) { input.require(input.is_one_of({""})); }},
    {{"default_transaction_isolation", "Whether each statement, or each transaction, has one snapshot.", false},
     [](const Settings& settings) { return show_isolation(settings.default_transaction_isolation); },
     [](Settings& settings, Input input) { settings.default_transaction_isolation = isolation_of(input); }},
    {{"default_transaction_read_only", "On refuses statements that write or define.", false},
     [](const Settings& settings) { return show_flag(settings.default_transaction_read_only); },
     [](Settings& settings, Input input) { settings.default_transaction_read_only = input.flag(); }},
    {{"engine", "Where queries on servers that a Trino cluster reaches are run: local, trino or auto.", false},
     [](const Settings& settings) { return std::string(kEngines[static_cast<size_t>(settings.engine)]); },
     [](Settings& settings, Input input) { settings.engine = input.engine(); }},
    {{"extra_float_digits", "Every value from 1 to 3 writes floats in their shortest exact form.", false},
     [](const Settings&) { return std::string("1"); },
     [](Settings&, Input input) { input.require(input.integer(-15, 3) >= 1); }},
    {{"idle_in_transaction_session_timeout", "A transaction may stay idle for any time.", false},
     [](const Settings&) { return std::string("0"); },
     [](Settings&, Input input) { input.require(input.is_one_of({"0"})); }},
    {{"in_hot_standby", "The service is no standby of another.", false},
     [](const Settings&) { return std::string("off"); },
     nullptr},
    {{"index_cache_size", "The most memory for one operator's cached keys.", false},
     [](const Settings& settings) { return show_size(settings.index_cache_size); },
     [](Settings& settings, Input input) { settings.index_cache_size = input.size_or_auto(1); }},
    {{"integer_datetimes", "Times are whole microseconds.", false},
     [](const Settings&) { return show_flag(true); },
     nullptr},
    {{"IntervalStyle", "How intervals are written.", false},
     [](const Settings&) { return std::string("postgres"); },
     [](Settings&, Input input) { input.require(input.is_one_of({"postgres"})); }},
    always_off("jit", "Queries are not compiled to machine code."),
    {{"join_algorithm", "auto, or hash, merge or nested_loop wherever it can apply.", false},
     [](const Settings& settings) {
       return std::string(kJoinAlgorithms[static_cast<size_t>(settings.join_algorithm)]);
     },
     [](Settings& settings, Input input) { settings.join_algorithm = input.join_algorithm(); }},
    {{"lc_collate", "Texts are ordered by their bytes, unless they have a collation.", false},
     [](const Settings&) { return std::string("C"); },
     nullptr},
    {{"lc_ctype", "Letter case follows Unicode.", false},
     [](const Settings&) { return std::string("C.UTF-8"); },
     nullptr},
    {{"lock_timeout", "The longest a write waits for another transaction; 0 for no limit.", false},
     [](const Settings& settings) { return format_quantity(settings.lock_timeout.count(), kTimeUnits); },
     [](Settings& settings, Input input) { settings.lock_timeout = input.duration(); }},
    {{"max_buffer_rows", "The most rows in one cache file.", false},
     [](const Settings& settings) { return std::to_string(settings.max_buffer_rows); },
     [](Settings& settings, Input input) { settings.max_buffer_rows = input.integer(1, INT32_MAX); }},
    {{"max_cache_disk", "The most disk space for all cache files.", true},
     [](const Settings& settings) { return show_size(settings.max_cache_disk); },
     [](Settings& settings, Input input) { settings.max_cache_disk = input.size_or_auto(0); }},
    {{"max_identifier_length", "The length of name that clients should allow for; longer ones are not cut.", false},
     [](const Settings&) { return std::string("255"); },
     nullptr},
    {{"max_index_keys", "The number of columns in a key that clients should allow for.", false},
     [](const Settings&) { return std::string("32"); },
     nullptr},
    {{"max_memory", "A cap on the memory of all of one user's sessions; 0 for none.", false},
     [](const Settings& settings) { return settings.max_memory > 0 ? format_size(settings.max_memory) : "0"; },
     [](Settings& settings, Input input) { settings.max_memory = input.text == "0" ? 0 : input.size(kMegabyte); }},
    {{"max_queries", "A cap on the statements that one user runs at once; 0 for none.", false},
     [](const Settings& settings) { return std::to_string(settings.max_queries); },
     [](Settings& settings, Input input) { settings.max_queries = input.integer(0, INT32_MAX); }},
    {{"max_statement_timeout", "A cap on a user's statement_timeout; 0 for none.", false},
     [](const Settings& settings) { return format_quantity(settings.max_statement_timeout.count(), kTimeUnits); },
     [](Settings& settings, Input input) { settings.max_statement_timeout = input.duration(); }},
    {{"memory_limit", "The most memory for the whole process.", true},
     [](const Settings& settings) { return format_size(settings.memory_limit); },
     [](Settings& settings, Input input) { settings.memory_limit = input.size(kMegabyte); }},
    {{"offload_rows", "With engine auto, the estimated rows from which a join of several sources goes to Trino.",
      false},
     [](const Settings& settings) { return std::to_string(settings.offload_rows); },
     [](Settings& settings, Input input) { settings.offload_rows = input.integer<int64_t>(0, INT64_MAX); }},
    {{"password_encryption", "How passwords are stored.", false},
     [](const Settings&) { return std::string("scram-sha-256"); },
     [](Settings&, Input input) { input.require(input.is_one_of({"scram-sha-256"})); }},
    {{"pushdown", "Off evaluates everything in Tenon rather than in the sources.", false},
     [](const Settings& settings) { return show_flag(settings.pushdown); },
     [](Settings& settings, Input input) { settings.pushdown = input.flag(); }},
    {{"reject_directory", "Where the files of rejected rows go.", false},
     [](const Settings& settings) { return settings.reject_directory; },
     [](Settings& settings, Input input) { settings.reject_directory = input.text; }},
    {{"role", "The role whose rights the session has, or none for its user's own.", false},
     [](const Settings& settings) { return settings.role.empty() ? "none" : settings.role; },
     [](Settings& settings, Input input) { settings.role = input.text == "none" ? "" : input.text; }},
    {{"row_security", "Off makes a statement fail where a policy would hide rows from it.", false},
     [](const Settings& settings) { return show_flag(settings.row_security); },
     [](Settings& settings, Input input) { settings.row_security = input.flag(); }},
    {{"search_path", "The schemas in which a bare table name is looked up.", false},
     [](const Settings& settings) { return show_names(settings.search_path); },
     [](Settings& settings, Input input) { settings.search_path = input.names(); }},
    {{"server_encoding", "The encoding of text values.", false},
     [](const Settings&) { return std::string("UTF8"); },
     nullptr},
    {{"server_version", "The PostgreSQL version whose dialect Tenon speaks, and Tenon's own.", false},
     [](const Settings&) { return std::string("15.0 (Tenon " TENON_VERSION ")"); },
     nullptr},
    {{"server_version_num", "That PostgreSQL version as a number.", false},
     [](const Settings&) { return std::string("150000"); },
     nullptr},
    {{"standard_conforming_strings", "A backslash in a quoted string is an ordinary character.", false},
     [](const Settings&) { return show_flag(true); },
     [](Settings&, Input input) { input.require(input.flag()); }},
    {{"statement_timeout", "The longest a statement may run; 0 for no limit.", false},
     [](const Settings& settings) { return format_quantity(settings.statement_timeout.count(), kTimeUnits); },
     [](Settings& settings, Input input) { settings.statement_timeout = input.duration(); }},
    always_off("synchronize_seqscans", "Every scan starts at the start of its table."),
    {{"target_directory", "Where a target with a relative path goes.", false},
     [](const Settings& settings) { return settings.target_directory; },
     [](Settings& settings, Input input) { settings.target_directory = input.text; }},
    {{"threads", "The number of workers.", true},
     [](const Settings& settings) { return std::to_string(settings.threads); },
     [](Settings& settings, Input input) { settings.threads = input.integer<int>(1, kMaxThreads); }},
    {{"TimeZone", "The zone in which a timestamp with time zone is read and written.", false},
     [](const Settings& settings) { return settings.timezone.name(); },
     [](Settings& settings, Input input) { settings.timezone = TimeZone::named(input.text); }},
    {{"tracing", "How much is logged: terse, normal or verbose.", false},
     [](const Settings& settings) { return std::string(kTracingLevels[static_cast<size_t>(settings.tracing)]); },
     [](Settings& settings, Input input) { settings.tracing = input.tracing(); }},
    {{"transaction_isolation", "The same as default_transaction_isolation, until the transaction ends.", false},
     [](const Settings& settings) { return show_isolation(settings.transaction_isolation); },
     [](Settings& settings, Input input) { settings.transaction_isolation = isolation_of(input); }},
    {{"transaction_read_only", "The same as default_transaction_read_only, until the transaction ends.", false},
     [](const Settings& settings) { return show_flag(settings.transaction_read_only); },
     [](Settings& settings, Input input) { settings.transaction_read_only = input.flag(); }},
    {{"work_directory", "Where the Sorter's files go; a ; list is used in turn.", false},
     [](const Settings& settings) { return settings.work_directory; },
     [](Settings& settings, Input input) { settings.work_directory = input.directories(); }},
    {{"xmloption", "Tenon has no XML.", false},
     [](const Settings&) { return std::string("content"); },
     [](Settings&, Input input) { input.require(input.is_one_of({"content"})); }},
};

constexpr auto kInfos = [] {
  std::array<SettingInfo, std::size(kEntries)> infos{};
  for (size_t i = 0; i < infos.size(); ++i) infos[i] = kEntries[i].info;
  return infos;
}();

const Entry& entry_named(std::string_view name) {
  if (const SettingInfo* info = Settings::find(name)) return kEntries[info - kInfos.data()];
  std::vector<std::string> names;
  names.reserve(kInfos.size());
  for (const SettingInfo& info : kInfos) names.emplace_back(info.name);
  const std::optional<std::string> nearest = nearest_name(name, names);
  throw Error(SqlState::kUndefinedObject, "unknown setting \"{}\"", name)
      .hint("{}", nearest ? fmt::format("Perhaps you meant \"{}\".", *nearest) : "SHOW ALL lists the settings.");
}

std::string expand_variables(std::string_view text) {
  std::string expanded;
  for (size_t start = text.find("${"); start != std::string_view::npos; start = text.find("${")) {
    const size_t end = text.find('}', start);
    if (end == std::string_view::npos) {
      throw Error(SqlState::kInvalidParameterValue, "\"{}\" in a directory name has no closing }}", text.substr(start));
    }
    const std::string name(text.substr(start + 2, end - start - 2));
    const char* value = std::getenv(name.c_str());
    if (value == nullptr) {
      throw Error(SqlState::kInvalidParameterValue, "environment variable \"{}\" in a directory name is not set", name);
    }
    expanded.append(text.substr(0, start)).append(value);
    text.remove_prefix(end + 1);
  }
  return expanded.append(text);
}

void set_custom(Settings& settings, std::string_view name, std::string_view value) {
  constexpr size_t kMostCustom = 100;
  constexpr size_t kLongestCustom = 64 * kKilobyte;
  auto changed = settings.custom ? *settings.custom : std::map<std::string, std::string>();
  changed[ascii_lower(name)] = value;
  if (changed.size() > kMostCustom || name.size() + value.size() > kLongestCustom) {
    throw Error(SqlState::kProgramLimitExceeded, "a session can have at most {} custom settings, of {} each",
                kMostCustom, format_size(kLongestCustom));
  }
  settings.custom = std::make_shared<const std::map<std::string, std::string>>(std::move(changed));
}

}  // namespace

bool Settings::has(std::string_view name) const {
  return is_custom(name) ? custom && custom->contains(ascii_lower(name)) : find(name) != nullptr;
}

void Settings::set(std::string_view name, std::string_view value) {
  if (is_custom(name)) return set_custom(*this, name, value);
  const Entry& entry = entry_named(name);
  if (entry.set != nullptr) return entry.set(*this, {entry.info.name, value});
  if (value != entry.get(*this)) {
    throw Error(SqlState::kCannotChangeSetting, "setting \"{}\" cannot be changed", entry.info.name);
  }
}

std::string Settings::get(std::string_view name) const {
  return is_custom(name) && has(name) ? custom->at(ascii_lower(name)) : entry_named(name).get(*this);
}

std::span<const SettingInfo> Settings::all() { return kInfos; }

const SettingInfo* Settings::find(std::string_view name) {
  const auto* found = std::find_if(kInfos.begin(), kInfos.end(), [&](const SettingInfo& info) {
    return info.name.size() == name.size() && equal_ignoring_case(info.name, name);
  });
  return found == kInfos.end() ? nullptr : found;
}

size_t parse_size(std::string_view text) {
  if (const std::optional<uint64_t> bytes = parse_quantity(text, kSizeUnits)) return *bytes;
  throw Error(SqlState::kInvalidParameterValue, "invalid size \"{}\"", text).hint("{}", kSizeForm);
}

std::string format_size(size_t bytes) { return format_quantity(bytes, kSizeUnits); }

std::vector<std::string> expand_directory_list(std::string_view list) {
  std::vector<std::string> folders;
  while (!list.empty()) {
    const std::string_view item = list.substr(0, list.find(';'));
    list.remove_prefix(std::min(item.size() + 1, list.size()));
    const size_t first = item.find_first_not_of(' ');
    if (first == std::string_view::npos) continue;
    folders.push_back(expand_variables(item.substr(first, item.find_last_not_of(' ') + 1 - first)));
  }
  return folders;
}

}  // namespace tenon
