// Whether a jsonb holds a key, or another jsonb.
#include "expression/families.h"
#include "expression/json/helpers.h"
#include "types/key.h"

namespace tenon::expression {
namespace {

using enum TypeId;

template <typename Test>
bool any_position(size_t count, Test test) {
  for (size_t i = 0; i < count; ++i) {
    count_work(16);
    if (test(i)) return true;
  }
  return false;
}

bool are_equal_scalars(Jsonb a, Jsonb b) {
  count_work(std::min(a.stored().size(), b.stored().size()));
  if (a.stored() == b.stored()) return true;
  const auto has_fraction = [](Jsonb number) { return number.text().find('.') != std::string_view::npos; };
  return a.kind() == JsonKind::kNumber && (has_fraction(a) || has_fraction(b)) &&
         compare_stored(kJsonb, a.stored(), b.stored()) == 0;
}

bool holds_all_of(Jsonb whole, Jsonb part) {
  if (whole.kind() != part.kind()) return false;
  if (whole.is_scalar()) return are_equal_scalars(whole, part);
  return !any_position(part.size(), [&](size_t i) {
    if (whole.is_array()) return !any_position(whole.size(), [&](size_t j) { return holds_all_of(whole[j], part[i]); });
    const std::optional<Jsonb> value = whole.find(part.key(i));
    return !value || !holds_all_of(*value, part[i]);
  });
}

// Only at the top does an array contain a bare scalar.
bool jsonb_contains(std::string_view stored_whole, std::string_view stored_part) {
  const Jsonb whole(stored_whole);
  const Jsonb part(stored_part);
  if (!whole.is_array() || !part.is_scalar()) return holds_all_of(whole, part);
  return any_position(whole.size(), [&](size_t i) { return holds_all_of(whole[i], part); });
}

bool has_key(std::string_view stored, std::string_view key) {
  const Jsonb value(stored);
  if (value.is_array()) return any_position(value.size(), [&](size_t i) { return value[i].is_string(key); });
  return value.is_string(key) || value.find(key);
}

bool has_any_key(std::string_view stored, std::string_view array) {
  const ArrayView keys(array);
  return any_position(keys.size(), [&](size_t i) { return keys[i] && has_key(stored, *keys[i]); });
}

bool has_all_keys(std::string_view stored, std::string_view array) {
  const ArrayView keys(array);
  return !any_position(keys.size(), [&](size_t i) { return keys[i] && !has_key(stored, *keys[i]); });
}

}  // namespace

void add_jsonb_searches(Registry& registry) {
  const auto add = [&](const char* symbol, const char* function, const char* summary, FunctionId id,
                       const Overload& test) {
    registry.add(symbol, summary, {with_id(id, with_text_arrays(test))});
    registry.add(function, "", {with_id(id, with_text_arrays(test))});
  };
  const Overload contains = overload({kJsonb, kJsonb}, kBoolean, jsonb_contains, kInfallible);
  add("@>", "jsonb_contains", "whether the first contains the second", FunctionId::kJsonContains, contains);
  add("<@", "jsonb_contained", "whether the second contains the first", FunctionId::kJsonIsContained,
      commuted(contains));
  add("?", "jsonb_exists", "whether a `jsonb` has the text as a key or an element", FunctionId::kJsonHasKey,
      overload({kJsonb, kText}, kBoolean, has_key, kInfallible));
  add("?|", "jsonb_exists_any", "the same, for any text of an array", FunctionId::kJsonHasAnyKey,
      overload({kJsonb, kArray}, kBoolean, has_any_key, kInfallible));
  add("?&", "jsonb_exists_all", "the same, for all of them", FunctionId::kJsonHasAllKeys,
      overload({kJsonb, kArray}, kBoolean, has_all_keys, kInfallible));
}

}  // namespace tenon::expression
