// Accounts and payments with wide rows: the master is over 1 GB.
#include "bench/generators/data_files.h"
#include "bench/generators/data_sets.h"

namespace tenon::bench {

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

}  // namespace tenon::bench
