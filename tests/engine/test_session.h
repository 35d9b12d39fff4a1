#pragma once

#include <catch2/catch.hpp>
#include <string>
#include <vector>

#include "engine/session.h"
#include "tests/support/temp_directory.h"

namespace tenon::test {

// What a few statements may leave in memory: their lines of the query log, and what is known of their files.
inline constexpr size_t kKeptByStatements = 256 * kKilobyte;

// Each row is its values with a | between, and NULL as NULL.
using Lines = std::vector<std::string>;

void append_lines(Lines& lines, const Batch& batch);

// A session in a fresh folder, with its cache files in the sub-folder `cache`.
class TestSession {
 public:
  explicit TestSession(const std::optional<std::filesystem::path>& catalog = std::nullopt);

  void write_file(const std::string& name, std::string_view content) const { directory_.write_file(name, content); }
  void set(std::string_view name, std::string_view value) { session_.set(name, value); }
  [[nodiscard]] engine::Session& session() { return session_; }
  [[nodiscard]] const std::filesystem::path& path() const { return directory_.path(); }

  // The rows of the script's last statement.
  Lines run(std::string_view script, std::span<const Value> parameters = {});
  [[nodiscard]] Lines sorted(std::string_view script);
  // Also checks that the session still works and that no cache file is left.
  [[nodiscard]] Error error(std::string_view script);
  // Every value of `key` in the analysed plan, outermost first, as JSON without blanks.
  [[nodiscard]] Lines plan_values(std::string_view query, std::string_view key);
  [[nodiscard]] size_t cache_files() const;

 private:
  TempDirectory directory_;
  engine::Session session_;
};

// A CSV file of `rows` rows: k is the row's number modulo `keys`, n its number, and pad some text.
[[nodiscard]] std::string numbered_rows(size_t rows, size_t keys);

}  // namespace tenon::test
