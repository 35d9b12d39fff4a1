// What a workbook's sheets share: their names, the texts, and which cell styles show dates.
#pragma once

#include <algorithm>
#include "connectors/xlsx/package.h"
#include "core/memory.h"

namespace tenon::connectors::xlsx {

// A text with each _x000D_ turned into its character.
[[nodiscard]] std::string unescaped(std::string_view text);

class Workbook {
 public:
  explicit Workbook(const Package& package);

  // The part of the sheet of that name or number, or of the first that is not hidden.
  [[nodiscard]] std::string sheet_part(const std::optional<std::string>& wanted) const;
  [[nodiscard]] std::string sheet_list() const;
  [[nodiscard]] size_t shown_sheet_count() const {
    return std::count_if(sheets_.begin(), sheets_.end(), [](const Sheet& sheet) { return !sheet.hidden; });
  }
  [[nodiscard]] std::string_view shared_text(std::string_view number) const;
  // In ISO 8601, if the style shows the number as a date or a time.
  [[nodiscard]] std::optional<std::string> as_moment(std::string_view number, std::string_view style) const;

 private:
  enum class Shows : uint8_t { kNumber, kDate, kTime, kDuration };
  struct Sheet {
    std::string part;
    bool hidden;
  };

  static Shows shown_by(std::string_view format);
  void read_texts(const std::string& part);
  void read_styles(const std::string& part);

  const Package& package_;
  std::vector<std::string> sheet_names_;
  std::vector<Sheet> sheets_;
  bool counts_from_1904_ = false;
  std::vector<Shows> styles_;
  std::string texts_;
  std::vector<size_t> text_starts_{0};
  Reservation text_memory_;
};

}  // namespace tenon::connectors::xlsx
