// The same orders as JSON Lines and as an array, flat and nested, and as CSV. A flat file has about 1 GB.
#include "bench/generators/data_files.h"
#include "bench/generators/data_sets.h"

namespace tenon::bench {
namespace {

std::string day_of(uint64_t row) { return fmt::format("2024-{:02}-{:02}", 1 + draw(row, 0, 12), 1 + draw(row, 1, 28)); }
std::string city_of(uint64_t row) { return letters(draw(row, 2, 1000), 0, 4, 12); }
std::string amount_of(uint64_t row) { return fmt::format("{}.{:02}", draw(row, 3, 5000), draw(row, 4, 100)); }

std::string flat_order(uint64_t row) {
  return fmt::format(R"({{"id":{},"day":"{}","customer":{},"city":"{}","amount":{},"paid":{},"note":"{}"}})", row,
                     day_of(row), draw(row, 5, 1'000'000), city_of(row), amount_of(row), draw(row, 6, 2) == 0,
                     letters(row, 7, 10, 70));
}

std::string nested_order(uint64_t row) {
  std::vector<std::string> items(draw(row, 8, 4));
  for (size_t i = 0; i < items.size(); ++i)
    items[i] = fmt::format(R"({{"part":{},"count":{}}})", draw(row, 9 + i, 100'000), 1 + draw(row, 13 + i, 9));
  return fmt::format(
      R"({{"id":{},"day":"{}","customer":{{"name":"{}","address":{{"city":"{}","zip":{}}}}},"items":[{}],"amount":{}}})",
      row, day_of(row), letters(row, 7, 5, 25), city_of(row), draw(row, 17, 100'000), fmt::join(items, ","),
      amount_of(row));
}

void write_json(const std::string& name, uint64_t rows, std::string (*order)(uint64_t)) {
  write_file((name + ".jsonl").c_str(), order(0), rows - 1,
             [&](fmt::ostream& file, uint64_t row) { file.print("{}\n", order(row + 1)); });
  write_file((name + ".json").c_str(), "[", rows,
             [&](fmt::ostream& file, uint64_t row) { file.print("{}{}\n", order(row), row + 1 < rows ? "," : "]"); });
}

}  // namespace

void write_records(double scale) {
  write_json("flat", scaled(7e6, scale), flat_order);
  write_json("nested", scaled(3e6, scale), nested_order);
  write_file("flat.csv", "id,day,customer,city,amount,paid,note", scaled(7e6, scale),
             [](fmt::ostream& file, uint64_t row) {
               file.print("{},{},{},{},{},{},{}\n", row, day_of(row), draw(row, 5, 1'000'000), city_of(row),
                          amount_of(row), draw(row, 6, 2) == 0, letters(row, 7, 10, 70));
             });
}

}  // namespace tenon::bench
