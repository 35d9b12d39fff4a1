// array_agg, which keeps NULLs.
#include "expression/aggregates/state_accumulator.h"
#include "expression/families.h"
#include "expression/functions/characters.h"
#include "vector/nested.h"

namespace tenon::expression {
namespace {

class ArrayAgg final : public Accumulator {
 public:
  explicit ArrayAgg(Type result) : result_(result) {}

  void resize(size_t groups) override { arrays_.resize(groups); }

  void update(std::span<const Vector> args, Rows groups) override {
    for (size_t row = 0; row < groups.size(); ++row) add(groups[row], args[0].item(row));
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
      append_array(array, result_.element_type(), arrays_[first + row]);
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
  std::vector<Packer> arrays_;
  size_t array_bytes_ = 0;
};

}  // namespace

void add_array_agg(Registry& registry) {
  const auto refine = [](Binding& binding) {
    if (binding.types[0].is_array()) throw not_supported("an array of more than one dimension");
    binding.result = Type::array_of(binding.types[0]);
    binding.accumulator = [type = binding.result] { return std::make_unique<ArrayAgg>(type); };
  };
  registry.add("array_agg", "the values as an array, NULLs too", {{{kAny}, TypeId::kArray, nullptr, nullptr, refine}},
               FunctionKind::kAggregate);
}

}  // namespace tenon::expression
