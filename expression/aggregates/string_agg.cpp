// string_agg. A NULL separator counts as an empty one, so StateAccumulator, which skips such rows, does not serve.
#include "expression/aggregates/state_accumulator.h"
#include "expression/families.h"
#include "expression/functions/characters.h"

namespace tenon::expression {
namespace {

class StringAgg final : public Accumulator {
 public:
  explicit StringAgg(Type result) : result_(result) {}

  void resize(size_t groups) override { states_.resize(groups); }

  void update(std::span<const Vector> args, Rows groups) override {
    for (size_t row = 0; row < groups.size(); ++row) {
      if (args[0].is_null(row)) continue;
      const std::string_view separator = args[1].is_null(row) ? std::string_view() : args[1].data<Text>()[row].view();
      append(states_[groups[row]], separator, args[0].data<Text>()[row].view());
    }
  }

  void merge(const Accumulator& other, Rows from, Rows to) override {
    for (size_t i = 0; i < from.size(); ++i) {
      const State& theirs = static_cast<const StringAgg&>(other).states_[from[i]];
      if (theirs.start)
        append(states_[to[i]], std::string_view(theirs.text).substr(0, *theirs.start), *theirs.joined());
    }
  }

  [[nodiscard]] Vector finish(size_t first, size_t count) const override {
    Vector result(result_, count);
    for (size_t row = 0; row < count; ++row) {
      internal::store<std::string_view>(result, result.mutable_data<Text>(), row, states_[first + row].joined());
    }
    return result;
  }

  [[nodiscard]] size_t byte_size() const override { return states_.capacity() * sizeof(State) + text_bytes_; }

 private:
  // The first value's separator is kept, for when the state is merged after another.
  struct State {
    std::string text;
    std::optional<uint32_t> start;  // of the first value

    [[nodiscard]] std::optional<std::string_view> joined() const {
      return start ? std::optional(std::string_view(text).substr(*start)) : std::nullopt;
    }
  };

  void append(State& state, std::string_view separator, std::string_view value) {
    count_work(separator.size() + value.size());
    check_text_size(state.text.size() + separator.size() + value.size());
    if (!state.start) state.start = separator.size();
    text_bytes_ -= heap_bytes(state.text);
    text_bytes_ += heap_bytes(state.text.append(separator).append(value));
  }

  Type result_;
  std::vector<State> states_;
  size_t text_bytes_ = 0;
};

Overload string_agg(TypeId id) {
  return {{id, id}, id, nullptr, [id] { return std::make_unique<StringAgg>(id); }};
}

}  // namespace

void add_string_agg(Registry& registry) {
  registry.add("string_agg", "joins the values, with the second argument between them",
               {with_id(FunctionId::kStringAgg, string_agg(TypeId::kText)), string_agg(TypeId::kBytea)},
               FunctionKind::kAggregate);
}

}  // namespace tenon::expression
