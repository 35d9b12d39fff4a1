#include "shell/table_printer.h"

#include <fmt/core.h>

#include <utility>

#include "core/cast.h"
#include "core/display.h"
#include "core/memory.h"

namespace tenon::shell {
namespace {

constexpr size_t kMostHeldRows = 1000;
constexpr size_t kMostHeldBytes = kMegabyte;
// Longer lines stick out, so that one long value does not pad every row.
constexpr size_t kWidestColumn = 200;

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

}  // namespace

void TablePrinter::begin(std::string& /*out*/) {
  if (!heading_.shown) return;
  Cells names;
  for (const Column& column : heading_.columns) names.push_back(printable(column.name));
  hold(std::move(names));
}

void TablePrinter::rows(const Batch& batch, std::string& out) {
  std::string text;
  for (size_t row = 0; row < batch.size; ++row) {
    Cells cells;
    cells.reserve(batch.columns.size());
    for (const Vector& column : batch.columns) {
      text.clear();
      if (!column.is_null(row)) append_text(text, column, row, heading_.zone);
      cells.push_back(printable(text));
    }
    hold(std::move(cells));
    if (held_.size() >= kMostHeldRows || held_bytes_ >= kMostHeldBytes) release(out);
  }
  row_count_ += batch.size;
  if (streaming_) release(out);
}

void TablePrinter::end(std::string& out) {
  release(out);
  if (heading_.shown) out += fmt::format("({} {})\n\n", row_count_, row_count_ == 1 ? "row" : "rows");
}

void TablePrinter::hold(Cells cells) {
  for (size_t i = 0; i < cells.size(); ++i) {
    held_bytes_ += cells[i].size();
    for (std::string_view rest = cells[i]; !rest.empty();) {
      widths_[i] = std::max(widths_[i], std::min(display_width(take_line(rest)), kWidestColumn));
    }
  }
  held_.push_back(std::move(cells));
}

void TablePrinter::release(std::string& out) {
  for (const Cells& cells : held_) {
    const bool is_heading = !std::exchange(streaming_, true) && heading_.shown;
    print(cells, is_heading, out);
    if (!is_heading) continue;
    for (size_t i = 0; i < widths_.size(); ++i) out.append(i > 0 ? "+" : "").append(widths_[i] + 2, '-');
    out += '\n';
  }
  held_.clear();
  held_bytes_ = 0;
}

// A cell of several lines has a + after each but its last.
void TablePrinter::print(const Cells& cells, bool is_heading, std::string& out) const {
  std::vector<std::string_view> rest(cells.begin(), cells.end());
  for (bool more = true; std::exchange(more, false);) {
    size_t end_of_text = out.size();
    for (size_t i = 0; i < rest.size(); ++i) {
      const bool continues = rest[i].find('\n') != std::string_view::npos;
      const std::string_view line = take_line(rest[i]);
      const size_t padding = widths_[i] - std::min(widths_[i], display_width(line));
      const size_t left = is_heading ? padding / 2 : heading_.columns[i].type.is_number() ? padding : 0;
      if (i > 0) end_of_text = out.append("|").size();
      out.append(left + 1, ' ').append(line);
      if (!line.empty()) end_of_text = out.size();
      out.append(padding - left, ' ').append(continues ? "+" : " ");
      if (continues) end_of_text = out.size();
      more |= continues;
    }
    out.resize(end_of_text);
    out += '\n';
  }
}

}  // namespace tenon::shell
