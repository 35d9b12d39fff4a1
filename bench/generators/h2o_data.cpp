// Tables with the shapes of the join task of H2O.ai's db-benchmark, unsorted and without NULLs.
//
// x and big have 10 million rows, medium a thousandth of that and small a millionth. The keys id1, id2 and id3 have as
// many values as small, medium and big have rows, and id4 to id6 repeat them as text.
#include "bench/generators/data_files.h"
#include "bench/generators/data_sets.h"

namespace tenon::bench {
namespace {

enum class Side { kLeft, kRight };

// Each of a side's `distinct` keys occurs at least once. Nine in ten of them are the other side's too.
std::vector<uint32_t> key_column(uint64_t distinct, Side side, uint64_t rows, uint64_t column) {
  const uint64_t unshared = distinct / 10;
  const std::vector<uint32_t> keys = shuffled(distinct + unshared, 0);
  const uint64_t first = side == Side::kLeft ? 0 : unshared;
  std::vector<uint32_t> values = shuffled(rows, column);
  for (uint32_t& value : values)
    value = 1 + keys[first + (value < distinct ? value : draw(value, column + 32, distinct))];
  return values;
}

// `key_counts` has the number of distinct values of id1, and of id2 and id3 if the table has them.
void write_table(const char* name, Side side, uint64_t rows, const std::vector<uint64_t>& key_counts) {
  const uint64_t first_column = side == Side::kLeft ? 1 : 4 + 4 * key_counts.size();
  std::vector<std::vector<uint32_t>> columns;
  std::string number_names;
  std::string text_names;
  for (const uint64_t distinct : key_counts) {
    columns.push_back(key_column(distinct, side, rows, first_column + 1 + columns.size()));
    number_names += fmt::format("id{},", columns.size());
    text_names += fmt::format("id{},", columns.size() + 3);
  }
  const std::string header = number_names + text_names + (side == Side::kLeft ? "v1" : "v2");
  write_file(name, header, rows, [&](fmt::ostream& file, uint64_t row) {
    for (const auto& keys : columns) file.print("{},", keys[row]);
    for (const auto& keys : columns) file.print("id{},", keys[row]);
    const uint64_t millionths = draw(row, first_column, 100'000'000);
    file.print("{}.{:06}\n", millionths / 1'000'000, millionths % 1'000'000);
  });
}

}  // namespace

void write_h2o(double scale) {
  const uint64_t big = scaled(10e6, scale);
  const uint64_t medium = scaled(10e3, scale);
  const uint64_t small = std::max<uint64_t>(big / 1'000'000, 10);
  write_table("x.csv", Side::kLeft, big, {small, medium, big});
  write_table("small.csv", Side::kRight, small, {small});
  write_table("medium.csv", Side::kRight, medium, {small, medium});
  write_table("big.csv", Side::kRight, big, {small, medium, big});
}

}  // namespace tenon::bench
