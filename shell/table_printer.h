#pragma once

#include "shell/printer.h"

namespace tenon::shell {

// Aligned columns, in psql's manner. The first rows are held back to find the widths; a longer value after them
// widens its column from there on.
class TablePrinter : public Printer {
 public:
  explicit TablePrinter(Heading heading) : heading_(std::move(heading)), widths_(heading_.columns.size()) {}

  void begin(std::string& out) override;
  void rows(const Batch& batch, std::string& out) override;
  void end(std::string& out) override;

 private:
  using Cells = std::vector<std::string>;

  void hold(Cells cells);
  void release(std::string& out);
  void print(const Cells& cells, bool is_heading, std::string& out) const;

  Heading heading_;
  std::vector<size_t> widths_;
  std::vector<Cells> held_;
  size_t held_bytes_ = 0;
  size_t row_count_ = 0;
  bool streaming_ = false;
};

}  // namespace tenon::shell
