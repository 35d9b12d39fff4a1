// The bitwise operators on integers.
#include "expression/families.h"
#include "expression/functions/overloads.h"

namespace tenon::expression {
namespace {

template <typename T>
void add_bits_of(Registry& registry, TypeId id) {
  // A shift counts modulo the width in which C computes it, so a smallint's is modulo 32.
  constexpr int32_t kShiftMask = sizeof(T) == 8 ? 63 : 31;
  const auto add_binary = [&](const char* name, const char* summary, T (*apply)(T, T)) {
    registry.add(name, summary, {overload({id, id}, id, apply, kInfallible)});
  };
  const auto add_shift = [&](const char* name, const char* summary, T (*apply)(T, int32_t)) {
    registry.add(name, summary, {overload({id, TypeId::kInteger}, id, apply, kInfallible)});
  };
  add_binary("&", "bitwise AND", [](T a, T b) -> T { return a & b; });
  add_binary("|", "bitwise OR", [](T a, T b) -> T { return a | b; });
  add_binary("#", "bitwise exclusive OR", [](T a, T b) -> T { return a ^ b; });
  add_shift("<<", "shift left", [](T a, int32_t by) -> T { return a << (by & kShiftMask); });
  add_shift(">>", "shift right", [](T a, int32_t by) -> T { return a >> (by & kShiftMask); });
  registry.add("~", "",
               {overload(
                   {id}, id, +[](T a) -> T { return ~a; }, kInfallible)});
}

}  // namespace

void add_bits(Registry& registry) {
  add_bits_of<int32_t>(registry, TypeId::kInteger);
  add_bits_of<int16_t>(registry, TypeId::kSmallint);
  add_bits_of<int64_t>(registry, TypeId::kBigint);
}

}  // namespace tenon::expression
