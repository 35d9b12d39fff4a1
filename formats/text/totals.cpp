#include "formats/text/totals.h"

#include <cmath>

#include "core/parse.h"
#include "formats/text/numbers.h"

namespace tenon::connectors::text {
namespace {

// A label of totals is among so many first texts of its row.
constexpr size_t kLeadingTexts = 4;
constexpr uint64_t kValuesForEachText = 2;
constexpr std::array<char, 2> kDecimalMarks{'.', ','};

// Of its last digit, by half of which each rounded row may be off.
double unit_of(std::string_view number, char decimal_mark) {
  const size_t mark = number.rfind(decimal_mark);
  if (mark == std::string_view::npos) return 1;
  number.remove_prefix(mark + 1);
  return std::pow(10, -static_cast<double>(take_while(number, is_digit).size()));
}

}  // namespace

std::optional<Labelled> find_totals_label(const Line& line) {
  size_t texts = 0;
  for (size_t column = 0; column < line.extent && texts < kLeadingTexts; ++column) {
    if (line.cells[column].looks != Appearance::kText) continue;
    ++texts;
    const TotalsLabel label = totals_label(line.cells[column].text);
    if (label == TotalsLabel::kNone) continue;
    const bool has_number = std::ranges::count(line.cells, Appearance::kNumber, &LineCell::looks) > 0;
    return has_number ? std::optional(Labelled{column, label}) : std::nullopt;
  }
  return std::nullopt;
}

Ledger::Ledger(const Layout& layout)
    : now_{0, std::vector<std::array<double, 2>>(layout.width())},
      group_starts_{now_},
      has_gap_(layout.width()),
      texts_(layout.width()),
      values_(layout.width()),
      largest_(layout.width()) {}

void Ledger::add(const Line& row) {
  ++now_.rows;
  for (size_t column = 0; column < has_gap_.size(); ++column) {
    const Appearance looks = row.looks_at(column);
    // A heading among the rows says nothing of them.
    if (row.filled > 1 || has_gap_.size() == 1) {
      if (looks == Appearance::kEmpty) has_gap_[column] = true;
      if (looks == Appearance::kText) ++texts_[column];
    }
    if (looks > Appearance::kText) ++values_[column];
    for (size_t mark = 0; looks == Appearance::kNumber && mark < kDecimalMarks.size(); ++mark) {
      const double amount = amount_in(row.cells[column].cell(), kDecimalMarks[mark]).value_or(0);
      now_.by_column[column][mark] += amount;
      largest_[column][mark] = std::max(largest_[column][mark], std::abs(amount));
    }
  }
}

void Ledger::end_group() {
  constexpr size_t kMostGroups = 64;
  if (group_starts_.back().rows == now_.rows) return;
  if (group_starts_.size() == kMostGroups) group_starts_.erase(group_starts_.begin() + 1);
  group_starts_.push_back(now_);
}

Ledger::Agreement Ledger::agreement(const Line& line, const Sums& from) const {
  constexpr double kMostRounding = 0.005;
  constexpr double kLeastTelling = 20;
  Agreement found{.rows = now_.rows - from.rows};
  for (size_t column = 0; column < std::min(line.extent, has_gap_.size()); ++column) {
    const LineCell& cell = line.cells[column];
    if (cell.looks != Appearance::kNumber) continue;
    bool is_sum = false;
    bool is_zero = false;
    for (size_t mark = 0; mark < kDecimalMarks.size() && !is_sum; ++mark) {
      const std::optional<double> total = amount_in(cell.cell(), kDecimalMarks[mark]);
      if (!total) continue;
      const double size = std::abs(*total);
      const double rounding = unit_of(cell.text, kDecimalMarks[mark]) * static_cast<double>(found.rows + 1) / 2;
      // A value that only repeats one which dwarfs the others is no rounded sum of them.
      const double allowed =
          std::max(1e-9 * size, size == largest_[column][mark] ? 0 : std::min(rounding, kMostRounding * size));
      is_zero = size == 0;
      is_sum = !is_zero && std::abs(*total - (now_.by_column[column][mark] - from.by_column[column][mark])) <= allowed;
      found.is_telling |= is_sum && (size >= kLeastTelling || size != std::floor(size));
    }
    if (!is_zero) ++(is_sum ? found.sums : found.others);
  }
  found.is_telling |= found.sums > 1;
  return found;
}

TotalsVerdict Ledger::judge(const Line& line, const Labelled& labelled) const {
  if (labelled.column < has_gap_.size() && values_[labelled.column] > kValuesForEachText * texts_[labelled.column])
    return {"its label stands below numbers or dates"};
  if (labelled.label == TotalsLabel::kStatistic) return {"it follows a row of totals", true};
  bool has_odd_gap = false;
  for (size_t column = 0; column < has_gap_.size(); ++column)
    has_odd_gap |= line.looks_at(column) == Appearance::kEmpty && !has_gap_[column];
  for (auto from = group_starts_.rbegin(); from != group_starts_.rend(); ++from) {
    const Agreement found = agreement(line, *from);
    const bool is_plainly_named =
        labelled.label == TotalsLabel::kSubtotal || (labelled.label == TotalsLabel::kBare && has_odd_gap);
    if (found.sums == 0 || found.rows < (is_plainly_named || found.sums > 1 ? 1 : 2)) continue;
    // Two rows of data may well agree in a year or a count.
    if (found.rows == 1 && found.others > 0 && !has_odd_gap) continue;
    if (labelled.label == TotalsLabel::kLeading && !has_odd_gap &&
        (!found.is_telling || found.others > found.sums || found.rows < 2))
      continue;
    const bool may_be_category = labelled.label == TotalsLabel::kBare && !has_odd_gap;
    return {"it holds the sums of rows above it", may_be_category, may_be_category && !found.is_telling};
  }
  return {};
}

bool Ledger::is_sum_of_all(const Line& line) const {
  const Agreement found = agreement(line, group_starts_[0]);
  return found.rows >= 2 && found.sums > 0 && found.is_telling;
}

}  // namespace tenon::connectors::text
