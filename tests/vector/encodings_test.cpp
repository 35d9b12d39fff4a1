#include <catch2/catch.hpp>
#include <random>
#include <thread>

#include "expression/evaluate.h"
#include "vector/nested.h"

namespace tenon {
namespace {

using enum TypeId;
using Printed = std::vector<std::string>;

Printed printed(const Vector& vector) {
  Printed all;
  for (size_t row = 0; row < vector.size(); ++row)
    all.push_back(vector.is_null(row) ? "NULL" : to_text(vector.value(row)));
  return all;
}

Vector texts(const Printed& all) {
  Vector vector(kText, all.size());
  for (size_t row = 0; row < all.size(); ++row) vector.set_item(row, all[row] == "NULL" ? Item() : Item(all[row]));
  return vector;
}

Vector::Indexes as_indexes(const Selection& numbers) {
  const auto owner = std::make_shared<Selection>(numbers);
  return {owner, owner->data()};
}

Vector dictionary(const Vector::Children& entries, const Selection& indexes) {
  return {entries->front().type(), indexes.size(), Encoding::kDictionary, entries, as_indexes(indexes)};
}

Selection drawn(size_t count, size_t bound, std::mt19937& random) {
  Selection numbers(count);
  for (uint32_t& number : numbers) number = random() % bound;
  return numbers;
}

Vector in_any_encoding(std::mt19937& random) {
  constexpr size_t kSize = 700;
  const auto entries = Vector::as_children({texts({"a", "NULL", "", "one that is too long to be inline"})});
  Vector words = dictionary(entries, drawn(kSize, 4, random));
  Selection starts = drawn(kSize + 1, kSize, random);
  std::ranges::sort(starts);
  const std::array fields{words, Vector::constant(Value::integer(7), kSize)};
  switch (random() % 6) {
    case 0: return words.compacted();
    case 1: return words;
    case 2: return words.repeated(kSize);
    case 3: return Vector::all_null(kDate, kSize);
    case 4: return make_rows(Type::row_of({kText, kInteger}, {}), fields, kSize);
    default:
      return {Type::array_of(kText), kSize, Encoding::kElements, Vector::as_children({words}), as_indexes(starts)};
  }
}

TEST_CASE("every encoding has the values of a flat copy, whatever is done to it", "[vector]") {
  for (unsigned seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    std::mt19937 same(seed);
    Vector encoded = in_any_encoding(random);
    Vector flat = in_any_encoding(same).compacted();
    for (int step = 0; step < 4; ++step) {
      const size_t size = flat.size();
      const Selection rows = drawn(1 + random() % 600, size, random);
      switch (random() % 5) {
        case 0:
          encoded = encoded.slice(rows[0], size - rows[0]);
          flat = flat.slice(rows[0], size - rows[0]);
          break;
        case 1: {
          Vector holes = Vector::constant(Value::integer(0), size).compacted();
          holes.set_null(rows[0]);
          encoded = encoded.with_nulls_of(holes);
          flat = flat.compacted();
          flat.set_null(rows[0]);
          break;
        }
        default:
          encoded = random() % 4 == 0 ? encoded.take(rows) : Batch{{encoded, encoded}, size}.pick(rows).columns[1];
          flat = flat.take(rows);
      }
    }
    if (flat.type().id == kRow) REQUIRE(printed(field_of(encoded, 0)) == printed(field_of(flat, 0)));
    if (flat.type().id == kArray) REQUIRE(printed(elements_of(encoded)) == printed(elements_of(flat)));
    const std::array twice{encoded, flat};
    REQUIRE(printed(Vector::concatenate(flat.type(), twice).slice(0, flat.size())) == printed(flat));
    encoded = encoded.flattened();
    REQUIRE(printed(encoded) == printed(flat));
  }
}

TEST_CASE("threads that decode one vector at once get the same values", "[vector]") {
  for (unsigned seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    const Vector shared = in_any_encoding(random);
    const char* theirs = nullptr;
    std::thread other([&] { theirs = shared.data<char>(); });
    const char* ours = shared.data<char>();
    other.join();
    REQUIRE(static_cast<const void*>(ours) == theirs);
  }
}

TEST_CASE("picked rows select from the same buffers", "[vector]") {
  const Vector flat = Vector::constant(Value::integer(1), kBatchRows).compacted();
  const Batch picked = Batch{{flat, flat}, kBatchRows}.pick(all_rows(1000)).pick(all_rows(500));
  REQUIRE(picked.columns[0].encoding() == Encoding::kDictionary);
  CHECK(picked.columns[0].children()->front().data<int32_t>() == flat.data<int32_t>());
  CHECK(picked.columns[0].indexes() == picked.columns[1].indexes());
}

TEST_CASE("a function of a dictionary is computed once for each entry that a row has", "[vector]") {
  Printed given;
  const expression::Kernel kernel = [&](const expression::Call& call) {
    const Printed words = printed(call.args[0]);
    given.insert(given.end(), words.begin(), words.end());
    if (std::ranges::count(words, "bad") > 0) throw Error(SqlState::kDataException, "bad");
    return call.args[0].compacted();
  };
  const auto function = std::make_shared<expression::Function>(
      expression::Function{"same", kernel, {}, std::make_shared<expression::Context>()});
  const expression::ExprPtr call = expression::make_call(function, kText, {expression::make_column(0, kText)});
  expression::Memos memos;
  std::mt19937 random(1);
  const auto check = [&](const Vector& column) {
    given.clear();
    const Vector results = expression::evaluate(*call, {{column}, column.size()}, &memos);
    CHECK(printed(results) == printed(column));
    std::ranges::sort(given);
    return given;
  };

  const auto entries = Vector::as_children({texts({"a", "b", "NULL", "c", "bad"})});
  CHECK(check(dictionary(entries, drawn(100, 2, random))) == Printed{"a", "b"});
  CHECK(check(dictionary(entries, drawn(100, 4, random))) == Printed{"NULL", "c"});
  CHECK(check(dictionary(entries, drawn(100, 4, random))).empty());
  CHECK_THROWS_AS(check(dictionary(entries, drawn(100, 5, random))), Error);
  CHECK_THROWS_AS(check(dictionary(entries, drawn(100, 5, random))), Error);
  CHECK(check(dictionary(Vector::as_children({texts({"x", "y"})}), drawn(100, 2, random))) == Printed{"x", "y"});
  CHECK(check(Vector::constant(Value::text("z"), 100)) == Printed{"z"});
}

}  // namespace
}  // namespace tenon
