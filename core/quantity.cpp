#include "core/quantity.h"

#include <boost/spirit/home/x3.hpp>
#include <cmath>

#include "core/names.h"

namespace tenon {

std::optional<uint64_t> parse_quantity(std::string_view text, std::span<const Unit> units) {
  namespace x3 = boost::spirit::x3;
  constexpr double kLargest = 0x1p62;
  double number = 0;
  std::string name;
  const auto keep_number = [&](auto& context) { number = x3::_attr(context); };
  const auto keep_letter = [&](auto& context) { name += x3::_attr(context); };
  const auto blanks = *x3::lit(' ');
  const auto grammar = blanks >> x3::real_parser<double, x3::ureal_policies<double>>()[keep_number] >> blanks >>
                       *x3::ascii::alpha[keep_letter] >> blanks >> x3::eoi;
  const auto is_ascii = [](char byte) { return static_cast<unsigned char>(byte) < 0x80; };
  // Spirit's character parsers assert that their input is ASCII.
  if (!std::all_of(text.begin(), text.end(), is_ascii) || !x3::parse(text.begin(), text.end(), grammar)) {
    return std::nullopt;
  }
  for (const Unit& unit : units) {
    if (!name.empty() && !equal_ignoring_case(name, unit.name)) continue;
    const double amount = std::ceil(number * static_cast<double>(unit.factor) - 1e-6);
    return amount < kLargest ? std::optional(static_cast<uint64_t>(amount)) : std::nullopt;
  }
  return std::nullopt;
}

std::string format_quantity(uint64_t amount, std::span<const Unit> units) {
  if (amount == 0) return "0";
  const auto unit =
      std::find_if(units.rbegin(), units.rend(), [&](const Unit& candidate) { return amount % candidate.factor == 0; });
  return std::to_string(amount / unit->factor).append(unit->name);
}

}  // namespace tenon
