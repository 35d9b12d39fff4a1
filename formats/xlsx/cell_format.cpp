#include "formats/xlsx/cell_format.h"

#include <cmath>

#include "core/names.h"
#include "core/parse.h"
#include "types/times/datetime.h"

namespace tenon::connectors::xlsx {
namespace {

bool is_utc_offset(std::string_view text) {
  if (!take_char(text, '+') && !take_char(text, '-')) return false;
  do {
    if (take_while(text, is_digit).size() != 2) return false;
  } while (take_char(text, ':'));
  return text.empty();
}

}  // namespace

// Those of ECMA-376, 18.8.30, with the East Asian and Thai ones.
CellFormat CellFormat::built_in(size_t id) {
  const auto is_within = [id](size_t first, size_t last) { return id >= first && id <= last; };
  if (id == 49) return {Shows::kText};
  if (id == 46 || id == 79) return {Shows::kDuration};
  if (is_within(18, 21) || is_within(32, 33) || is_within(45, 47) || is_within(75, 76) || id == 78 || id == 80)
    return {Shows::kTime};
  return {is_within(14, 22) || is_within(27, 36) || is_within(50, 58) || is_within(71, 81) ? Shows::kDate
                                                                                           : Shows::kNumber};
}

// Quoted and escaped characters stand for themselves, and brackets hold colours and locales, or elapsed time.
CellFormat CellFormat::of(std::string_view code) {
  if (code == "@") return {Shows::kText};
  CellFormat format;
  std::string letters;
  while (!code.empty() && code[0] != ';') {
    const char c = code[0];
    code.remove_prefix(1);
    if (c == '"' || c == '[') {
      const std::string inner =
          ascii_lower(take_while(code, [&](char other) { return other != (c == '"' ? '"' : ']'); }));
      if (c == '[' && !inner.empty() && inner.find_first_not_of("hms") == std::string::npos) return {Shows::kDuration};
      if (c == '"' && code.size() == 1 && (is_utc_offset(inner) || inner == "z"))
        format.utc_offset = inner == "z" ? "+00" : inner;
    }
    if (std::string_view("\"[\\_*").find(c) == std::string_view::npos) {
      letters += c;
    } else if (!code.empty()) {
      code.remove_prefix(1);
    }
  }
  const auto has = [&](const char* any) { return letters.find_first_of(any) != std::string::npos; };
  // Some languages' words for General have those letters too.
  if (has("0#?") ? !has("sS") || !has(":") : ascii_lower(letters) == "standard") return {};
  format.shows = has("yYdD") ? Shows::kDate : has("hHsS") ? Shows::kTime : has("mM") ? Shows::kDate : Shows::kNumber;
  return format;
}

std::optional<text::CellKind> CellFormat::append_moment(std::string& out, std::string_view number,
                                                        bool counts_from_1904) const {
  constexpr double kLastDay = 2'958'466;  // the year 9999 ends
  constexpr double kLongestTime = 366;    // a greater number has a date, which its format hides
  double days = 0;
  if (shows < Shows::kDate || parse_float(number, days) != Parsed::kOk || !(std::abs(days) < kLastDay))
    return std::nullopt;
  // A double of days holds no more than milliseconds.
  int64_t micros = std::llround(days * 86'400'000) * 1000;
  if (shows == Shows::kDuration || (shows == Shows::kTime && days < kLongestTime)) {
    append_interval(out, {0, 0, micros});
    return shows == Shows::kTime && micros >= 0 && micros <= kMicrosPerDay ? text::CellKind::kTime
                                                                           : text::CellKind::kDuration;
  }
  // Excel counts a 29 February 1900, and other spreadsheets count backwards from their own day 0.
  const CivilDate day_zero =
      counts_from_1904 ? CivilDate{1904, 1, 1} : CivilDate{1899, 12, days >= 1 && days < 60 ? 31 : 30};
  micros += days_from_civil(day_zero) * kMicrosPerDay;
  if (!is_valid_timestamp(micros)) return std::nullopt;
  micros % kMicrosPerDay == 0 && utc_offset.empty() ? append_date(out, micros / kMicrosPerDay)
                                                    : append_timestamp(out, micros);
  out += utc_offset;
  return text::CellKind::kMoment;
}

}  // namespace tenon::connectors::xlsx
