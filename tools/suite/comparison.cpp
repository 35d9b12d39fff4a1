#include "tools/suite/comparison.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "tools/suite/diff.h"
#include "tools/suite/text_file.h"

namespace tenon::tools {
namespace {

constexpr double kFloatTolerance = 1e-9;
constexpr size_t kMostUnmatched = 30;
constexpr std::string_view kHeading = "--- the other database\n+++ actual";

// How a column is compared: as the looser of its two kinds, and as text unless both are numbers.
using Kinds = std::vector<ValueKind>;

struct Decimal {
  bool negative = false;
  std::string whole;
  std::string fraction;

  bool parse(const std::string& text) {
    static const RE2 form(R"((-?)0*(\d*)\.?(\d*))");
    std::string sign;
    const bool parsed = RE2::FullMatch(text, form, &sign, &whole, &fraction);
    negative = !sign.empty();
    return parsed;
  }
};

std::string incremented(std::string digits) {
  for (size_t i = digits.size(); i-- > 0;) {
    if (digits[i]++ != '9') return digits;
    digits[i] = '0';
  }
  return '1' + digits;
}

// A tie may go either way, since the longer number may itself have been rounded up to it.
bool rounds_to(const Decimal& longer, const Decimal& shorter) {
  const std::string target = shorter.whole + shorter.fraction;
  if (longer.negative != shorter.negative && target.find_first_not_of('0') != std::string::npos) return false;
  const std::string kept = longer.whole + longer.fraction.substr(0, shorter.fraction.size());
  std::string dropped = longer.fraction.substr(shorter.fraction.size());
  dropped.erase(dropped.find_last_not_of('0') + 1);
  return (dropped <= "5" && kept == target) || (dropped >= "5" && incremented(kept) == target);
}

bool same_cell(const Cell& a, const Cell& b, ValueKind kind) {
  if (a == b) return true;
  if (!a || !b || !is_number(kind)) return false;
  if (kind == ValueKind::kFloat) {
    const double x = std::strtod(a->c_str(), nullptr), y = std::strtod(b->c_str(), nullptr);
    if (!std::isfinite(x) || !std::isfinite(y)) return x == y || (std::isnan(x) && std::isnan(y));
    return std::abs(x - y) <= kFloatTolerance * std::max(std::abs(x), std::abs(y));
  }
  Decimal x, y;
  if (!x.parse(*a) || !y.parse(*b)) return false;
  if (x.fraction.size() < y.fraction.size()) std::swap(x, y);
  // An integer was never rounded.
  if (kind == ValueKind::kInteger) y.fraction.resize(x.fraction.size(), '0');
  return rounds_to(x, y);
}

bool same_row(const Row& a, const Row& b, const Kinds& kinds) {
  for (size_t i = 0; i < kinds.size(); ++i) {
    if (!same_cell(a[i], b[i], kinds[i])) return false;
  }
  return true;
}

// Some drivers give a boolean as the text or number 1.
void spell_as_booleans(std::vector<Row>& rows, size_t column) {
  for (Row& row : rows) {
    if (row[column] == "1" || row[column] == "true") row[column] = "t";
    if (row[column] == "0" || row[column] == "false") row[column] = "f";
  }
}

Kinds reconcile_kinds(Answer& ours, Answer& theirs) {
  Kinds kinds;
  for (size_t i = 0; i < ours.width(); ++i) {
    const ValueKind a = (*ours.columns)[i].kind, b = (*theirs.columns)[i].kind;
    if (a == ValueKind::kBoolean) spell_as_booleans(theirs.rows, i);
    if (b == ValueKind::kBoolean) spell_as_booleans(ours.rows, i);
    if (!is_number(a) || !is_number(b)) {
      kinds.push_back(ValueKind::kText);
    } else {
      kinds.push_back(std::max(a, b) == ValueKind::kFloat ? ValueKind::kFloat : std::min(a, b));
    }
  }
  return kinds;
}

bool row_before(const Row& a, const Row& b, const Kinds& kinds) {
  for (size_t i = 0; i < kinds.size(); ++i) {
    if (a[i] == b[i]) continue;
    if (!a[i] || !b[i] || !is_number(kinds[i])) return a[i] < b[i];
    const long double x = std::strtold(a[i]->c_str(), nullptr), y = std::strtold(b[i]->c_str(), nullptr);
    if (std::isnan(x) != std::isnan(y)) return std::isnan(y);
    if (x < y || y < x) return x < y;
  }
  return false;
}

std::string as_line(const Row& row) {
  Lines cells;
  for (const Cell& cell : row) cells.push_back(!cell ? "NULL" : cell->empty() ? "(empty)" : *cell);
  return join(cells, "\t");
}

std::string compare_in_order(const std::vector<Row>& ours, const std::vector<Row>& theirs, const Kinds& kinds) {
  bool same = ours.size() == theirs.size();
  Lines expected, actual;
  for (const Row& row : theirs) expected.push_back(as_line(row));
  for (size_t i = 0; i < ours.size(); ++i) {
    const bool matches = i < theirs.size() && same_row(ours[i], theirs[i], kinds);
    actual.push_back(matches ? expected[i] : as_line(ours[i]));
    same = same && matches;
  }
  return same ? "" : diff(expected, actual, kHeading);
}

// A merge pairs off nearly all rows. Rounding can change a row's place in the order, so the rest are searched for.
std::string compare_as_multisets(std::vector<Row>& ours, std::vector<Row>& theirs, const Kinds& kinds) {
  const auto before = [&](const Row& a, const Row& b) { return row_before(a, b, kinds); };
  std::sort(ours.begin(), ours.end(), before);
  std::sort(theirs.begin(), theirs.end(), before);
  std::vector<const Row*> only_ours, only_theirs;
  for (size_t i = 0, j = 0; i < ours.size() || j < theirs.size();) {
    if (i < ours.size() && j < theirs.size() && same_row(ours[i], theirs[j], kinds)) {
      ++i;
      ++j;
    } else if (j == theirs.size() || (i < ours.size() && before(ours[i], theirs[j]))) {
      only_ours.push_back(&ours[i++]);
    } else {
      only_theirs.push_back(&theirs[j++]);
    }
  }
  Lines expected, actual;
  for (size_t i = 0; i < only_ours.size() && actual.size() < kMostUnmatched; ++i) {
    const auto match = std::find_if(only_theirs.begin(), only_theirs.end(),
                                    [&](const Row* row) { return same_row(*only_ours[i], *row, kinds); });
    if (match == only_theirs.end()) {
      actual.push_back(as_line(*only_ours[i]));
    } else {
      only_theirs.erase(match);
    }
  }
  only_theirs.resize(std::min(only_theirs.size(), kMostUnmatched));
  for (const Row* row : only_theirs) expected.push_back(as_line(*row));
  return expected.empty() && actual.empty() ? "" : diff(expected, actual, kHeading);
}

}  // namespace

bool has_outer_order(std::string_view sql) {
  static const RE2 token(
      R"((?is)(\border\s+by\b|[()])|\be'(?:[^'\\]|\\.)*'|'[^']*'|"[^"]*"|\$\$.*?\$\$|--[^\n]*|/\*.*?\*/)", RE2::Latin1);
  re2::StringPiece rest(sql.data(), sql.size());
  int depth = 0;
  for (std::string found; RE2::FindAndConsume(&rest, token, &found);) {
    if (found.size() > 1 && depth == 0) return true;
    depth += (found == "(") - (found == ")");
  }
  return false;
}

std::string compare_answers(Answer ours, Answer theirs, bool ordered) {
  if (ours.error && (!theirs.error || ours.is_breakdown())) return "unexpected error " + ours.error_text();
  if (theirs.error && (!ours.error || theirs.is_breakdown())) {
    return "the other database failed with " + theirs.error_text();
  }
  if (ours.width() != theirs.width()) {
    return fmt::format("the other database gave {} columns, not {}", theirs.width(), ours.width());
  }
  const Kinds kinds = reconcile_kinds(ours, theirs);
  return ordered ? compare_in_order(ours.rows, theirs.rows, kinds)
                 : compare_as_multisets(ours.rows, theirs.rows, kinds);
}

}  // namespace tenon::tools
