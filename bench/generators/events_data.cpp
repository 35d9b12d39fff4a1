// Events, bands of time that overlap their neighbours or leave gaps, and each sensor's changing rates.
#include "bench/generators/data_files.h"
#include "bench/generators/data_sets.h"

namespace tenon::bench {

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

}  // namespace tenon::bench
