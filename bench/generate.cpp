// Writes one of the benchmark's data sets into the working directory: bench_generate NAME SCALE
//
// Every value is a hash of its row and column, so the same arguments always give the same bytes.
#include <algorithm>
#include <map>
#include <numeric>
#include <vector>

#include "bench/data_files.h"
#include "core/datetime.h"

namespace {

using tenon::bench::draw;
using tenon::bench::scaled;
using tenon::bench::write_file;

constexpr uint64_t kDays = 2'557;  // seven years
constexpr int64_t kFirstDay = tenon::days_from_civil({2018, 1, 1});

std::string letters(uint64_t row, uint64_t column, size_t least, size_t most) {
  std::string text(least + draw(row, column, most - least + 1), ' ');
  uint64_t bits = draw(row, column + 32, UINT64_MAX);
  for (char& letter : text) {
    bits = bits * 6'364'136'223'846'793'005 + 1;
    letter = static_cast<char>('a' + ((bits >> 32) * 26 >> 32));
  }
  return text;
}

std::string date(uint64_t day) {
  std::string text;
  tenon::append_date(text, static_cast<int32_t>(kFirstDay + day));
  return text;
}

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
    file.print("{},{},{}\n", row + 1, date(row), tenon::civil_from_days(kFirstDay + static_cast<int64_t>(row)).year);
  });
  write_file("sales.csv", "sale_id,day_id,customer_id,product_id,store_id,quantity,price", scaled(20e6, scale),
             [&](fmt::ostream& file, uint64_t row) {
               file.print("{},{},{},{},{},{},{}.{:02}\n", row + 1, 1 + draw(row, 8, kDays), 1 + draw(row, 9, customers),
                          1 + draw(row, 10, products), 1 + draw(row, 11, stores), 1 + draw(row, 12, 20),
                          draw(row, 13, 500), draw(row, 14, 100));
             });
}

// Distinct for distinct accounts, and spread over 40 bits: each step can be undone.
uint64_t sparse_key(uint64_t account) {
  constexpr uint64_t kMask = (uint64_t{1} << 40) - 1;
  uint64_t key = (account + 1) * 0x9E'3779'B97F & kMask;
  key ^= key >> 20;
  return key * 0xBF'5847'6D1D & kMask;
}

// The rows' numbers in the order in which they are written.
template <typename KeyOf>
std::vector<uint32_t> row_order(uint64_t rows, bool sorted, KeyOf key_of) {
  std::vector<uint32_t> order(rows);
  std::iota(order.begin(), order.end(), 0);
  const auto rank = [&](uint32_t row) { return std::pair(key_of(row), row); };
  if (sorted) std::sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) { return rank(a) < rank(b); });
  return order;
}

void write_large(double scale, bool sorted) {
  const uint64_t accounts = scaled(10e6, scale);
  std::vector<uint32_t> order = row_order(accounts, sorted, sparse_key);
  write_file("accounts.csv", "account_id,holder,address,note,balance", accounts, [&](fmt::ostream& file, uint64_t i) {
    const uint64_t row = order[i];
    file.print("{},{},{},{},{}\n", sparse_key(row), letters(row, 0, 12, 24), letters(row, 1, 24, 40),
               letters(row, 2, 30, 50), draw(row, 3, 1'000'000));
  });
  // One payment in eleven has no account.
  const auto key_of = [&](uint64_t row) { return sparse_key(draw(row, 4, accounts + accounts / 10)); };
  order = row_order(scaled(20e6, scale), sorted, key_of);
  write_file("payments.csv", "payment_id,account_id,amount,reference", order.size(),
             [&](fmt::ostream& file, uint64_t i) {
               const uint64_t row = order[i];
               file.print("{},{},{},{}\n", row + 1, key_of(row), draw(row, 5, 100'000), letters(row, 6, 30, 50));
             });
}

// The large join's files, a ledger of over 2 GB that refers to both, and a few accounts to look up.
void write_large_with_ledger(double scale) {
  write_large(scale, false);
  const uint64_t accounts = scaled(10e6, scale);
  const uint64_t payments = scaled(20e6, scale);
  write_file("ledger.csv", "entry_id,account_id,payment_id,refund_id,amount,memo", payments,
             [&](fmt::ostream& file, uint64_t row) {
               file.print("{},{},{},{},{},{}\n", row + 1, sparse_key(draw(row, 7, accounts)),
                          1 + draw(row, 8, payments), 1 + draw(row, 9, payments), draw(row, 10, 100'000),
                          letters(row, 11, 50, 90));
             });
  write_file("requests.csv", "account_id", scaled(100'000, scale),
             [&](fmt::ostream& file, uint64_t row) { file.print("{}\n", sparse_key(draw(row, 12, accounts))); });
}

// Events, bands of time that overlap their neighbours or leave gaps, and each sensor's changing rates.
void write_events(double scale) {
  constexpr uint64_t kSensors = 100;
  constexpr uint64_t kStep = 1'000;
  const uint64_t rows = scaled(100'000, scale);
  write_file("events.csv", "event_id,sensor_id,t,amount", scaled(1e6, scale), [&](fmt::ostream& file, uint64_t row) {
    file.print("{},{},{},{}\n", row + 1, draw(row, 0, kSensors), draw(row, 1, rows * kStep), draw(row, 2, 1'000));
  });
  const std::vector<uint32_t> order = row_order(rows, true, sparse_key);
  write_file("bands.csv", "band_id,low,high,weight", rows, [&](fmt::ostream& file, uint64_t i) {
    const uint64_t row = order[i];
    file.print("{},{},{},{}\n", row + 1, row * kStep, row * kStep + draw(row, 3, 2 * kStep), draw(row, 4, 100));
  });
  // No two rates have the same time, so the latest one is always determined.
  write_file("rates.csv", "sensor_id,t,rate", rows, [&](fmt::ostream& file, uint64_t i) {
    const uint64_t row = order[i];
    file.print("{},{},{}\n", draw(row, 5, kSensors), row * kStep + draw(row, 6, kStep), draw(row, 7, 10'000));
  });
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string_view, void (*)(double)> writers{{"star", write_star},
                                                             {"large", write_large_with_ledger},
                                                             {"sorted", [](double scale) { write_large(scale, true); }},
                                                             {"events", write_events},
                                                             {"tpch", tenon::bench::write_tpch}};
  const auto writer = writers.find(argc == 3 ? argv[1] : "");
  double scale = 0;
  if (writer == writers.end() || tenon::parse_float(argv[2], scale) != tenon::Parsed::kOk ||
      !(scale > 0 && scale <= 100)) {
    fmt::print(stderr, "usage: bench_generate star|large|sorted|events|tpch SCALE (above 0, at most 100)\n");
    return 2;
  }
  try {
    writer->second(scale);
  } catch (const std::exception& error) {
    fmt::print(stderr, "bench_generate: {}\n", error.what());
    return 1;
  }
}
