// array_agg, which keeps NULLs.
#include "expression/aggregates/state_accumulator.h"
#include "expression/families.h"
#include "types/arrays/edits.h"
#include "vector/nested.h"

namespace tenon::expression {
namespace {

class ArrayAgg final : public Accumulator {
 public:
  ArrayAgg(Type result, bool of_arrays) : result_(std::move(result)), of_arrays_(of_arrays) {}

  void resize(size_t groups) override { arrays_.resize(groups); }

  void update(std::span<const Vector> args, Rows groups) override {
    for (size_t row = 0; row < groups.size(); ++row) {
      const Item value = args[0].item(row);
      if (of_arrays_ && !value) throw Error(SqlState::kNullValueNotAllowed, "cannot accumulate null arrays");
      if (of_arrays_ && value->empty()) throw Error(SqlState::kArraySubscriptError, "cannot accumulate empty arrays");
      add(groups[row], value);
    }
  }

  void merge(const Accumulator& other, Rows from, Rows to) override {
    for (size_t i = 0; i < from.size(); ++i) {
      const Packer& theirs = static_cast<const ArrayAgg&>(other).arrays_[from[i]];
      for (size_t element = 0, count = theirs.size(); element < count; ++element) add(to[i], theirs[element]);
    }
  }

  [[nodiscard]] Vector finish(size_t first, size_t count) const override {
    Vector result(result_, count);
    std::string array;
    for (size_t row = 0; row < count; ++row, array.clear()) {
      const Packer& values = arrays_[first + row];
      of_arrays_ ? append_stacked(array, result_.element_type(), values)
                 : append_array(array, result_.element_type(), values);
      result.set_item(row, array.empty() ? Item() : array);
    }
    return result;
  }

  [[nodiscard]] size_t byte_size() const override { return arrays_.capacity() * sizeof(Packer) + array_bytes_; }

 private:
  void add(size_t group, Item element) {
    array_bytes_ -= arrays_[group].size() > 0 ? arrays_[group].heap_bytes() : 0;
    arrays_[group].add(element);
    array_bytes_ += arrays_[group].heap_bytes();
  }

  Type result_;
  bool of_arrays_;
  std::vector<Packer> arrays_;
  size_t array_bytes_ = 0;
};

}  // namespace

void add_array_agg(Registry& registry) {
  const auto refine = [](Binding& binding) {
    binding.result = Type::array_of(binding.types[0]);
    binding.accumulator = [type = binding.result, of_arrays = binding.types[0].id == TypeId::kArray] {
      return std::make_unique<ArrayAgg>(type, of_arrays);
    };
  };
  registry.add("array_agg", "the values as an array, NULLs too; arrays gain a dimension",
               {{{kAny}, TypeId::kArray, nullptr, nullptr, refine}}, FunctionKind::kAggregate);
}

}  // namespace tenon::expression
