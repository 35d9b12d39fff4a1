// Ten million orders, each with a JSON document and two lists, and as many prices.
#include "bench/generators/data_files.h"
#include "bench/generators/data_sets.h"

namespace tenon::bench {

void write_documents(double scale) {
  const uint64_t rows = scaled(10e6, scale);
  write_file("orders.csv", "doc,items,tags", rows, [&](fmt::ostream& file, uint64_t row) {
    std::vector<uint64_t> items(draw(row, 0, 9));
    for (size_t i = 0; i < items.size(); ++i) items[i] = draw(row, 1 + i, 1'000'000);
    std::vector<std::string> tags(draw(row, 10, 5));
    for (size_t i = 0; i < tags.size(); ++i) tags[i] = letters(draw(row, 11 + i, 500), 0, 3, 15);
    file.print(
        R"("{{""id"":{},""name"":""{}"",""paid"":{},""address"":{{""city"":""{}"",""zip"":{}}},""customer"":{}}}")",
        row, letters(row, 16, 5, 20), draw(row, 17, 2) == 0, letters(draw(row, 18, 1000), 1, 4, 12),
        draw(row, 19, 100'000), draw(row, 20, 1'000'000));
    file.print(",\"[{}]\",\"[{}]\"\n", fmt::join(items, ","), fmt::join(tags, ","));
  });
  write_file("amounts.csv", "shop,price,discount", rows, [&](fmt::ostream& file, uint64_t row) {
    file.print("{},{}.{:02},0.{:02}\n", draw(row, 21, 1000), draw(row, 22, 10'000), draw(row, 23, 100),
               draw(row, 24, 30));
  });
}

}  // namespace tenon::bench
