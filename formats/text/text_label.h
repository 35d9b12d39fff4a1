// Tells Tenon's reader which columns of a file were texts, where their values would pass for numbers or dates.
//
// The file's own bytes cannot always tell: the text 1,000 is written just as a spreadsheet writes the number.
#pragma once

#include "formats/text/layout.h"
#include "vector/vector.h"

namespace tenon::connectors::text {

class TextLabel {
 public:
  explicit TextLabel(std::span<const Column> columns);

  void add(const Batch& batch);
  // Empty if no column needs it.
  [[nodiscard]] std::string label() const;

 private:
  std::string marks_;  // by column
};

void take_label(std::string_view label, Layout& layout);

}  // namespace tenon::connectors::text
