// The readers without branches, against the general ones.

#include "formats/text/fast_values.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <catch2/catch.hpp>

namespace tenon::test {
namespace {

namespace fast = connectors::text::fast;

// Digits around it must not count.
fast::ShortField field_of(const std::string& text) {
  const std::string padded = "12345678" + text + "12345678";
  return fast::ShortField::of(std::string_view(padded).substr(8, text.size()));
}

TEST_CASE("a quick date is one of the calendar", "[csv]") {
  int mistakes = 0;
  for (int32_t year = 0; year <= 9999; ++year) {
    for (int32_t month = 0; month <= 13; ++month) {
      for (const int32_t day : {0, 1, 28, 29, 30, 31, 32}) {
        const CivilDate date{year, month, day};
        int32_t days = 0;
        const bool is_read = fast::read_date(field_of(fmt::format("{:04}-{:02}-{:02}", year, month, day)), days);
        if (is_read != (year > 0 && is_valid(date)) || (is_read && days != days_from_civil(date))) ++mistakes;
      }
    }
  }
  CHECK(mistakes == 0);
  int32_t days = 0;
  for (const char* text : {"", "2024-01-1", "2024-01-011", "2024/01/01", "2024-17-01", "202a-01-01", "2024-01-01-01"})
    CHECK_FALSE(fast::read_date(field_of(text), days));
}

TEST_CASE("a quick decimal has the digits that are written", "[csv]") {
  const RE2 sound(R"(-?(0|[1-9]\d*)(\.\d*)?)");
  std::vector<std::string> texts{"",          "99999999", "-12345678", "123456789",
                                 "-1234567.", "0.000001", "1234567.8", "1\xC3"};
  for (size_t first = 0; texts.size() < 50'000; ++first) {
    for (const char c : std::string_view("07.-,")) texts.push_back(texts[first] + c);
  }
  for (const std::string& text : texts) {
    const size_t mark = text.find('.');
    const bool fits = RE2::FullMatch(text, sound) && text.size() <= (text.starts_with('-') ? 9 : 8);
    fast::Decimal decimal{};
    INFO(text);
    REQUIRE(fast::read_decimal<false>(field_of(text), 0, decimal) == (fits && mark == std::string::npos));
    REQUIRE(fast::read_decimal(field_of(text), '.', decimal) == fits);
    if (!fits) continue;
    std::string digits = text;
    std::erase(digits, '.');
    REQUIRE((decimal.negative ? -decimal.digits : decimal.digits) == std::stoll(digits));
    REQUIRE(decimal.scale == (mark == std::string::npos ? 0 : text.size() - mark - 1));
  }
}

}  // namespace
}  // namespace tenon::test
