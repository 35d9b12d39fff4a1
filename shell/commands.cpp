#include "shell/commands.h"

#include <fmt/format.h>

#include "core/display.h"
#include "core/names.h"
#include "core/parse.h"
#include "engine/results.h"
#include "io/output_file.h"
#include "sql/text/table_name.h"

namespace tenon::shell {
namespace {

using Words = std::vector<std::string>;

// A file of \i has failed, and said why.
class FileFailed : public std::exception {};

// Parted by blanks. Single quotes keep blanks in a word, and variables are replaced outside them.
Words split_words(const Runner& runner, std::string_view text) {
  Words words;
  for (take_while(text, is_blank); !text.empty(); take_while(text, is_blank)) {
    std::string& word = words.emplace_back();
    if (!take_char(text, '\'')) {
      bool is_quoted = false;
      word = runner.with_variables(take_while(text, [&](char c) { return (is_quoted ^= c == '"') || !is_blank(c); }));
      continue;
    }
    while (true) {
      word += take_while(text, [](char c) { return c != '\''; });
      if (!take_char(text, '\'')) throw Error(SqlState::kSyntaxError, "the command lacks a closing quote");
      if (!take_char(text, '\'')) break;
      word += '\'';
    }
  }
  return words;
}

bool switched(const Words& words, bool now) {
  bool value = !now;
  if (!words.empty() && parse_boolean(words[0], value) != Parsed::kOk)
    throw Error(SqlState::kInvalidParameterValue, "\"{}\" is neither on nor off", words[0]);
  return value;
}

void confirm(Runner& runner, std::string_view what, std::string_view state) {
  if (runner.preferences().shows_tags) tell(fmt::format("{} is {}.", what, state));
}

void write_text(Runner& runner, std::string text) {
  try {
    runner.output().write(text);
  } catch (const PagerClosed&) {
    // The user has seen enough.
  }
  runner.output().end_result();
}

std::string like_pattern(std::string_view glob) {
  std::string pattern;
  for (const char c : sql::unquoted_name(glob)) {
    if (c == '%' || c == '_' || c == '\\') pattern += '\\';
    pattern += c == '*' ? '%' : c == '?' ? '_' : c;
  }
  return enquote(pattern, '\'');
}

void list_relations(Runner& runner, const Words& words, std::string_view condition) {
  const std::vector<std::string_view> parts =
      sql::split_outside_quotes(words.empty() ? std::string_view("*") : words[0], '.');
  runner.execute(fmt::format(
      R"(SELECT table_schema AS "Schema", table_name AS "Name", CASE table_type WHEN 'VIEW' THEN 'view' ELSE 'table' END AS "Type" )"
      "FROM tenon.tables WHERE {} AND table_schema ILIKE {} AND table_name ILIKE {} ORDER BY 1, 2",
      condition, like_pattern(parts.size() > 1 ? parts[0] : "*"), like_pattern(parts.back())));
}

void describe_table(Runner& runner, const Words& words) {
  std::string table = words.empty() ? "" : sql::table_or_path(words[0]);
  if (std::error_code ignored; table.starts_with('"') && std::filesystem::is_directory(words[0], ignored)) {
    const std::string sql = fmt::format("SELECT 1 WHERE to_regclass({}) IS NULL", enquote(table, '\''));
    if (!ask(runner.backend(), sql).rows.empty()) table = enquote(words[0], '\'');
  }
  const bool is_file = table.starts_with('\'');
  if (words.empty() || (!is_file && words[0].find_first_of("*?") != std::string::npos))
    return list_relations(runner, words, "true");
  // The catalog's listings pass over a source that cannot be read, and this says why.
  const TextResult empty = ask(runner.backend(), fmt::format("SELECT * FROM {} LIMIT 0", table));
  std::map<std::string, std::string> nullable;
  if (!is_file) {
    const std::string sql =
        fmt::format("SELECT attname FROM pg_catalog.pg_attribute WHERE attrelid = to_regclass({})::oid AND attnotnull",
                    enquote(table, '\''));
    for (const Words& row : ask(runner.backend(), sql).rows) nullable[row[0]] = "not null";
  }
  std::vector<std::vector<Value>> rows;
  for (const Column& column : empty.columns)
    rows.push_back({Value::text(column.name), Value::text(column.type.name()), Value::text(nullable[column.name])});
  runner.show(*engine::ended("", {{"Column", TypeId::kText}, {"Type", TypeId::kText}, {"Nullable", TypeId::kText}},
                             std::move(rows)));
}

const std::string& query_to_explain(const Runner& runner) {
  if (runner.last_query().empty()) throw Error(SqlState::kObjectNotInPrerequisiteState, "no query has been run yet");
  return runner.last_query();
}

void draw_plan(Runner& runner, const Words& words) {
  if (words.empty()) return void(runner.execute("EXPLAIN (ANALYZE, FORMAT PICTURE) " + query_to_explain(runner)));
  OutputFile file(std::filesystem::absolute(words[0]), words[0]);
  file.append(ask(runner.backend(), "EXPLAIN (ANALYZE, FORMAT HTML) " + query_to_explain(runner)).rows.at(0).at(0));
  file.commit();
}

void preview_operator(Runner& runner, const Words& words) {
  runner.execute(fmt::format("EXPLAIN (PREVIEW {}, ROWS {}) {}", enquote(words[0], '\''),
                             enquote(words.size() > 1 ? words[1] : "10", '\''), query_to_explain(runner)));
}

void set_variable(Runner& runner, const Words& words) {
  std::map<std::string, std::string>& variables = runner.preferences().variables;
  if (!words.empty())
    return void(variables[words[0]] = fmt::format("{}", fmt::join(words.begin() + 1, words.end(), "")));
  std::string text;
  for (const auto& [name, value] : variables) text += printable(fmt::format("{} = {}\n", name, enquote(value, '\'')));
  write_text(runner, text);
}

void set_expanded(Runner& runner, const Words& words) {
  using tools::Expanded;
  Expanded& expanded = runner.preferences().layout.expanded;
  const bool is_auto = !words.empty() && ascii_lower(words[0]) == "auto";
  expanded = is_auto ? Expanded::kAuto : switched(words, expanded == Expanded::kOn) ? Expanded::kOn : Expanded::kOff;
  confirm(runner, "Expanded display", is_auto ? "automatic" : expanded == Expanded::kOn ? "on" : "off");
}

void set_format(Runner& runner, const Words& words) {
  const std::optional<tools::Format> format = tools::format_named(ascii_lower(words[0]));
  if (!format)
    throw Error(SqlState::kInvalidParameterValue, "there is no format \"{}\"", words[0])
        .hint("There are table, csv, tsv, json and markdown.");
  runner.preferences().layout.format = *format;
}

void set_timing(Runner& runner, const Words& words) {
  bool& shows = runner.preferences().shows_timing;
  shows = switched(words, shows);
  confirm(runner, "Timing", shows ? "on" : "off");
}

void show_help(Runner& runner, const Words& words);

struct ShellCommand {
  std::string_view name;
  std::string_view arguments;  // those in brackets may be left out, and … stands for any number
  std::string_view meaning;
  void (*run)(Runner&, const Words&);
};

const std::array<ShellCommand, 20> kShellCommands{{
    {"\\d", "[NAME]", "describe a table, view or file; alone, list them", describe_table},
    {"\\dt", "[PATTERN]", "list tables",
     [](Runner& runner, const Words& words) { list_relations(runner, words, "table_type <> 'VIEW'"); }},
    {"\\dv", "[PATTERN]", "list views",
     [](Runner& runner, const Words& words) { list_relations(runner, words, "table_type = 'VIEW'"); }},
    {"\\dn", "", "list schemas",
     [](Runner& runner, const Words&) {
       runner.execute("SELECT schema_name AS \"Name\" FROM information_schema.schemata ORDER BY 1");
     }},
    {"\\plan", "[FILE]", "run the last query again and draw its plan, or write that as HTML", draw_plan},
    {"\\preview", "OPERATOR [ROWS]", "show the first rows at an operator of that plan", preview_operator},
    {"\\i", "FILE", "run a file",
     [](Runner& runner, const Words& words) {
       if (!runner.run_file(words[0])) throw FileFailed();
     }},
    {"\\o", "[FILE]", "send results to a file, or to |COMMAND; alone, back to the screen",
     [](Runner& runner, const Words& words) { runner.output().redirect(words.empty() ? "" : words[0]); }},
    {"\\x", "[on|off|auto]", "show each value on a line of its own", set_expanded},
    {"\\format", "NAME", "table, csv, tsv, json or markdown", set_format},
    {"\\pager", "on|off", "page results that fill the screen",
     [](Runner& runner, const Words& words) { runner.output().use_pager(switched(words, false)); }},
    {"\\timing", "[on|off]", "show how long each statement takes", set_timing},
    {"\\set", "[NAME] [VALUE…]", "set a variable, for :NAME, :'NAME' and :\"NAME\"; alone, list them", set_variable},
    {"\\unset", "NAME", "drop a variable",
     [](Runner& runner, const Words& words) { runner.preferences().variables.erase(words[0]); }},
    {"\\echo", "[TEXT…]", "print the text",
     [](Runner& runner, const Words& words) { write_text(runner, fmt::format("{}\n", fmt::join(words, " "))); }},
    {"\\e", "", "edit what has been typed, or the last entry, in $EDITOR", nullptr},
    {"\\g", "", "run what has been typed, or the last entry again", nullptr},
    {"\\r", "", "drop what has been typed", nullptr},
    {"\\?", "", "show this list", show_help},
    {"\\q", "", "leave", [](Runner&, const Words&) { throw Quit(); }},
}};

void show_help(Runner& runner, const Words& /*words*/) {
  std::string text;
  for (const ShellCommand& command : kShellCommands)
    text += fmt::format("  {:<25} {}\n", fmt::format("{} {}", command.name, command.arguments), command.meaning);
  write_text(runner, text + "Tab completes, Up recalls, Ctrl-R searches the history, and Ctrl-C cancels.\n");
}

bool takes_count(const ShellCommand& command, size_t count) {
  const auto most =
      static_cast<size_t>(std::ranges::count(command.arguments, ' ')) + (command.arguments.empty() ? 0 : 1);
  return count >= most - std::ranges::count(command.arguments, '[') &&
         (count <= most || command.arguments.ends_with("…]"));
}

}  // namespace

bool run_command(Runner& runner, std::string_view line) {
  const std::string_view name = take_while(line, [](char c) { return !is_blank(c) && c != ';'; });
  const auto* command = std::ranges::find(kShellCommands, name, &ShellCommand::name);
  if (command == kShellCommands.end())
    throw not_supported(fmt::format("the command {}", name)).hint("\\? lists the commands.");
  if (command->run == nullptr)
    throw Error(SqlState::kSyntaxError, "{} works only on a line of its own, at the prompt", name);
  line = trim_blanks(line);
  if (line.ends_with(';') && name != "\\set" && name != "\\echo") line.remove_suffix(1);
  const Words words = name == "\\o" && line.starts_with('|') ? Words{std::string(line)} : split_words(runner, line);
  if (!takes_count(*command, words.size()))
    throw Error(SqlState::kSyntaxError, "the command is {} {}", name, command->arguments);
  try {
    command->run(runner, words);
  } catch (const FileFailed&) {
    return false;
  }
  return true;
}

std::vector<std::string> command_names() {
  std::vector<std::string> names;
  for (const ShellCommand& command : kShellCommands) names.emplace_back(command.name);
  return names;
}

}  // namespace tenon::shell
