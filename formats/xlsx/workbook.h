// What a workbook's sheets share: their names, the texts, and the cell styles.
#pragma once

#include "formats/xlsx/cell_format.h"
#include "formats/xlsx/package.h"
#include "formats/xlsx/shared_texts.h"

namespace tenon::connectors::xlsx {

// Appends a text with each _x000D_ turned into its character.
void append_unescaped(std::string& out, std::string_view text);

class Workbook {
 public:
  struct Sheet {
    std::string name;
    std::string part;
    bool hidden;
  };

  Workbook(const Package& package, const FileName& name, const Caller& caller);

  [[nodiscard]] const std::vector<Sheet>& sheets() const { return sheets_; }
  // The one of that name or number, or the first that is not hidden.
  [[nodiscard]] const Sheet& sheet(const std::optional<std::string>& wanted) const;
  [[nodiscard]] std::string sheet_list() const;
  // Valid until the next call.
  [[nodiscard]] std::string_view shared_text(std::string_view number);
  [[nodiscard]] const CellFormat& format_of(std::string_view style) const;
  [[nodiscard]] bool counts_from_1904() const { return counts_from_1904_; }
  // Its writer has left the formulas for a spreadsheet to compute.
  [[nodiscard]] bool wants_computing() const { return wants_computing_; }

 private:
  void read_texts(const std::string& part);
  void read_styles(const std::string& part);

  const Package& package_;
  std::vector<Sheet> sheets_;
  bool counts_from_1904_ = false;
  bool wants_computing_ = false;
  std::vector<CellFormat> styles_;
  SharedTexts texts_;
};

}  // namespace tenon::connectors::xlsx
