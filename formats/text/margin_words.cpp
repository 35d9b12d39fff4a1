#include "formats/text/margin_words.h"

#include <fmt/core.h>

#include <cstring>

#include "core/names.h"
#include "core/parse.h"

namespace tenon::connectors::text {
namespace {

constexpr size_t kLongestLabel = 60;

bool is_listed(std::string_view word, std::string_view list) {
  return list.find(fmt::format(" {} ", ascii_lower(word))) != std::string_view::npos;
}

}  // namespace

TotalsLabel totals_label(std::string_view text) {
  constexpr std::string_view kTotals =
      " total totals sum summe gesamt gesamtsumme insgesamt totale totaal totalt totaux ";
  if (text.size() > kLongestLabel) return TotalsLabel::kNone;
  text = text.substr(0, text.find_last_not_of(" :*.") + 1);
  if (!may_hold_totals_label(text)) {
    const bool is_statistic = text.size() <= 12 && !text.empty() && is_letter(text[0]) &&
                              is_listed(text, " average avg mean median count min max minimum maximum durchschnitt ");
    return is_statistic ? TotalsLabel::kStatistic : TotalsLabel::kNone;
  }
  if (is_listed(text, kTotals)) return TotalsLabel::kBare;
  // "Population, total" names what was counted.
  if (text.find(',') != std::string_view::npos) return TotalsLabel::kNone;
  const std::string_view first = text.substr(0, text.find_first_of(" :("));
  const std::string_view last = text.substr(text.find_last_of(" -") + 1);
  if (is_listed(first, " subtotal sub-total zwischensumme ") || is_listed(last, " total totals subtotal summe gesamt "))
    return TotalsLabel::kSubtotal;
  return is_listed(first, kTotals) ? TotalsLabel::kLeading : TotalsLabel::kNone;
}

bool is_unit(std::string_view text) {
  constexpr std::string_view kUnits =
      " $ € £ ¥ ₹ % ‰ ° °c °f k usd eur gbp chf jpy cny inr cad aud pcs mg g kg t lb lbs oz µm mm cm m km in ft mi m2 "
      "m3 m² m³ ha ml l ms s sec min h hr d days yr years hz khz mhz w kw mw wh kwh mwh j kj kcal v mv ma pa hpa kpa "
      "bar psi mmhg mph kph rpm db ppm mol mmol dl kb mb gb tb ";
  if ((text.starts_with('[') && text.ends_with(']')) || (text.starts_with('(') && text.ends_with(')'))) {
    const std::string_view inner = text.substr(1, text.size() - 2);
    return std::ranges::none_of(text, is_digit) || is_listed(inner.substr(0, inner.find('/')), kUnits);
  }
  const size_t slash = std::min(text.find('/'), text.size());
  return is_listed(text.substr(0, slash), kUnits) &&
         (slash == text.size() || is_listed(text.substr(slash + 1), kUnits));
}

bool starts_as_note(std::string_view text) {
  const size_t space = text.find(' ');
  if (text.starts_with("©") || text.starts_with("†") || text.starts_with("# ")) return true;
  if (text.starts_with('*')) return space != std::string_view::npos;
  const bool has_bracket = take_char(text, '(') || take_char(text, '[');
  if (const size_t digits = take_while(text, is_digit).size(); digits > 0)
    return text.starts_with(") ") || text.starts_with("] ") || text.starts_with("/ ") || text.starts_with(" row");
  const std::string_view word = take_while(text, is_letter);
  if (has_bracket && word.size() == 1) return text.starts_with(") ");
  return word.size() >= 4 && word.size() <= 12 && trim_blanks(text).starts_with(':') &&
         is_listed(word, " source sources note notes footnote footnotes quelle fuente fonte bron hinweis legend ");
}

bool may_hold_totals_label(std::string_view text) {
  bool found = false;
  for (size_t i = 0; i + 2 < text.size(); ++i) {
    for (const std::string_view stem : kTotalsStems) {
      found |= static_cast<bool>(int{(text[i] | 0x20) == stem[0]} & int{(text[i + 1] | 0x20) == stem[1]} &
                                 int{(text[i + 2] | 0x20) == stem[2]});
    }
  }
  return found;
}

bool lies_in_totals_label(std::string_view records, size_t at, char delimiter) {
  if (at + 3 >= records.size() || !may_hold_totals_label(records.substr(at, 3))) return false;
  // Most words with a stem, such as "same" and "consumer", end here.
  const int stem_end = records[at + 2] | 0x20;
  const int next = records[at + 3] | 0x20;
  if (is_letter(records[at + 3]) && (stem_end == 't' ? next != 'a' : next != 'm' && next != 't')) return false;
  const auto is_inside = [&](char c) { return c != delimiter && c != '"' && c != '\'' && c != '\n' && c != '\r'; };
  size_t begin = at;
  size_t end = at;
  while (begin > 0 && at - begin <= kLongestLabel && is_inside(records[begin - 1])) --begin;
  while (end < records.size() && end - at <= kLongestLabel && is_inside(records[end])) ++end;
  return totals_label(trim_blanks(records.substr(begin, end - begin))) != TotalsLabel::kNone;
}

bool may_pass_for_margin(std::string_view text, bool alone) {
  if (text.empty()) return false;
  if (alone && text.find_first_of(" :") != std::string_view::npos) return true;
  return text.size() <= kLongestLabel && may_hold_totals_label(text) && totals_label(text) != TotalsLabel::kNone;
}

}  // namespace tenon::connectors::text
