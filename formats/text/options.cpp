#include "formats/text/options.h"

#include "core/names.h"
#include "core/parse.h"
#include "io/transcoder.h"

namespace tenon::connectors::text {
namespace {

constexpr int64_t kMostHeaderRowsGiven = 20;

// Cuts at the commas that lie outside brackets and double quotes.
std::vector<std::string_view> split_list(std::string_view list) {
  std::vector<std::string_view> items;
  do {
    int depth = 0;
    bool quoted = false;
    items.push_back(trim_blanks(take_while(list, [&](char c) {
      if (c == '"') quoted = !quoted;
      if (!quoted) depth += (c == '(' ? 1 : 0) - (c == ')' ? 1 : 0);
      return c != ',' || quoted || depth > 0;
    })));
  } while (take_char(list, ','));
  return items;
}

std::string unquoted(std::string_view name) {
  name = trim_blanks(name);
  if (name.size() < 2 || name.front() != '"' || name.back() != '"') return std::string(name);
  std::string result;
  for (size_t i = 1; i + 1 < name.size(); i += name[i] == '"' ? 2 : 1) result += name[i];
  return result;
}

// Removes `word` if it is the last of several.
bool take_last_word(std::string_view& text, std::string_view word) {
  const size_t blank = text.find_last_of(" \t\n");
  if (blank == std::string_view::npos || !equal_ignoring_case(text.substr(blank + 1), word)) return false;
  text = trim_blanks(text.substr(0, blank));
  return true;
}

std::optional<Type> parse_type(std::string_view text) {
  if (text.ends_with("[]") && !text.ends_with("][]")) {
    const std::optional<Type> element = parse_type(text.substr(0, text.size() - 2));
    return element ? std::optional(Type::array_of(*element)) : std::nullopt;
  }
  const std::string name = ascii_lower(trim_blanks(take_while(text, [](char c) { return c != '('; })));
  std::vector<int> modifiers;
  if (take_char(text, '(')) {
    if (!text.ends_with(')')) return std::nullopt;
    for (std::string_view item : split_list(text.substr(0, text.size() - 1))) {
      const std::string_view digits = take_while(item, is_digit);
      if (digits.empty() || !item.empty()) return std::nullopt;
      modifiers.push_back(small_number(digits));
    }
  }
  return type_from_name(name == "float" ? "float8" : name, modifiers);
}

// A name may hold spaces, so the type is the longest tail that is one.
Column parse_typed_column(std::string_view item) {
  for (size_t blank = 1; blank < item.size(); ++blank) {
    if (!is_blank(item[blank])) continue;
    if (const std::optional<Type> type = parse_type(item.substr(blank)))
      return {unquoted(item.substr(0, blank)), *type};
  }
  throw bad_option("types", item, "a list of columns with their types, such as 'zip text, paid numeric(9,2)'");
}

SortKey parse_sort_key(std::string_view item) {
  if (std::string_view rest = item;
      (take_last_word(rest, "first") || take_last_word(rest, "last")) && take_last_word(rest, "nulls")) {
    item = rest;
  }
  const bool descending = !take_last_word(item, "asc") && take_last_word(item, "desc");
  if (item.empty()) throw bad_option("sorted_by", item, "a list of columns, such as 'deptno, empno DESC'");
  return {unquoted(item), descending};
}

char parse_character(std::string_view name, std::string_view value) {
  if (value == "\\t" || equal_ignoring_case(value, "tab")) return '\t';
  if (value.size() != 1 || static_cast<signed char>(value[0]) <= 0 || value[0] == '\n' || value[0] == '\r' ||
      is_digit(value[0])) {
    throw bad_option(name, value, "one ASCII character that is neither a digit nor a line break");
  }
  return value[0];
}

void apply(std::string_view name, const std::string& value, TextOptions& options) {
  const std::string word = ascii_lower(value);
  if (name == "delimiter") {
    options.delimiter = parse_character(name, value);
  } else if (name == "quote") {
    options.quote.emplace(value.empty() ? std::nullopt : std::optional(parse_character(name, value)));
  } else if (name == "escape") {
    options.escape = parse_character(name, value);
  } else if (name == "header_rows") {
    int64_t rows = 0;
    if (parse_integer(value, rows) != Parsed::kOk || rows < 1 || rows > kMostHeaderRowsGiven)
      throw bad_option(name, value, fmt::format("a number from 1 to {}", kMostHeaderRowsGiven));
    options.header_rows = rows;
  } else if (name == "empty_rows") {
    if (word != "skip" && word != "keep") throw bad_option(name, value, "skip or keep");
    options.keeps_empty_rows = word == "keep";
  } else if (name == "short_rows") {
    if (word != "pad" && word != "error") throw bad_option(name, value, "pad or error");
    options.pads_short_rows = word == "pad";
  } else if (name == "header" || name == "units_row" || name == "totals_row") {
    std::optional<bool>& flag = name == "header"      ? options.header
                                : name == "units_row" ? options.units_row
                                                      : options.totals_row;
    if (parse_boolean(value, flag.emplace()) != Parsed::kOk) throw bad_option(name, value, "true or false");
  } else if (name == "skip") {
    int64_t lines = 0;
    if (parse_integer(value, lines) != Parsed::kOk || lines < 0) throw bad_option(name, value, "a number of lines");
    options.skip = lines;
  } else if (name == "nulls") {
    for (const std::string_view item : split_list(value)) options.nulls.push_back(unquoted(item));
  } else if (name == "decimal_mark") {
    if (value != "." && value != ",") throw bad_option(name, value, "'.' or ','");
    options.decimal_mark = value[0];
  } else if (name == "date_order") {
    if (word != "dmy" && word != "mdy" && word != "ymd") throw bad_option(name, value, "dmy, mdy or ymd");
    options.dates = {word == "dmy" ? DateOrder::kDayFirst : DateOrder::kMonthFirst, word == "ymd"};
  } else if (name == "types") {
    for (const std::string_view item : split_list(value)) options.types.push_back(parse_typed_column(item));
  } else if (name == "header_names") {
    for (const std::string_view item : split_list(value)) options.header_names.push_back(unquoted(item));
  } else if (name == "sorted_by") {
    for (const std::string_view item : split_list(value)) options.sorted_by.push_back(parse_sort_key(item));
  } else if (name == "encoding") {
    if (word == "utf-8" || word == "utf8") return;
    // iconv takes what follows a slash for leave to drop characters.
    if (word.empty() || word.find('/') != std::string::npos) throw bad_option(name, value, "the name of an encoding");
    const Transcoder known(value, "UTF-8");
    options.encoding = value;
  }
}

// A space or an apostrophe can only set thousands apart, so those need no telling.
void apply_thousands_mark(const std::string& mark, TextOptions& options) {
  if (mark.size() > 1 || mark.find_first_not_of(".,' ") != std::string::npos)
    throw bad_option("thousands_mark", mark, "'.', ',', a space, an apostrophe, or '' for none");
  options.may_group_digits = !mark.empty();
  if (mark != "." && mark != ",") return;
  if (options.decimal_mark == mark[0]) throw bad_option("thousands_mark", mark, "another than decimal_mark");
  options.decimal_mark = mark == "." ? ',' : '.';
}

}  // namespace

std::vector<std::string> parse_names(std::string_view list) {
  std::vector<std::string> names;
  for (const std::string_view item : split_list(list)) names.push_back(unquoted(item));
  return names;
}

TextOptions parse_options(const Options& options) {
  TextOptions parsed;
  for (const auto& [name, value] : options) apply(name, value, parsed);
  if (const std::optional<std::string> mark = find_option(options, "thousands_mark"))
    apply_thousands_mark(*mark, parsed);
  if (parsed.delimiter && (parsed.delimiter == parsed.quote.value_or('"') || parsed.delimiter == parsed.escape)) {
    throw Error(SqlState::kInvalidParameterValue, "the options \"delimiter\" and \"{}\" must differ",
                parsed.delimiter == parsed.escape ? "escape" : "quote");
  }
  if (parsed.header_rows && parsed.header == false)
    throw bad_option("header_rows", options.at("header_rows"), "left out where there is no header");
  return parsed;
}

}  // namespace tenon::connectors::text
