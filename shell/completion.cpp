#include "shell/completion.h"

#include <set>

#include "core/names.h"
#include "core/parse.h"
#include "expression/registry.h"
#include "shell/commands.h"
#include "sql/text/table_name.h"

namespace tenon::shell {
namespace {

using Tokens = std::vector<std::string_view>;

bool is_one_of(std::string_view token, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, ascii_lower(token)) > 0;
}

bool is_name_token(std::string_view token) {
  return is_letter(token[0]) || token[0] == '_' || token[0] == '"' || (token[0] & 0x80) != 0;
}

class Choices {
 public:
  explicit Choices(std::string_view typed) : size_(typed.size()), start_(comparable(typed)) {}

  void offer(const std::string& choice) {
    if (comparable(choice).starts_with(start_)) found_.insert(choice);
  }
  [[nodiscard]] bool empty() const { return found_.empty(); }
  [[nodiscard]] Completion finish() const { return {size_, {found_.begin(), found_.end()}}; }

 private:
  static std::string comparable(std::string_view text) {
    std::string folded = fold_case(text);
    std::erase(folded, '"');
    return folded;
  }

  size_t size_;
  std::string start_;
  std::set<std::string> found_;
};

Completion complete_path(std::string_view typed, bool is_quoted) {
  const size_t slash = typed.rfind('/') + 1;
  const std::string_view start = typed.substr(slash);
  Completion completion{start.size()};
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(slash > 0 ? typed.substr(0, slash) : ".", ignored)) {
    std::string name = entry.path().filename();
    if (is_quoted) name = enquote(name, '\'').substr(1);
    if (is_quoted) name.pop_back();
    if (!name.starts_with(start) || (name.starts_with('.') && start.empty())) continue;
    completion.choices.push_back(name + (entry.is_directory(ignored) ? "/" : is_quoted ? "' " : " "));
  }
  std::ranges::sort(completion.choices);
  return completion;
}

// Nothing where it cannot be told: completion is no place for an error.
TextResult ask_quietly(Backend& backend, const std::string& sql) {
  TextResult result;
  try {
    result = ask(backend, sql);
  } catch (const Error&) {
    result = {};
  }
  static_cast<void>(backend.take_notices());
  return result;
}

void offer_tables(Backend& backend, Choices& choices, bool is_qualified) {
  for (const auto& row : ask_quietly(backend,
                                     "SELECT table_schema, table_name, table_schema = ANY (current_schemas(true)) OR "
                                     "table_schema = 'pg_temp' FROM tenon.tables")
                             .rows) {
    const bool is_bare = row[2] == "t" && !is_qualified;
    choices.offer(is_bare ? quote_name(row[1]) + " " : fmt::format("{}.{} ", quote_name(row[0]), quote_name(row[1])));
  }
}

struct NamedSource {
  std::string sql;
  std::string alias;
};

// The tables and files that follow FROM, JOIN or a comma in a FROM list.
std::vector<NamedSource> sources_in(const Tokens& tokens) {
  std::vector<NamedSource> sources;
  bool in_from = false;
  for (size_t i = 0; i + 1 < tokens.size(); ++i) {
    if (is_one_of(tokens[i], {"select", "where", "group", "order", "using", "set", "("})) in_from = false;
    const bool starts = is_one_of(tokens[i], {"from", "join", "update", "into"});
    in_from |= starts;
    if (!(starts || (in_from && tokens[i] == ",")) || !(is_name_token(tokens[i + 1]) || tokens[i + 1][0] == '\''))
      continue;
    NamedSource& source = sources.emplace_back(NamedSource{std::string(tokens[++i])});
    for (; i + 2 < tokens.size() && tokens[i + 1] == "."; i += 2) source.sql += fmt::format(".{}", tokens[i + 2]);
    const size_t next = i + (i + 1 < tokens.size() && is_one_of(tokens[i + 1], {"as"}) ? 2 : 1);
    const bool has_alias = next < tokens.size() && is_name_token(tokens[next]) &&
                           !is_one_of(tokens[next], {"where", "join", "inner", "left", "right", "full", "cross",
                                                     "natural", "on", "using", "group", "order", "limit", "set"});
    source.alias = sql::unquoted_name(tokens[has_alias ? next : i]);
  }
  return sources;
}

