// Accounts and their payments, which differ from one data set to the next only in their kind of key and their order.
#include <cmath>

#include "bench/generators/data_files.h"
#include "bench/generators/data_sets.h"

namespace tenon::bench {
namespace {

struct Layout {
  KeyKind kind;
  bool sorted;

  [[nodiscard]] std::string key_names() const {
    return kind == KeyKind::kTwoColumns ? "branch_id,account_id" : "account_id";
  }

  // Codes sort as the keys that are printed for them do.
  [[nodiscard]] uint64_t code_of(uint64_t account) const {
    return kind == KeyKind::kSparse || kind == KeyKind::kText ? sparse_key(account) : account;
  }

  void print_key(fmt::ostream& file, uint64_t code) const {
    constexpr uint64_t kAccountsOfBranch = 5'000;
    if (kind == KeyKind::kText) {
      file.print("ACC-{:010X}", code);
    } else if (kind == KeyKind::kTwoColumns) {
      file.print("{},{}", 1 + code / kAccountsOfBranch, 1 + code % kAccountsOfBranch);
    } else {
      file.print("{}", 1 + code);
    }
  }
};

void write_accounts(const Layout& layout, uint64_t rows) {
  const std::vector<uint32_t> accounts = shuffled(rows, 0);
  const auto code_of = [&](uint64_t row) { return layout.code_of(accounts[row]); };
  const std::vector<uint32_t> order = row_order(rows, layout.sorted, code_of);
  write_file("accounts.csv", layout.key_names() + ",holder,address,balance", rows, [&](fmt::ostream& file, uint64_t i) {
    const uint64_t row = order[i];
    layout.print_key(file, code_of(row));
    file.print(",{},{},{}\n", letters(row, 1, 8, 20), letters(row, 2, 20, 40), draw(row, 3, 1'000'000));
  });
}

template <typename AccountOf>
void write_payments(const char* name, const Layout& layout, uint64_t rows, AccountOf account_of) {
  const auto code_of = [&](uint64_t row) { return layout.code_of(account_of(row)); };
  const std::vector<uint32_t> order = row_order(rows, layout.sorted, code_of);
  write_file(name, layout.key_names() + ",amount,reference", rows, [&](fmt::ostream& file, uint64_t i) {
    const uint64_t row = order[i];
    layout.print_key(file, code_of(row));
    file.print(",{},{}\n", draw(row, 4, 100'000), letters(row, 5, 10, 20));
  });
}

// One payment in eleven has no account.
uint64_t uniform_account(uint64_t row, uint64_t accounts) { return draw(row, 6, accounts + accounts / 10); }

// Zipf's law with exponent 1, in its continuous form: the logarithm of the rank is uniform.
uint64_t zipf_account(uint64_t row, uint64_t accounts) {
  constexpr uint64_t kSteps = uint64_t{1} << 52;
  const double fraction = static_cast<double>(draw(row, 7, kSteps)) / kSteps;
  return static_cast<uint64_t>(std::pow(static_cast<double>(accounts), fraction)) - 1;
}

void write_pair(const Layout& layout, uint64_t accounts, uint64_t payments) {
  write_accounts(layout, accounts);
  write_payments("payments.csv", layout, payments, [&](uint64_t row) { return uniform_account(row, accounts); });
}

}  // namespace

void write_keyed(double scale, KeyKind kind, bool sorted) {
  const Layout layout{kind, sorted};
  const uint64_t accounts = scaled(10e6, scale);
  const uint64_t payments = scaled(20e6, scale);
  write_pair(layout, accounts, payments);
  if (kind != KeyKind::kSparse) return;
  write_payments("zipf_payments.csv", layout, payments, [&](uint64_t row) { return zipf_account(row, accounts); });
}

void write_thousand_rows() { write_pair({KeyKind::kDense, false}, 1'000, 1'000); }

}  // namespace tenon::bench
