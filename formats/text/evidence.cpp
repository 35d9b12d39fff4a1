#include "formats/text/evidence.h"

#include "formats/text/lines.h"
#include "formats/text/margin_words.h"

namespace tenon::connectors::text {
namespace {

constexpr size_t kFewWords = 3;

// 12 kg, $1.2M or <5.
bool is_measure(std::string_view text) {
  const bool is_bound = !take_while(text, [](char c) { return c == '<' || c == '>' || c == '=' || c == '~'; }).empty();
  const size_t end = text.find_last_of("0123456789") + 1;
  const std::string_view unit = without_padding(text.substr(end));
  const std::optional<DressedNumber> number = end > 0 ? undress(text.substr(0, end)) : std::nullopt;
  if (!number || !(amount_in({text.substr(0, end)}, '.') || amount_in({text.substr(0, end)}, ','))) return false;
  const bool is_amount = !number->currency.empty() || number->body.find('.') != std::string_view::npos;
  const bool is_magnitude = unit == "K" || unit == "k" || unit == "M" || unit == "B" || unit == "bn";
  return unit.empty() ? is_bound
                      : (is_magnitude && is_amount) || ((unit.size() > 1 || text[end] == ' ') && is_unit(unit));
}

}  // namespace

bool DateEvidence::add(const Cell& cell, const ColumnFormat& format, uint64_t offset) {
  const Moment moment = read_moment(cell.text, format.dates, format.traits.is_inferred);
  if (!moment.either()) return false;
  const bool agrees = (allows_month_first_ && moment.month_first) || (allows_day_first_ && moment.day_first);
  if (!agrees && !format.traits.is_inferred) return true;
  const auto state = [&] {
    return std::array{allows_month_first_ || allows_day_first_, has_time_, has_offset_, has_offset_ && has_local_};
  };
  const std::array before = state();
  allows_month_first_ &= moment.month_first.has_value();
  allows_day_first_ &= moment.day_first.has_value();
  has_ambiguous_ |= moment.is_ambiguous();
  has_time_ |= moment.has_time;
  (moment.utc_offset ? has_offset_ : has_local_) = true;
  if (state() != before && before[0] && !before[3]) reason_ = {std::string(cell.text), cell.kind, offset};
  const auto pairs = may_start_with_year_ ? pairs_of_date(cell.text) : std::nullopt;
  may_start_with_year_ = pairs && is_valid({2000 + (*pairs)[0], (*pairs)[1], (*pairs)[2]});
  for (size_t i = 0; i < least_.size() && may_start_with_year_; ++i) {
    least_[i] = std::min(least_[i], (*pairs)[i]);
    greatest_[i] = std::max(greatest_[i], (*pairs)[i]);
  }
  return true;
}

std::optional<DateOrder> DateEvidence::shown_order() const {
  if (allows_month_first_ == allows_day_first_) return std::nullopt;
  return allows_month_first_ ? DateOrder::kMonthFirst : DateOrder::kDayFirst;
}

std::optional<TypeId> DateEvidence::settle(const NumberConventions& conventions, ColumnFormat& format) const {
  if (!allows_month_first_ && !allows_day_first_) return std::nullopt;
  // Days differ more among rows than years do.
  format.year_in_doubt =
      format.dates == DateStyle() && may_start_with_year_ && greatest_[2] - least_[2] > greatest_[0] - least_[0];
  if (shown_order()) format.dates.order = shown_order();
  if (!format.dates.order) format.dates.order = conventions.date_order;
  format.order_in_doubt = !format.dates.order && has_ambiguous_;
  if (has_offset_) return has_local_ ? std::nullopt : std::optional(TypeId::kTimestampTz);
  return has_time_ ? TypeId::kTimestamp : TypeId::kDate;
}

Evidence::Evidence(const ColumnFormat& format, std::optional<char> decimal_mark, bool may_group, const Heading& heading)
    : format_(format), heading_(heading), number_evidence_(decimal_mark, may_group, !format.traits.is_inferred) {}

void Evidence::add_word(const Cell& cell, uint64_t offset) {
  constexpr size_t kLongestNearMiss = 32;
  keep_first(first_stray_, cell, offset);
  const std::string_view text = without_padding(cell.text);
  if (text.size() <= kLongestNearMiss && std::ranges::any_of(text, is_digit) &&
      (is_measure(text) || is_part_of_moment(text))) {
    // Times of one width, and without AM or PM, sort rightly as they are.
    near_misses_differ_in_shape_ |= (near_misses_++ > 0 && text.size() != near_miss_bytes_) ||
                                    text.find_first_not_of("0123456789:.") != std::string_view::npos;
    near_miss_bytes_ = text.size();
    return;
  }
  ++words_;
  if (some_words_.size() <= kFewWords && std::ranges::count(some_words_, text.substr(0, kLongestNearMiss)) == 0)
    some_words_.emplace_back(text.substr(0, kLongestNearMiss));
}

void Evidence::add_spelled(const Cell& cell, uint64_t offset) {
  using enum NumberEvidence::Verdict;
  const NumberEvidence::Verdict verdict = number_evidence_.add(cell, offset);
  const bool is_boolean = verdict == kNone && read_boolean(cell.text, true).has_value();
  if (cell.kind == CellKind::kJsonString && (verdict != kNone || is_boolean)) keep_first(first_string_, cell, offset);
  if (verdict == kCode && !has_code_) first_stray_ = {std::string(cell.text), cell.kind, offset};
  has_code_ |= verdict == kCode;
  numbers_ += verdict == kNumber || verdict == kTooLong ? 1 : 0;
  not_finite_ += verdict == kNotFinite ? 1 : 0;
  booleans_ += is_boolean ? 1 : 0;
  if (verdict != kNone || is_boolean) return;
  date_evidence_.add(cell, format_, offset) ? void(++dates_) : add_word(cell, offset);
}

void Evidence::add(const Cell& cell, uint64_t offset) {
  if (words_ == 0 && (cell.kind == CellKind::kBare || cell.kind == CellKind::kQuoted) && !heading_.is_marked) {
    has_bare_ |= cell.kind == CellKind::kBare;
    has_changing_ = has_changing_ || changes_when_typed(cell.text);
    if (!first_quoted_ && is_quoted_by_choice(cell)) keep_first(first_quoted_, cell, offset);
  }
  if (cell.kind == CellKind::kFault || format_.is_null(cell, true)) {
    has_marker_ |= !format_.is_null(cell, false);
    return;
  }
  const std::array kinds_before{numbers_ > 0, dates_ > 0, booleans_ > 0, times_ + durations_ > 0};
  keep_first(first_, cell, offset);
  literals_ += cell.kind == CellKind::kLiteral && !heading_.is_marked ? 1 : 0;
  if (cell.kind == CellKind::kNested) {
    keep_first(first_nested_, cell, offset);
  } else if (cell.kind == CellKind::kTime || cell.kind == CellKind::kDuration) {
    ++(cell.kind == CellKind::kTime ? times_ : durations_);
  } else {
    add_spelled(cell, offset);
  }
  const std::array kinds{numbers_ > 0, dates_ > 0, booleans_ > 0, times_ + durations_ > 0};
  if (kinds != kinds_before && std::ranges::count(kinds, true) > 1) keep_first(first_stray_, cell, offset);
  ++values_;
}

bool Evidence::is_settled() const {
  constexpr size_t kEnoughWords = 200;
  const Type& type = format_.column.type;
  if (!format_.traits.is_inferred)
    return !type.is_any_number() && type.id != TypeId::kDate && type.id != TypeId::kTimestamp &&
           type.id != TypeId::kTimestampTz;
  return first_nested_ || (words_ >= kEnoughWords && words_ > 9 * (numbers_ + dates_));
}

std::optional<char> Evidence::shown_mark() const {
  return numbers_ > words_ && !first_string_ ? number_evidence_.shown_mark() : std::nullopt;
}

std::optional<DateOrder> Evidence::shown_order() const {
  return dates_ > words_ ? date_evidence_.shown_order() : std::nullopt;
}

std::optional<TypeId> Evidence::own_type(const NumberConventions& conventions, ColumnFormat& format) const {
  if (first_nested_) return TypeId::kJson;
  if (values_ == 0 || first_string_ || is_literal() || is_marked_as_text()) return std::nullopt;
  if (booleans_ == values_) return TypeId::kBoolean;
  // NaN and Inf alone may be names.
  if (numbers_ + not_finite_ == values_ && (numbers_ > 0 || first_.kind == CellKind::kNumber))
    return number_evidence_.settle(conventions, format);
  if (dates_ == values_) return date_evidence_.settle(conventions, format);
  if (times_ + durations_ == values_) return durations_ > 0 ? TypeId::kInterval : TypeId::kTime;
  return std::nullopt;
}

void Evidence::describe_text(ColumnTraits& traits) const {
  traits.is_untyped = values_ == 0;
  traits.holds_codes = has_code_ || number_evidence_.have_only_plus();
  if (traits.is_untyped || traits.holds_codes) return;
  traits.holds_only_numbers = numbers_ == values_ && !has_marker_ && number_evidence_.are_all_plain();
  if (is_literal()) return;
  if (numbers_ == values_) {
    traits.is_misordered = !number_evidence_.would_sort_as_text();
    traits.may_hold_versions = number_evidence_.may_be_versions();
  } else if (near_misses_ == values_) {
    traits.is_misordered = near_misses_differ_in_shape_;
  } else {
    const size_t typed = numbers_ + dates_ + times_ + durations_ + near_misses_;
    const bool are_words_few = typed > words_ || (some_words_.size() <= kFewWords && typed > kFewWords);
    traits.is_misordered = typed > booleans_ && (are_words_few || (typed == 1 && words_ == 1));
  }
}

Witness Evidence::settle(const NumberConventions& conventions, ColumnFormat& format) const {
  if (!format.traits.is_inferred) {
    // A bad value in a declared column says nothing about the others.
    static_cast<void>(format.column.type.is_any_number() ? number_evidence_.settle(conventions, format)
                                                         : date_evidence_.settle(conventions, format));
    return {};
  }
  ColumnFormat typed = format;
  const std::optional<TypeId> type = own_type(conventions, typed);
  typed.is_bare = has_bare_ && !first_quoted_;
  if (type) format = std::move(typed);
  format.column.type = type.value_or(TypeId::kText);
  if (!type) describe_text(format.traits);
  if (is_marked_as_text() && !first_stray_) return first_quoted_;
  for (const Witness* reason :
       {&first_nested_, &first_stray_, &first_string_, &number_evidence_.reason(), &date_evidence_.reason()}) {
    if (*reason) return *reason;
  }
  return first_;
}

}  // namespace tenon::connectors::text
