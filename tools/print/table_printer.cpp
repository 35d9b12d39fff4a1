#include "tools/print/table_printer.h"

#include <fmt/core.h>

#include <utility>

#include <numeric>
#include "core/display.h"
#include "core/memory.h"
#include "vector/cast.h"

namespace tenon::tools {
namespace {

constexpr size_t kMostHeldRows = 1000;
constexpr size_t kMostHeldBytes = kMegabyte;
// Longer lines stick out, so that one long value does not pad every row.
constexpr size_t kWidestColumn = 200;
constexpr size_t kNarrowestCut = 12;

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

}  // namespace

void TablePrinter::begin(std::string& /*out*/) {
  for (const Column& column : heading_.columns) names_.push_back(printable(column.name));
  if (heading_.shown) hold(names_);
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

bool TablePrinter::fit_to_terminal() {
  shown_widths_ = widths_;
  if (heading_.terminal_width == 0 || widths_.size() < 2) return true;
  // A number or a time that is cut would look like another.
  const auto may_cut = [&](size_t i) {
    const Type& type = heading_.columns[i].type;
    return type.storage() == Storage::kText;
  };
  for (size_t cut = kWidestColumn; cut >= kNarrowestCut; --cut) {
    for (size_t i = 0; i < widths_.size(); ++i) shown_widths_[i] = may_cut(i) ? std::min(widths_[i], cut) : widths_[i];
    if (std::accumulate(shown_widths_.begin(), shown_widths_.end(), 3 * widths_.size() - 1) <= heading_.terminal_width)
      return true;
  }
  return false;
}

void TablePrinter::release(std::string& out) {
  const bool fits = fit_to_terminal();
  if (!streaming_) is_expanded_ = heading_.expanded == Expanded::kOn || (heading_.expanded == Expanded::kAuto && !fits);
  for (const Cells& cells : held_) {
    const bool is_heading = !std::exchange(streaming_, true) && heading_.shown;
    if (is_expanded_) {
      if (!is_heading) print_record(cells, out);
      continue;
    }
    print(cells, is_heading, out);
    if (!is_heading) continue;
    for (size_t i = 0; i < widths_.size(); ++i) out.append(i > 0 ? "+" : "").append(shown_widths_[i] + 2, '-');
    out += '\n';
  }
  held_.clear();
  held_bytes_ = 0;
}

std::string TablePrinter::emphasised(std::string_view text) const {
  return heading_.has_colour && !text.empty() ? fmt::format("\033[1m{}\033[0m", text) : std::string(text);
}

void TablePrinter::print_record(const Cells& cells, std::string& out) {
  size_t width = 0;
  for (const std::string& name : names_) width = std::max(width, display_width(name));
  out += fmt::format("{:-<{}}\n", fmt::format("-[ RECORD {} ]", ++record_count_), width + 20);
  for (size_t i = 0; i < cells.size(); ++i) {
    std::string_view rest = cells[i];
    std::string_view name = names_[i];
    do {
      out.append(emphasised(name)).append(width - display_width(name), ' ').append(rest.empty() ? " |" : " | ");
      out.append(take_line(rest)).append(rest.empty() ? "\n" : "+\n");
      name = "";
    } while (!rest.empty());
  }
}

// A cell of several lines has a + after each but its last.
void TablePrinter::print(const Cells& cells, bool is_heading, std::string& out) const {
  std::vector<std::string_view> rest(cells.begin(), cells.end());
  for (bool more = true; std::exchange(more, false);) {
    size_t end_of_text = out.size();
    for (size_t i = 0; i < rest.size(); ++i) {
      const bool continues = rest[i].find('\n') != std::string_view::npos;
      std::string line(take_line(rest[i]));
      const size_t width = shown_widths_[i];
      const bool is_fitted = heading_.terminal_width > 0 && rest.size() > 1;
      if (is_fitted && display_width(line) > width) line = std::string(start_within(line, width - 1)) + "…";
      const size_t padding = width - std::min(width, display_width(line));
      const size_t left = is_heading ? padding / 2 : heading_.columns[i].type.is_any_number() ? padding : 0;
      if (i > 0) end_of_text = out.append("|").size();
      out.append(left + 1, ' ').append(is_heading ? emphasised(line) : line);
      if (!line.empty()) end_of_text = out.size();
      out.append(padding - left, ' ').append(continues ? "+" : " ");
      if (continues) end_of_text = out.size();
      more |= continues;
    }
    out.resize(end_of_text);
    out += '\n';
  }
}

}  // namespace tenon::tools
