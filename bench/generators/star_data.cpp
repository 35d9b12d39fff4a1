// Sales, and their four dimensions.
#include "bench/generators/data_files.h"
#include "bench/generators/data_sets.h"
#include "types/times/datetime.h"

namespace tenon::bench {
namespace {

constexpr uint64_t kDays = 2'557;  // seven years
constexpr int64_t kFirstDay = days_from_civil({2018, 1, 1});

std::string date(uint64_t day) {
  std::string text;
  append_date(text, static_cast<int32_t>(kFirstDay + day));
  return text;
}

}  // namespace

void write_star(double scale) {
  const uint64_t customers = scaled(500'000, scale);
  const uint64_t products = scaled(100'000, scale);
  const uint64_t stores = 1'000;
  write_file("customers.csv", "customer_id,name,segment,country", customers, [](fmt::ostream& file, uint64_t row) {
    file.print("{},{},segment-{},country-{}\n", row + 1, letters(row, 0, 8, 20), draw(row, 1, 5), draw(row, 2, 25));
  });
  write_file("products.csv", "product_id,name,category,size", products, [](fmt::ostream& file, uint64_t row) {
    file.print("{},{},category-{},{}\n", row + 1, letters(row, 3, 10, 30), draw(row, 4, 20), 1 + draw(row, 5, 50));
  });
  write_file("stores.csv", "store_id,city,region", stores, [](fmt::ostream& file, uint64_t row) {
    file.print("{},{},region-{}\n", row + 1, letters(row, 6, 5, 12), draw(row, 7, 8));
  });
  write_file("days.csv", "day_id,calendar_date,calendar_year", kDays, [](fmt::ostream& file, uint64_t row) {
    file.print("{},{},{}\n", row + 1, date(row), civil_from_days(kFirstDay + static_cast<int64_t>(row)).year);
  });
  write_file("sales.csv", "sale_id,day_id,customer_id,product_id,store_id,quantity,price", scaled(20e6, scale),
             [&](fmt::ostream& file, uint64_t row) {
               file.print("{},{},{},{},{},{},{}.{:02}\n", row + 1, 1 + draw(row, 8, kDays), 1 + draw(row, 9, customers),
                          1 + draw(row, 10, products), 1 + draw(row, 11, stores), 1 + draw(row, 12, 20),
                          draw(row, 13, 500), draw(row, 14, 100));
             });
}

}  // namespace tenon::bench
