// Random values. They come from the system's generator, which any thread may call and which has no seed.
#include <cstdlib>

#include "expression/families.h"
#include "expression/functions/overloads.h"

namespace tenon::expression {
namespace {

Vector random_fractions(const Call& call) {
  std::vector<uint64_t> bits(call.size);
  arc4random_buf(bits.data(), bits.size() * sizeof(uint64_t));
  return map_row_numbers(call, [&](size_t row) { return static_cast<double>(bits[row] >> 11) * 0x1p-53; });
}

Vector random_uuids(const Call& call) {
  constexpr UInt128 kFixedBits = UInt128{0xf} << 76 | UInt128{0x3} << 62;
  constexpr UInt128 kVersionAndVariant = UInt128{0x4} << 76 | UInt128{0x2} << 62;
  std::vector<UInt128> bits(call.size);
  arc4random_buf(bits.data(), bits.size() * sizeof(UInt128));
  return map_row_numbers(
      call, [&](size_t row) { return static_cast<Int128>((bits[row] & ~kFixedBits) | kVersionAndVariant); });
}

}  // namespace

void add_random(Registry& registry) {
  constexpr Traits kVolatile{.can_fail = false, .is_volatile = true};
  registry.add("random", "a random number from 0 up to 1",
               {overload({}, TypeId::kDouble, Kernel(random_fractions), kVolatile)});
  registry.add("gen_random_uuid", "a random UUID, of version 4",
               {overload({}, TypeId::kUuid, Kernel(random_uuids), kVolatile)});
}

}  // namespace tenon::expression
