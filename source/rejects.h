// The rows that one statement passes over under on_error 'reject'.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "source/options.h"
#include "source/reject_file.h"

namespace tenon::connectors {

// Whether the option on_error says reject. Throws 22023 for a value that it cannot have.
[[nodiscard]] bool rejects_bad_rows(const Options& options);

// Each table's go to its reject file. Thread-safe.
class Rejects {
 public:
  Rejects(std::filesystem::path working_directory, std::filesystem::path directory,
          std::shared_ptr<const Cancellation> cancellation)
      : working_directory_(std::move(working_directory)),
        directory_(std::move(directory)),
        cancellation_(std::move(cancellation)) {}

  // Call before the table is read or written, so that a bad reject_directory fails the statement early.
  void expect(const std::string& table) const;
  // True for the first to ask for that part of a file, so that a self-join reports a row once.
  [[nodiscard]] bool claim(const std::string& file, uint64_t offset);
  // A row of a source. Its reason says where it is, so reading the source again need not add it again.
  void add(const std::string& table, std::string_view reason, std::string_view row);
  // A row that a target has refused.
  void add_refused(const std::string& table, std::string_view reason, std::string_view row);
  // Puts the rows so far on disk. Call it before anything is committed without them.
  void keep();

  struct Kept {
    uint64_t rows = 0;
    std::vector<std::string> notices;
  };
  // Keeps the rest, and says what has been kept since the last call.
  [[nodiscard]] Kept finish();

 private:
  void add(const std::string& table, RejectPile::Repeats repeats, std::string_view reason, std::string_view row);

  std::filesystem::path working_directory_;
  std::filesystem::path directory_;
  std::shared_ptr<const Cancellation> cancellation_;
  std::mutex mutex_;
  std::map<std::pair<std::string, RejectPile::Repeats>, RejectPile> piles_;
  std::map<std::pair<std::string, std::string>, uint64_t> kept_rows_;  // by table and file
  std::set<std::pair<std::string, uint64_t>> claimed_;
};

}  // namespace tenon::connectors
