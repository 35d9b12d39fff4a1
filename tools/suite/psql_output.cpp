#include "tools/suite/psql_output.h"

#include <algorithm>

#include "core/display.h"

namespace tenon::tools {
namespace {

enum class Alignment : uint8_t { kLeft, kCenter, kRight };

// A cell's lines, with tabs expanded and control characters spelled out.
Lines cell_lines(std::string_view text) {
  Lines lines(1);
  for (const char byte : text) {
    if (byte == '\n') {
      lines.emplace_back();
    } else if (byte == '\t') {
      lines.back().append(8 - display_width(lines.back()) % 8, ' ');
    } else if (byte == '\r') {
      lines.back() += "\\r";
    } else if (static_cast<unsigned char>(byte) < ' ' || byte == 0x7f) {
      lines.back() += fmt::format("\\x{:02X}", static_cast<int>(byte));
    } else {
      lines.back() += byte;
    }
  }
  return lines;
}

void append_row(Lines& out, const std::vector<Lines>& cells, const std::vector<size_t>& widths,
                const std::vector<Alignment>& alignments) {
  size_t height = 0;
  for (const Lines& cell : cells) height = std::max(height, cell.size());
  for (size_t level = 0; level < height; ++level) {
    std::string& line = out.emplace_back();
    for (size_t i = 0; i < cells.size(); ++i) {
      const bool has_text = level < cells[i].size();
      const std::string_view text = has_text ? std::string_view(cells[i][level]) : "";
      const size_t spare = widths[i] - display_width(text);
      const Alignment alignment = has_text ? alignments[i] : Alignment::kLeft;
      const size_t before = alignment == Alignment::kRight ? spare : alignment == Alignment::kCenter ? spare / 2 : 0;
      line.append(i > 0 ? "| " : " ").append(before, ' ').append(text);
      const bool continues = level + 1 < cells[i].size();
      if (continues || i + 1 < cells.size() || alignments[i] == Alignment::kCenter) {
        line.append(spare - before, ' ').append(continues ? "+" : " ");
      }
    }
  }
}

void append_table(Lines& out, const Answer& answer) {
  std::vector<std::vector<Lines>> rows(1);
  std::vector<Alignment> alignments;
  for (const AnswerColumn& column : *answer.columns) {
    rows[0].push_back(cell_lines(column.name));
    alignments.push_back(is_number(column.kind) ? Alignment::kRight : Alignment::kLeft);
  }
  for (const Row& row : answer.rows) {
    rows.emplace_back();
    for (const Cell& cell : row) rows.back().push_back(cell_lines(cell.value_or("")));
  }
  std::vector<size_t> widths(answer.width());
  for (const std::vector<Lines>& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      for (const std::string& line : row[i]) widths[i] = std::max(widths[i], display_width(line));
    }
  }
  append_row(out, rows[0], widths, std::vector(widths.size(), Alignment::kCenter));
  Lines rules;
  for (const size_t width : widths) rules.emplace_back(width + 2, '-');
  out.push_back(rules.empty() ? "--" : join(rules, "+"));
  for (size_t row = 1; row < rows.size(); ++row) append_row(out, rows[row], widths, alignments);
  out.push_back(fmt::format("({} row{})", answer.rows.size(), answer.rows.size() == 1 ? "" : "s"));
  out.emplace_back();
}

// The line of the error and a caret below it. As in libpq, a long line is cut on the right first, then on the left.
void append_position(Lines& out, std::string_view sql, size_t offset) {
  constexpr size_t kMostWidth = 60;
  constexpr size_t kLeastAfterCaret = 10;
  const std::string_view before = sql.substr(0, offset);
  const size_t start = before.rfind('\n') + 1;
  Lines characters;
  size_t caret = 0;
  for (size_t i = start; i < sql.size() && sql[i] != '\n'; ++i) {
    if ((sql[i] & 0xc0) != 0x80 || characters.empty()) characters.emplace_back();
    characters.back() += sql[i] == '\t' ? ' ' : sql[i];
    if (i < offset) caret = characters.size();
  }
  const size_t to = std::min(characters.size(), std::max(kMostWidth, caret + kLeastAfterCaret));
  const size_t from = to - std::min(to, kMostWidth);
  const auto part = [&](size_t first, size_t end) {
    return join(std::span(characters).subspan(first, end - first), "");
  };
  const std::string lead = fmt::format("LINE {}: {}{}", 1 + std::count(before.begin(), before.end(), '\n'),
                                       from > 0 ? "..." : "", part(from, caret));
  out.push_back(lead + part(caret, to) + (to < characters.size() ? "..." : ""));
  out.push_back(std::string(display_width(lead), ' ') + '^');
}

void append_message(Lines& out, std::string_view label, const std::string& text) {
  if (text.empty()) return;
  for (std::string& line : split_lines(fmt::format("{}:  {}", label, text))) out.push_back(std::move(line));
}

}  // namespace

Lines psql_output(const Answer& answer, std::string_view sql) {
  Lines out;
  for (const std::string& notice : answer.notices) append_message(out, "NOTICE", notice);
  if (answer.error) {
    append_message(out, "ERROR", answer.error->message());
    if (const auto offset = answer.error->offset()) append_position(out, sql, *offset);
    append_message(out, "DETAIL", answer.error->detail());
    append_message(out, "HINT", answer.error->hint());
  } else if (answer.columns) {
    append_table(out, answer);
  }
  return out;
}

}  // namespace tenon::tools
