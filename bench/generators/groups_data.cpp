// A ledger to group, sort and rank: 20 million entries of exactly 10 million accounts, in a million branches.
#include "bench/generators/data_files.h"
#include "bench/generators/data_sets.h"

namespace tenon::bench {

void write_groups(double scale) {
  const uint64_t accounts = scaled(10e6, scale);
  const uint64_t branches = scaled(1e6, scale);
  const uint64_t entries = 2 * accounts;
  const std::vector<uint32_t> places = shuffled(entries, 0);
  const std::vector<uint32_t> amounts = shuffled(entries, 1);  // distinct, so that no rank is tied
  write_file("ledger.csv", "account_id,branch_id,amount,memo", entries, [&](fmt::ostream& file, uint64_t row) {
    const uint64_t account = places[row] < accounts ? places[row] : draw(row, 2, accounts);
    file.print("{},{},{},{}\n", sparse_key(account), 1 + draw(row, 3, branches), amounts[row], letters(row, 4, 10, 20));
  });
}

}  // namespace tenon::bench
