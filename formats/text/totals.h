// Tells a row of totals from a row of data with a like name.
#pragma once

#include <deque>

#include "formats/text/lines.h"
#include "formats/text/margin_words.h"

namespace tenon::connectors::text {

struct Labelled {
  size_t column;
  TotalsLabel label;
};
// Of a line that also has a number.
[[nodiscard]] std::optional<Labelled> find_totals_label(const Line& line);

struct TotalsVerdict {
  std::string_view why;          // empty for a row of data
  bool may_be_category = false;  // it is like the other rows, so it is totals only if it is the last and only such row
  bool may_be_chance = false;    // and its one small sum says little
};

// The sums of a table's rows so far, with each decimal mark.
class Ledger {
 public:
  explicit Ledger(const Layout& layout);

  void add(const Line& row);
  // A later total may start from here.
  void end_group();
  [[nodiscard]] TotalsVerdict judge(const Line& line, const Labelled& labelled) const;
  [[nodiscard]] bool is_sum_of_all(const Line& line) const;

 private:
  struct Sums {
    uint64_t rows = 0;
    std::vector<std::array<double, 2>> by_column;
  };
  struct Agreement {
    size_t sums = 0;
    size_t others = 0;
    uint64_t rows = 0;
    bool is_telling = false;  // chance is unlikely to give it
  };

  [[nodiscard]] Agreement agreement(const Line& line, const Sums& from) const;

  Sums now_;
  std::deque<Sums> group_starts_;  // the table's start, and the latest others
  std::vector<bool> has_gap_;
  std::vector<uint64_t> texts_;
  std::vector<uint64_t> values_;
  std::vector<std::array<double, 2>> largest_;
};

}  // namespace tenon::connectors::text