void offer_columns(Backend& backend, Choices& choices, std::string_view statement, std::string_view qualifier) {
  for (const NamedSource& source : sources_in(sql::rough_tokens(statement))) {
    if (!qualifier.empty() && !equal_ignoring_case(source.alias, sql::unquoted_name(qualifier))) continue;
    for (const Column& column : ask_quietly(backend, fmt::format("SELECT * FROM {} LIMIT 0", source.sql)).columns)
      choices.offer(fmt::format("{}{}{}", qualifier, qualifier.empty() ? "" : ".", quote_name(column.name)));
  }
}

void offer_words(Choices& choices, std::string_view typed, bool starts_statement) {
  const auto offer_keyword = [&](std::string word) {
    if (typed.empty() || (typed[0] & 0x20) == 0)
      std::ranges::transform(word, word.begin(), [](char c) { return is_letter(c) ? c & ~0x20 : c; });
    choices.offer(word + " ");
  };
  if (starts_statement) {
    for (const char* word :
         {"alter",  "begin", "call",   "commit", "copy", "create", "delete", "drop",     "explain", "grant",  "import",
          "insert", "reset", "revoke", "select", "set",  "show",   "table",  "truncate", "update",  "values", "with"})
      offer_keyword(word);
    return;
  }
  if (typed.empty()) return;
  // Most keywords belong to statements that are seldom typed, so the reserved ones come first.
  const std::vector<sql::Keyword> keywords = sql::keywords();
  for (const bool is_reserved : {true, false}) {
    if (!choices.empty()) return;
    for (const sql::Keyword& keyword : keywords) {
      if ((keyword.category == 'R' || keyword.category == 'T') == is_reserved) offer_keyword(keyword.word);
    }
  }
  for (const auto& [name, entry] : expression::Registry::instance().entries()) {
    if (is_letter(name[0]) && !entry.summary.empty()) choices.offer(name + "(");
  }
}

Completion complete_command(Backend& backend, std::string_view line) {
  const std::string_view word = line.substr(line.find_last_of(" \t") + 1);
  const std::string_view name = line.substr(0, line.find_first_of(" \t"));
  if (name != word && is_one_of(name, {"\\i", "\\o", "\\plan"})) return complete_path(word, false);
  Choices choices(word);
  if (name == word) {
    for (const std::string& each : command_names()) choices.offer(each + " ");
  } else if (name.starts_with("\\d")) {
    offer_tables(backend, choices, word.find('.') != std::string_view::npos);
    if (choices.empty() && backend.sees_local_files()) return complete_path(word, false);
  }
  return choices.finish();
}

}  // namespace

Completion complete(Backend& backend, std::string_view before, std::string_view after) {
  if (trim_blanks(before).starts_with('\\')) return complete_command(backend, before.substr(before.find('\\')));
  Tokens tokens = sql::rough_tokens(before);
  const char* start = before.data() + before.size();
  const auto touches = [&] { return !tokens.empty() && tokens.back().data() + tokens.back().size() == start; };
  if (touches() && tokens.back()[0] == '\'') {
    const bool is_open = std::ranges::count(tokens.back(), '\'') % 2 == 1;
    return is_open && backend.sees_local_files() ? complete_path(tokens.back().substr(1), true) : Completion();
  }
  for (; touches() && (is_name_token(tokens.back()) || tokens.back() == "."); tokens.pop_back())
    start = tokens.back().data();
  const std::string_view word = before.substr(start - before.data());
  const size_t dot = word.rfind('.');
  const bool starts_statement = tokens.empty() || tokens.back() == ";";
  Choices choices(word);
  if (!starts_statement && is_one_of(tokens.back(), {"from", "join", "into", "update", "table", "view"})) {
    offer_tables(backend, choices, dot != std::string_view::npos);
    return choices.finish();
  }
  // The word itself is left out, since half a name can look like a keyword or open a quote.
  if (!starts_statement)
    offer_columns(backend, choices, fmt::format("{}0 {}", before.substr(0, start - before.data()), after),
                  dot != std::string_view::npos ? word.substr(0, dot) : "");
  if (dot == std::string_view::npos && !word.starts_with('"')) offer_words(choices, word, starts_statement);
  if (choices.empty() && !starts_statement) offer_tables(backend, choices, dot != std::string_view::npos);
  return choices.finish();
}

}  // namespace tenon::shell
