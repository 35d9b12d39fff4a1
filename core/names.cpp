#include "core/names.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "core/parse.h"

namespace tenon {
namespace {

// The keywords that cannot stand for every kind of name. Each lies between two spaces.
constexpr std::string_view kKeywords =
    " all analyse analyze and any array as asc asymmetric authorization between bigint binary bit boolean both case"
    " cast char character check coalesce collate collation column concurrently constraint create cross current_catalog"
    " current_date current_role current_schema current_time current_timestamp current_user dec decimal default"
    " deferrable desc distinct do else end except exists extract false fetch float for foreign freeze from full grant"
    " greatest group grouping having ilike in initially inner inout int integer intersect interval into is isnull join"
    " lateral leading least left like limit localtime localtimestamp national natural nchar none normalize not notnull"
    " null nullif numeric offset on only or order out outer overlaps overlay placing position precision primary real"
    " references returning right row select session_user setof similar smallint some substring symmetric table"
    " tablesample then time timestamp to trailing treat trim true union unique user using values varchar variadic"
    " verbose when where window with xmlattributes xmlconcat xmlelement xmlexists xmlforest xmlnamespaces xmlparse"
    " xmlpi xmlroot xmlserialize xmltable ";

bool is_ascii(std::string_view text) {
  take_while(text, [](char c) { return static_cast<unsigned char>(c) < 0x80; });
  return text.empty();
}

char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

// Insertions, deletions, changes and swaps of neighbours that turn one text into the other.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> before(b.size() + 1);
  std::vector<size_t> last(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    before.swap(last);
    last.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) row[j] = std::min(row[j], before[j - 2] + 1);
    }
  }
  return row[b.size()];
}

}  // namespace

std::string ascii_lower(std::string_view text) {
  std::string result(text);
  std::transform(result.begin(), result.end(), result.begin(), lower);
  return result;
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  if (!is_ascii(a) || !is_ascii(b)) return fold_case(a) == fold_case(b);
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](char x, char y) { return lower(x) == lower(y); });
}

std::optional<std::string> nearest_name(std::string_view name, std::span<const std::string> candidates) {
  constexpr size_t kComparedBytes = 128;
  const std::string wanted = fold_case(name.substr(0, kComparedBytes));
  std::optional<std::string> nearest;
  size_t least = wanted.size() / 2 + 2;
  for (const std::string& candidate : candidates) {
    count_work(kComparedBytes);
    const size_t distance = edit_distance(wanted, fold_case(std::string_view(candidate).substr(0, kComparedBytes)));
    if (distance < least && distance < std::max(wanted.size(), candidate.size())) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

std::string enquote(std::string_view text, char quote) {
  std::string result(1, quote);
  for (size_t i = 0; i < text.size(); count_turn(i++)) result.append(text[i] == quote ? 2 : 1, text[i]);
  return result + quote;
}

std::string quote_name(std::string_view name) {
  std::string_view rest = name;
  take_while(rest, [](char c) { return (c >= 'a' && c <= 'z') || is_digit(c) || c == '_'; });
  const bool plain = !name.empty() && !is_digit(name[0]) && rest.empty() &&
                     kKeywords.find(" " + std::string(name) + " ") == std::string_view::npos;
  return plain ? std::string(name) : enquote(name, '"');
}

std::optional<std::vector<std::string>> take_dotted_names(std::string_view& text) {
  const auto is_in_name = [](char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '$' || (c & 0x80) != 0; };
  std::vector<std::string> names;
  do {
    take_while(text, is_blank);
    if (text.empty() || is_digit(text[0]) || text[0] == '$') return std::nullopt;
    std::string& name = names.emplace_back(ascii_lower(take_while(text, is_in_name)));
    for (bool is_quoted = name.empty() && take_char(text, '"'); is_quoted;) {
      name += take_while(text, [](char c) { return c != '"'; });
      if (!take_char(text, '"')) return std::nullopt;
      is_quoted = take_char(text, '"');
      if (is_quoted) name += '"';
    }
    if (name.empty()) return std::nullopt;
    take_while(text, is_blank);
  } while (take_char(text, '.'));
  return names;
}

}  // namespace tenon
