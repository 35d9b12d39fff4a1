// What the values of a column say of its type.
#pragma once

#include "formats/text/layout.h"
#include "formats/text/number_evidence.h"

namespace tenon::connectors::text {

class DateEvidence {
 public:
  // False if it is no date.
  bool add(const Cell& cell, const ColumnFormat& format, uint64_t offset);
  [[nodiscard]] std::optional<DateOrder> shown_order() const;
  [[nodiscard]] std::optional<TypeId> settle(const NumberConventions& conventions, ColumnFormat& format) const;
  [[nodiscard]] const Witness& reason() const { return reason_; }

 private:
  bool allows_month_first_ = true;
  bool allows_day_first_ = true;
  bool has_ambiguous_ = false;
  bool has_time_ = false;
  bool has_offset_ = false;
  bool has_local_ = false;
  bool may_start_with_year_ = true;
  std::array<int32_t, 3> least_{99, 99, 99};
  std::array<int32_t, 3> greatest_{};
  Witness reason_;
};

// What the values of one column show.
class Evidence {
 public:
  // `format` has what the user gave.
  Evidence(const ColumnFormat& format, std::optional<char> decimal_mark, bool may_group, const Heading& heading);

  void add(const Cell& cell, uint64_t offset);
  // More values would change nothing.
  [[nodiscard]] bool is_settled() const;
  [[nodiscard]] std::optional<char> shown_mark() const;
  [[nodiscard]] bool shows_thousands_points() const {
    return shown_mark() && number_evidence_.shows_thousands_points();
  }
  [[nodiscard]] std::optional<DateOrder> shown_order() const;
  // Gives an inferred column the narrowest type that changes none of its values, and any column its styles. Returns the
  // value that decided the type.
  Witness settle(const NumberConventions& conventions, ColumnFormat& format) const;

 private:
  void add_spelled(const Cell& cell, uint64_t offset);
  void add_word(const Cell& cell, uint64_t offset);
  [[nodiscard]] std::optional<TypeId> own_type(const NumberConventions& conventions, ColumnFormat& format) const;
  // COPY quotes one value of a column of texts that would otherwise be taken for something else.
  [[nodiscard]] bool is_marked_as_text() const { return has_bare_ && first_quoted_ && has_changing_; }
  [[nodiscard]] bool is_literal() const { return heading_.is_text || literals_ == values_; }
  void describe_text(ColumnTraits& traits) const;

  const ColumnFormat& format_;
  const Heading& heading_;
  NumberEvidence number_evidence_;
  DateEvidence date_evidence_;
  size_t values_ = 0;
  size_t numbers_ = 0;
  size_t not_finite_ = 0;
  size_t dates_ = 0;
  size_t booleans_ = 0;
  size_t times_ = 0;
  size_t durations_ = 0;
  size_t literals_ = 0;
  size_t words_ = 0;
  size_t near_misses_ = 0;  // 12 kg, <5 or Jan-24, which people expect in the order of their values
  bool near_misses_differ_in_shape_ = false;
  size_t near_miss_bytes_ = 0;
  bool has_marker_ = false;  // for no value
  bool has_code_ = false;
  bool has_bare_ = false;
  bool has_changing_ = false;            // one that a type would show otherwise
  Witness first_quoted_;                 // by choice
  std::vector<std::string> some_words_;  // distinct
  Witness first_;
  Witness first_nested_;
  Witness first_stray_;
  Witness first_string_;  // of JSON, that spells a number or a boolean
};

}  // namespace tenon::connectors::text
