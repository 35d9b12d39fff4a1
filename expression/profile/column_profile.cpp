#include "expression/profile/column_profile.h"

#include <utf8proc.h>

#include "core/display.h"
#include "core/error.h"
#include "expression/profile/distinct_sketch.h"
#include "expression/profile/frequent_values.h"
#include "expression/profile/histogram.h"
#include "types/key.h"
#include "vector/hash.h"
#include "vector/nested.h"
#include "vector/sort_key.h"

namespace tenon::expression {
namespace {

constexpr size_t kTopCount = 5;
constexpr size_t kLongestShownValue = 100;
constexpr size_t kLongestPattern = 24;
constexpr std::string_view kEllipsis = "…";

constexpr std::array<char, 128> kAsciiShapes = [] {
  std::array<char, 128> shapes{};
  for (int c = 0; c < 128; ++c)
    shapes[c] = c >= 'A' && c <= 'Z'   ? 'A'
                : c >= 'a' && c <= 'z' ? 'a'
                : c >= '0' && c <= '9' ? '9'
                                       : static_cast<char>(c);
  return shapes;
}();

using PatternRoom = std::array<char, 4 * kLongestPattern + kEllipsis.size()>;

// A capital becomes A, another letter a, and a digit 9.
std::string_view pattern_of(std::string_view text, PatternRoom& room) {
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  char* out = room.data();
  size_t at = 0;
  for (size_t count = 0; at < text.size() && count < kLongestPattern; ++count) {
    if (bytes[at] < 0x80) {
      *out++ = kAsciiShapes[bytes[at++]];
      continue;
    }
    utf8proc_int32_t character = 0;
    const ssize_t size =
        std::max<ssize_t>(utf8proc_iterate(bytes + at, static_cast<ssize_t>(text.size() - at), &character), 1);
    const utf8proc_category_t category = utf8proc_category(character);
    if (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO) {
      *out++ = category == UTF8PROC_CATEGORY_LU ? 'A' : 'a';
    } else {
      out = std::copy_n(text.data() + at, size, out);
    }
    at += size;
  }
  if (at < text.size()) out = std::copy(kEllipsis.begin(), kEllipsis.end(), out);
  return {room.data(), out};
}

std::string shortened_value(std::string text) {
  if (text.size() <= kLongestShownValue) return text;
  size_t size = kLongestShownValue;
  while ((text[size] & 0xc0) == 0x80) --size;
  return text.substr(0, size) + std::string(kEllipsis);
}

// As the text of an array.
template <typename Items, typename Part>
Value listed(const Items& items, Part part) {
  if (items.empty()) return Value::null(TypeId::kText);
  std::vector<Value> texts;
  texts.reserve(items.size());
  for (const auto& item : items) texts.push_back(Value::text(fmt::format("{}", item.*part)));
  return Value::text(to_text(make_array(Type::array_of(TypeId::kText), texts)));
}

Value sparkline(const std::vector<Histogram::Bar>& bars) {
  if (bars.empty()) return Value::null(TypeId::kText);
  constexpr std::array<std::string_view, 9> kHeights{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const uint64_t most = std::ranges::max(bars, {}, &Histogram::Bar::count).count;
  std::string line;
  for (const Histogram::Bar& bar : bars) line += kHeights[(bar.count * (kHeights.size() - 1) + most - 1) / most];
  return Value::text(line);
}

class ColumnProfile final : public Accumulator {
 public:
  ColumnProfile(Type type, size_t most_exact, TimeZone zone)
      : zone_(std::move(zone)), values_(most_exact), patterns_(most_exact), histogram_(type) {}

  void resize(size_t groups) override { TENON_CHECK(groups <= 1); }

  void update(std::span<const Vector> args, Rows groups) override {
    rows_ += groups.size();
    Selection present;
    for (uint32_t row = 0; args[0].nulls() != nullptr && row < groups.size(); ++row) {
      if (!args[0].is_null(row)) present.push_back(row);
    }
    const Vector values = args[0].nulls() != nullptr ? args[0].take(present) : args[0].slice(0, groups.size());
    nulls_ += groups.size() - values.size();
    if (values.size() == 0) return;
    add_to_range(values);
    add_to_counts(values);
    histogram_.add(values);
  }

  void merge(const Accumulator& other, Rows /*from*/, Rows /*to*/) override {
    const auto& theirs = static_cast<const ColumnProfile&>(other);
    rows_ += theirs.rows_;
    nulls_ += theirs.nulls_;
    if (theirs.least_.is_null()) return;
    add_to_range(Vector::from_values(theirs.least_.type(), std::array{theirs.least_, theirs.most_}));
    distinct_.merge(theirs.distinct_);
    values_.merge(theirs.values_);
    patterns_.merge(theirs.patterns_);
    histogram_.merge(theirs.histogram_);
  }

  [[nodiscard]] Vector finish(size_t /*first*/, size_t count) const override {
    using Entry = FrequentValues::Entry;
    const auto number = [](uint64_t value) { return Value::text(std::to_string(value)); };
    const auto shown = [&](const Value& value) {
      return value.is_null() ? Value::null(TypeId::kText) : Value::text(shortened_value(to_text(value, zone_)));
    };
    const uint64_t estimate = std::min<uint64_t>(std::llround(distinct_.estimate()), rows_ - nulls_);
    const std::vector<Entry> values = values_.top(kTopCount);
    const std::vector<Entry> patterns = patterns_.top(kTopCount);
    const std::vector<Histogram::Bar> bars = histogram_.bars(zone_);
    const std::array fields{number(rows_),
                            number(nulls_),
                            number(values_.is_exact() ? values_.size() : estimate),
                            Value::text(values_.is_exact() ? "t" : "f"),
                            shown(least_),
                            shown(most_),
                            listed(values, &Entry::text),
                            listed(values, &Entry::count),
                            listed(patterns, &Entry::text),
                            listed(patterns, &Entry::count),
                            sparkline(bars),
                            listed(bars, &Histogram::Bar::from),
                            listed(bars, &Histogram::Bar::count)};
    return Vector::constant(make_array(Type::array_of(TypeId::kText), fields), count);
  }

  [[nodiscard]] size_t byte_size() const override {
    return sizeof(*this) + values_.byte_size() + patterns_.byte_size() + least_.string().size() + most_.string().size();
  }

 private:
  void add_to_range(const Vector& values) {
    const Vector keys = keys_of(values);
    visit_storage(keys.type(), [&]<typename T>() {
      const T* data = keys.data<T>();
      const auto [least, most] =
          std::minmax_element(data, data + keys.size(), [](const T& a, const T& b) { return sql_less(a, b); });
      if (least_.is_null() || compare_stored(values.type(), values.stored(least - data), least_.stored()) < 0)
        least_ = values.value(least - data);
      if (most_.is_null() || compare_stored(values.type(), values.stored(most - data), most_.stored()) > 0)
        most_ = values.value(most - data);
    });
  }

  void add_to_counts(const Vector& values) {
    std::array<uint64_t, kBatchRows> hashes;
    hash_rows({&values, 1}, values.size(), hashes.data());
    distinct_.add(std::span(hashes).first(values.size()));
    for (size_t row = 0; row < values.size(); ++row) {
      values_.add(hashes[row], [&] {
        std::string text;
        append_text(text, values, row, zone_);
        return shortened_value(std::move(text));
      });
    }
    if (!values.type().is_string()) return;
    PatternRoom room;
    for (size_t row = 0; row < values.size(); ++row) {
      const std::string_view pattern = pattern_of(values.data<Text>()[row].view(), room);
      patterns_.add(std::hash<std::string_view>()(pattern), [&] { return std::string(pattern); });
    }
  }

  TimeZone zone_;
  uint64_t rows_ = 0;
  uint64_t nulls_ = 0;
  Value least_;
  Value most_;
  DistinctSketch distinct_;
  FrequentValues values_;
  FrequentValues patterns_;
  Histogram histogram_;
};

}  // namespace

BoundAggregate profile_aggregate(const ExprPtr& column, size_t most_exact, const ContextPtr& context) {
  return {"profile", {column}, Type::array_of(TypeId::kText), [type = column->type, most_exact, zone = context->zone] {
            return std::make_unique<ColumnProfile>(type, most_exact, zone);
          }};
}

std::vector<Column> profile_fields() {
  const Type kTexts = Type::array_of(TypeId::kText);
  const Type kCounts = Type::array_of(TypeId::kBigint);
  return {{"rows", TypeId::kBigint},    {"nulls", TypeId::kBigint},   {"distinct_count", TypeId::kBigint},
          {"exact", TypeId::kBoolean},  {"min", TypeId::kText},       {"max", TypeId::kText},
          {"top_values", kTexts},       {"top_counts", kCounts},      {"patterns", kTexts},
          {"pattern_counts", kCounts},  {"histogram", TypeId::kText}, {"histogram_from", kTexts},
          {"histogram_counts", kCounts}};
}

}  // namespace tenon::expression
