// Two million rows with a column of each common type, for timing functions.
#include "bench/generators/data_sets.h"
#include "bench/generators/skew.h"

namespace tenon::bench {

void write_values(double scale) {
  write_file("samples.csv", "id,grp,whole,small,share,measure,price,words,code,moment,day,flag", scaled(2e6, scale),
             [](fmt::ostream& file, uint64_t row) {
               const std::string day =
                   fmt::format("{}-{:02}-{:02}", 1990 + draw(row, 0, 40), 1 + draw(row, 1, 12), 1 + draw(row, 2, 28));
               file.print("{},{},{},{},0.{:06},{}.{:03},{}.{:02},", row, draw(row, 3, 1'000),
                          1 + draw(row, 4, 1'000'000), 1 + draw(row, 5, 9), 1 + draw(row, 6, 999'998),
                          1 + draw(row, 7, 300), draw(row, 8, 1'000), 1 + draw(row, 9, 10'000), draw(row, 10, 100));
               file.print("{} {},{},{} {:02}:{:02}:{:02},{},{}\n", person_name(row), phrase(row, 11, 4),
                          letters(row, 12, 6, 11), day, draw(row, 13, 24), draw(row, 14, 60), draw(row, 15, 60), day,
                          draw(row, 16, 2) == 0);
             });
}

}  // namespace tenon::bench
