// The functions of arrays that compare elements.
#include <unordered_set>

#include "expression/arrays/kernels.h"
#include "expression/families.h"
#include "expression/functions/overloads.h"
#include "types/key.h"

namespace tenon::expression {
namespace {

using enum TypeId;

// Tells the elements that are not distinct from one value.
class ElementMatcher {
 public:
  ElementMatcher(const Type& type, Item wanted) : type_(type), wanted_(wanted) {
    if (!bytes_decide_) append_item_key(wanted_key_, type_, wanted);
  }
  ElementMatcher(const Vector& values, size_t row) : ElementMatcher(values.type(), values.item(row)) {}

  bool operator()(Item element) {
    if (bytes_decide_) return element == wanted_;
    key_.clear();
    append_item_key(key_, type_, element);
    return key_ == wanted_key_;
  }

 private:
  const Type& type_;
  bool bytes_decide_ = !type_.has_key() && !type_.is_float() && type_.id != kInterval;
  Item wanted_;
  std::string wanted_key_;
  std::string key_;
};

// Returns its lower bound.
int32_t require_one_dimension(const ArrayView& array, std::string_view action) {
  if (array.dimensions().size() > 1) throw not_supported(fmt::format("{} an array of several dimensions", action));
  return array.size() == 0 ? 1 : array.dimensions()[0].lower;
}

bool array_remove(const Call& call, size_t row, std::string& out) {
  const ArrayView array = array_at(call.args[0], row);
  const int32_t lower = require_one_dimension(array, "removing elements from");
  ElementMatcher matches(call.args[1], row);
  Packer kept;
  for (size_t i = 0; i < array.size(); ++i) {
    if (!matches(array[i])) kept.add(array[i]);
  }
  append_array(out, call.args[1].type(), kept, lower);
  return !call.args[0].is_null(row);
}

bool array_replace(const Call& call, size_t row, std::string& out) {
  const ArrayView array = array_at(call.args[0], row);
  ElementMatcher matches(call.args[1], row);
  Packer elements;
  for (size_t i = 0; i < array.size(); ++i) elements.add(matches(array[i]) ? call.args[2].item(row) : array[i]);
  append_array(out, call.args[1].type(), elements, array.dimensions());
  return !call.args[0].is_null(row);
}

bool array_position(const Call& call, size_t row, std::string& out) {
  const ArrayView array = array_at(call.args[0], row);
  const int64_t lower = require_one_dimension(array, "searching");
  if (array.size() == 0) return false;
  const bool has_start = call.args.size() > 2;
  if (has_start && call.args[2].is_null(row))
    throw Error(SqlState::kNullValueNotAllowed, "initial position must not be null");
  ElementMatcher matches(call.args[1], row);
  for (size_t i = has_start ? std::max<int64_t>(call.args[2].data<int32_t>()[row] - lower, 0) : 0; i < array.size();
       ++i) {
    if (!matches(array[i])) continue;
    append_stored(out, static_cast<int32_t>(lower + i));
    return true;
  }
  return false;
}

bool array_positions(const Call& call, size_t row, std::string& out) {
  const ArrayView array = array_at(call.args[0], row);
  const int64_t lower = require_one_dimension(array, "searching");
  ElementMatcher matches(call.args[1], row);
  Packer found;
  for (size_t i = 0; i < array.size(); ++i) {
    if (matches(array[i]))
      found.add_by([&](std::string& values) { append_stored(values, static_cast<int32_t>(lower + i)); });
  }
  append_array(out, kInteger, found);
  return !call.args[0].is_null(row);
}

// Whether all, or any, of the elements of `sought` are in `held`. A NULL is in no array.
bool has_elements(const Vector& held, const Vector& sought, size_t row, bool all, std::string& out) {
  constexpr size_t kFewElements = 4;
  if (held.is_null(row) || sought.is_null(row)) return false;
  const Type& type = held.type().element_type();
  const ArrayView wanted = array_at(sought, row);
  const ArrayView array = array_at(held, row);
  if (wanted.size() <= kFewElements) {
    const auto is_held = [&](size_t place) {
      ElementMatcher matches(type, wanted[place]);
      for (size_t i = 0; i < array.size() && wanted[place]; ++i) {
        if (matches(array[i])) return true;
      }
      return false;
    };
    size_t place = 0;
    while (place < wanted.size() && is_held(place) == all) ++place;
    out += static_cast<char>((place == wanted.size()) == all);
    return true;
  }
  std::unordered_set<std::string> missing;
  std::string key;
  for (size_t i = 0; i < wanted.size(); ++i, key.clear()) {
    append_item_key(key, type, wanted[i]);
    missing.insert(key);
  }
  const size_t distinct = missing.size();
  const auto is_met = [&] { return all ? missing.empty() : missing.size() < distinct; };
  for (size_t i = 0; i < array.size() && !is_met(); ++i, key.clear()) {
    append_item_key(key, type, array[i]);
    if (array[i]) missing.erase(key);
  }
  out += static_cast<char>(is_met());
  return true;
}

bool array_contains(const Call& call, size_t row, std::string& out) {
  return has_elements(call.args[0], call.args[1], row, true, out);
}
bool array_is_contained(const Call& call, size_t row, std::string& out) {
  return has_elements(call.args[1], call.args[0], row, true, out);
}
bool arrays_overlap(const Call& call, size_t row, std::string& out) {
  return has_elements(call.args[0], call.args[1], row, false, out);
}

bool bucket_among(const Call& call, size_t row, std::string& out) {
  if (call.args[0].is_null(row) || call.args[1].is_null(row)) return false;
  const ArrayView bounds = array_at(call.args[1], row);
  if (bounds.dimensions().size() > 1)
    throw Error(SqlState::kArraySubscriptError, "thresholds must be one-dimensional array");
  for (size_t i = 0; i < bounds.size() && !bounds.dense(); ++i) {
    count_work();
    if (!bounds[i]) throw Error(SqlState::kNullValueNotAllowed, "thresholds array must not contain NULLs");
  }
  size_t low = 0;
  for (size_t high = bounds.size(); low < high;) {
    const size_t middle = (low + high) / 2;
    compare_stored(call.args[0].type(), call.args[0].stored(row), bounds[middle].value_or("")) < 0 ? high = middle
                                                                                                   : low = middle + 1;
  }
  append_stored(out, static_cast<int32_t>(low));
  return true;
}

Overload search(std::initializer_list<TypeId> parameters, Type result, RowWriter write,
                Traits traits = {.strict = false}) {
  return on_like_elements(parameters, std::move(result), write, traits, true);
}

}  // namespace

void add_array_searches(Registry& registry) {
  registry.add("array_remove", "drops each element that equals the value",
               {search({kArray, kAny}, kArray, array_remove)});
  registry.add("array_replace", "puts the third argument in the place of each element that equals the second",
               {search({kArray, kAny, kAny}, kArray, array_replace)});
  registry.add("array_position", "the subscript of the first element that equals the value, from a given subscript on",
               with_optional(2, search({kArray, kAny, kInteger}, kInteger, array_position)));
  registry.add("array_positions", "the subscripts of all elements that equal the value",
               {search({kArray, kAny}, Type::array_of(kInteger), array_positions)});
  registry.add("@>", "whether the first array has every element of the second",
               {with_id(FunctionId::kArrayContains, search({kArray, kArray}, kBoolean, array_contains, kInfallible))});
  registry.add(
      "<@", "whether the second array has every element of the first",
      {with_id(FunctionId::kArrayIsContained, search({kArray, kArray}, kBoolean, array_is_contained, kInfallible))});
  registry.add("&&", "whether two arrays share an element",
               {with_id(FunctionId::kArraysOverlap, search({kArray, kArray}, kBoolean, arrays_overlap, kInfallible))});
  registry.add("width_bucket", "", {search({kAny, kArray}, kInteger, bucket_among, {})});
}

}  // namespace tenon::expression
