// Who follows whom. A few members follow many, and a few others are followed by very many.
#include "bench/generators/data_sets.h"
#include "bench/generators/skew.h"

namespace tenon::bench {

void write_graph(double scale) {
  const uint64_t members = scaled(500e3, scale);
  write_file("members.csv", "id,city,joined,sponsor_id", members, [](fmt::ostream& file, uint64_t row) {
    // Each was brought in by one of the thousands before, which makes a deep tree.
    const uint64_t sponsor = row - std::min(row, 1 + draw(row, 2, 5'000)) + 1;
    file.print("{},city-{},{},{}\n", row + 1, skewed(row, 0, 2'000), 2005 + draw(row, 1, 20),
               row == 0 ? "" : std::to_string(sponsor));
  });
  write_file("follows.csv", "follower,followed,weight", scaled(5e6, scale), [&](fmt::ostream& file, uint64_t row) {
    const uint64_t follower = id_of_rank(skewed(row, 3, members, 0.4), members);
    const uint64_t followed = draw(row, 4, 2) == 0 ? (follower + draw(row, 5, 40)) % members + 1
                                                   : id_of_rank(skewed(row, 6, members, 0.5), members);
    file.print("{},{},{}\n", follower, followed, 1 + draw(row, 7, 100));
  });
}

}  // namespace tenon::bench
