#include "exec/scan/top_values.h"

#include <numeric>

#include "core/memory.h"
#include "core/vectorised.h"
#include "expression/predicates.h"
#include "vector/selection.h"

namespace tenon::exec {
namespace {

template <typename T>
void flag_before(const T* values, size_t size, T last, bool descending, bool with_ties, uint8_t* __restrict flags) {
  if (descending != with_ties) {
    for (size_t i = 0; i < size; ++i) flags[i] = sql_less(last, values[i]) != with_ties;
  } else {
    for (size_t i = 0; i < size; ++i) flags[i] = sql_less(values[i], last) != with_ties;
  }
}

template <bool kGivesRows>
class TopFilter final : public Stage {
 public:
  explicit TopFilter(TopValues& top) : top_(top) {}

  Step push(Task& /*task*/, const Batch& input, Batch& output) override {
    Batch wanted = top_.narrow(input);
    if (kGivesRows) output = std::move(wanted);
    return Step::kNeedInput;
  }

 private:
  TopValues& top_;
};

}  // namespace

std::optional<Value> TopValues::own_last() const {
  const std::scoped_lock lock(mutex_);
  return last_;
}

std::optional<TopValues::Bound> TopValues::bound() const {
  if (std::optional<Value> last = own_last()) return Bound{*std::move(last), ties_matter_};
  std::optional<Value> scouted = scout_ ? scout_->own_last() : std::nullopt;
  return scouted ? std::optional(Bound{*std::move(scouted)}) : std::nullopt;
}

// A NULL that comes first is always wanted, but does not count.
Selection TopValues::rows_before(const Vector& keys, const Bound& bound, bool with_nulls) const {
  std::array<uint8_t, kBatchRows> flags;
  const Vector own = keys_of(keys);
  const Vector last = keys_of(Vector::constant(bound.value, 1));
  visit_storage(own.type(), [&]<typename T>() {
    vectorised<flag_before<T>>(own.data<T>(), own.size(), *last.data<T>(), direction_.descending, bound.is_wanted,
                               flags.data());
  });
  if (const uint8_t* nulls = keys.nulls()) {
    const uint8_t of_null = with_nulls && direction_.nulls_first ? 1 : 0;
    for (size_t row = 0, size = keys.size(); row < size; ++row) flags[row] = nulls[row] != 0 ? of_null : flags[row];
  }
  return rows_flagged({flags.data(), keys.size()});
}

std::optional<Selection> TopValues::wanted_rows(const Vector& keys) const {
  const std::optional<Bound> known = bound();
  return known ? std::optional(rows_before(keys, *known, true)) : std::nullopt;
}

Batch TopValues::narrow(const Batch& rows) {
  const std::optional<Selection> wanted = wanted_rows(rows.columns[position_]);
  if (wanted && wanted->empty()) return {};
  Batch output = !wanted || wanted->size() == rows.size ? rows : rows.pick(*wanted);
  const Vector& keys = output.columns[position_];
  const std::optional<Value> last = own_last();
  Selection better = last ? rows_before(keys, {*last, false}, false) : Selection();
  for (uint32_t row = 0; row < keys.size() && !last; ++row) {
    if (!keys.is_null(row)) better.push_back(row);
  }
  const Vector own = keys.take(better);
  const std::scoped_lock lock(mutex_);
  // These cannot spill.
  if (better.empty() || held_bytes_ + own.byte_size() > MemoryBudget::batch_bytes()) return output;
  held_bytes_ += first_.emplace_back(own.compacted()).byte_size();
  held_rows_ += better.size();
  if (held_rows_ < count_ + (last_ ? count_ / 2 + 1 : 0)) return output;
  const Vector all = Vector::concatenate(keys.type(), first_);
  const Vector ordered = keys_of(all);
  Selection order(all.size());
  std::iota(order.begin(), order.end(), 0);
  visit_storage(ordered.type(), [&]<typename T>() {
    const T* values = ordered.data<T>();
    std::ranges::nth_element(order, order.begin() + static_cast<ptrdiff_t>(count_ - 1), [&](uint32_t a, uint32_t b) {
      return direction_.descending ? sql_less(values[b], values[a]) : sql_less(values[a], values[b]);
    });
  });
  last_ = all.value(order[count_ - 1]);
  first_ = {all.take(Rows(order).first(held_rows_ = count_)).compacted()};
  held_bytes_ = first_[0].byte_size();
  return output;
}

expression::ExprPtr make_sort_key_call(expression::Exprs columns, std::vector<Direction> directions) {
  const expression::Kernel kernel = [directions = std::move(directions)](const expression::Call& call) {
    return make_sort_keys(call.args, directions, call.size);
  };
  const expression::Function function{
      "sort key", kernel, {.strict = false, .can_fail = false}, expression::neutral_context()};
  return expression::make_call(std::make_shared<expression::Function>(function), TypeId::kBytea, std::move(columns));
}

std::unique_ptr<Operator> make_top_filter(std::shared_ptr<TopValues> top) {
  return make_operator<TopFilter<true>>(std::move(top));
}

std::unique_ptr<Operator> make_top_scout(std::shared_ptr<TopValues> top) {
  return make_operator<TopFilter<false>>(std::move(top));
}

}  // namespace tenon::exec
