// A web log of one month in the order of time, in the manner of ClickBench's data.
#include "bench/generators/data_sets.h"
#include "bench/generators/skew.h"

namespace tenon::bench {

void write_visits(double scale) {
  constexpr uint64_t kSeconds = uint64_t{30} * 24 * 3600;
  const uint64_t rows = scaled(10e6, scale);
  write_file(
      "visits.csv",
      "visit_id,seen,day,user_id,address,region,site,advert,width,is_refresh,phone,search,url,title,referrer,load_ms",
      rows, [&](fmt::ostream& file, uint64_t row) {
        const uint64_t second = row * kSeconds / rows;
        const uint64_t user = skewed(row / 3, 0, rows / 4, 0.5);
        const uint64_t site = skewed(row / 3, 1, 5'000);
        const uint64_t page = site * 1'000 + skewed(row, 2, 1'000);
        const uint64_t source = skewed(row, 3, 20'000);
        file.print("{0},2025-06-{1:02} {2:02}:{3:02}:{4:02},2025-06-{1:02},", sparse_key(row), 1 + second / 86'400,
                   second / 3600 % 24, second / 60 % 60, second % 60);
        file.print("{},{},{},{},{},{},{},", sparse_key(user), draw(user, 4, 1 << 30), skewed(user, 5, 3'000), site,
                   draw(row, 6, 50) == 0 ? 1 + skewed(row, 7, 20) : 0, 320 + 80 * draw(user, 8, 25),
                   draw(row, 9, 10) == 0 ? 1 : 0);
        file.print("{},{},", draw(user, 10, 8) == 0 ? "Model " + word(skewed(user, 11, 150), 2) : "",
                   draw(row, 12, 7) == 0 ? phrase(skewed(row, 13, rows / 10), 14, 4) : "");
        file.print("https://{}.example/{}/{}?item={},{},", word(site, 3), word(page / 50, 2), word(page, 3), page,
                   capitalised(phrase(page, 15, 6)));
        file.print("{},{}\n",
                   draw(row, 16, 4) == 0
                       ? ""
                       : fmt::format("https://www.{}.example/{}", word(source, 3), word(draw(row, 17, 50), 2)),
                   20 + skewed(row, 18, 20'000, 0.6));
      });
}

}  // namespace tenon::bench
