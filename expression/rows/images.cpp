// The operators that compare rows by their stored bytes, so that 1.0 and 1.00 differ. Their order means nothing else.
#include <compare>
#include "expression/families.h"
#include "expression/functions/overloads.h"
#include "types/packed.h"

namespace tenon::expression {
namespace {

// As in PostgreSQL, NULL comes last, and a value of up to eight bytes counts as a number without a sign.
std::strong_ordering compare_images(const Type& type, Item a, Item b) {
  if (!a || !b) return b.has_value() <=> a.has_value();
  count_work(a->size() + 1);
  if (type.storage() == Storage::kText || a->size() > sizeof(uint64_t)) return *a <=> *b;
  return std::string(a->rbegin(), a->rend()) <=> std::string(b->rbegin(), b->rend());
}

std::strong_ordering compare_row_images(const Call& call, size_t row) {
  const std::span<const Type> types = call.args[0].type().children();
  const PackedItems first(call.args[0].stored(row), types.size());
  const PackedItems second(call.args[1].stored(row), types.size());
  for (size_t i = 0; i < types.size(); ++i) {
    if (const std::strong_ordering order = compare_images(types[i], first[i], second[i]); std::is_neq(order))
      return order;
  }
  return std::strong_ordering::equal;
}

}  // namespace

void add_row_images(Registry& registry) {
  const auto add = [&](const char* name, const char* summary, bool (*holds)(std::partial_ordering)) {
    const auto refine = [holds](Binding& binding) {
      binding.types.assign(2, common_type(binding.args, "row"));
      if (binding.types[0].id != TypeId::kRow)
        throw Error(SqlState::kAmbiguousFunction, "could not determine the rows' type");
      binding.kernel = [holds](const Call& call) {
        return map_row_numbers(call, [&](size_t row) { return holds(compare_row_images(call, row)); });
      };
    };
    registry.add(name, summary, {refined({TypeId::kRow, TypeId::kRow}, TypeId::kBoolean, refine, kInfallible)});
  };
  add("*=", "whether two rows have the same bytes; also `*<>`, `*<`, `*<=`, `*>` and `*>=`",
      [](std::partial_ordering order) { return std::is_eq(order); });
  add("*<>", "", [](std::partial_ordering order) { return std::is_neq(order); });
  add("*<", "", [](std::partial_ordering order) { return std::is_lt(order); });
  add("*<=", "", [](std::partial_ordering order) { return std::is_lteq(order); });
  add("*>", "", [](std::partial_ordering order) { return std::is_gt(order); });
  add("*>=", "", [](std::partial_ordering order) { return std::is_gteq(order); });
}

}  // namespace tenon::expression
