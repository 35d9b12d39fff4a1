// NAME.bad, a CSV file with the columns `reason` and `row`, which only ever grows.
#pragma once

#include <filesystem>
#include <string>

#include "core/cancellation.h"

namespace tenon::connectors {

// Rows on their way to a reject file. All but the last few wait in a file without a name, in the same folder.
class RejectPile {
 public:
  // `shown` is NAME.bad as messages have it, and starts from `working_directory`.
  RejectPile(std::filesystem::path working_directory, std::filesystem::path shown);
  ~RejectPile();
  RejectPile(const RejectPile&) = delete;
  RejectPile& operator=(const RejectPile&) = delete;

  [[nodiscard]] uint64_t rows() const { return rows_; }
  void add(std::string_view reason, std::string_view row);

  enum class Repeats : uint8_t { kKeep, kSkip };
  // Appends all the rows or none, has them on disk when it returns, and gives the file's name. Where NAME.bad is some
  // other file or cannot be written, it takes NAME.2.bad, and so on. With kSkip, it appends nothing if the file has
  // these very rows together already, in any order.
  [[nodiscard]] std::string append_to_file(Repeats repeats, const Cancellation& cancellation) const;

 private:
  void set_aside();
  [[nodiscard]] bool is_in(int file, const Cancellation& cancellation) const;
  void copy_to(int file, const std::string& shown, const Cancellation& cancellation) const;

  std::filesystem::path working_directory_;
  std::filesystem::path shown_;
  int earlier_rows_ = -1;  // the file without a name
  std::string last_rows_;
  uint64_t rows_ = 0;
  uint64_t hash_sum_ = 0;
};

}  // namespace tenon::connectors
