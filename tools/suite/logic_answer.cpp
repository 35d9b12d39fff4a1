#include "tools/suite/logic_answer.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "expression/functions/digests.h"

namespace tenon::tools {
namespace {

std::optional<std::string> as_number(const std::string& text, char type) {
  static const RE2 decimal(R"((-?)0*(\d+)(?:\.\d*)?)");
  std::string sign, whole;
  // Cutting the text keeps the digits that a double would lose.
  if (type == 'I' && RE2::FullMatch(text, decimal, &sign, &whole)) return whole == "0" ? whole : sign + whole;
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  if (text.empty() || *end != '\0') return std::nullopt;
  if (type == 'I' && std::isfinite(number)) return fmt::format("{:.0f}", std::trunc(number) + 0.0);
  return fmt::format("{:.3f}", number);
}

std::string in_printable_ascii(std::string_view text) {
  std::string out;
  for (const char byte : text) {
    if ((byte & 0xc0) != 0x80) out += byte >= ' ' && byte <= '~' ? byte : '@';
  }
  return out;
}

std::string on_one_line(std::string_view text) {
  std::string out;
  for (const char byte : text) out += byte == '\n' ? "\\n" : byte == '\r' ? "\\r" : std::string(1, byte);
  return out;
}

std::string render_cell(const Cell& cell, ValueKind kind, char type, AnswerStyle style) {
  if (!cell) return "NULL";
  const bool wants_number = type != 'T' && style != AnswerStyle::kPrintedRows;
  const bool as_digit = kind == ValueKind::kBoolean && (wants_number || style == AnswerStyle::kValues);
  const std::string text = as_digit ? (*cell == "t" ? "1" : "0") : *cell;
  if (wants_number) {
    if (std::optional<std::string> number = as_number(text, type)) return *std::move(number);
    if (style == AnswerStyle::kValues) return type == 'I' ? "0" : "0.000";
  }
  if (text.empty()) return "(empty)";
  return style == AnswerStyle::kValues ? in_printable_ascii(text) : on_one_line(text);
}

}  // namespace

Lines render_answer(const Answer& answer, const LogicRecord& record, AnswerStyle style) {
  std::vector<Lines> rows;
  for (const Row& row : answer.rows) {
    Lines& cells = rows.emplace_back();
    for (size_t i = 0; i < row.size(); ++i) {
      cells.push_back(render_cell(row[i], (*answer.columns)[i].kind, record.types[i], style));
    }
  }
  if (record.sort == SortMode::kRows) std::sort(rows.begin(), rows.end());
  Lines lines;
  for (const Lines& row : rows) {
    if (style == AnswerStyle::kValues || record.sort == SortMode::kValues) {
      lines.insert(lines.end(), row.begin(), row.end());
    } else {
      lines.push_back(join(row, "\t"));
    }
  }
  if (record.sort == SortMode::kValues) std::sort(lines.begin(), lines.end());
  return lines;
}

std::string hash_line(const Lines& values) {
  const std::string text = join(values, "\n") + (values.empty() ? "" : "\n");
  return fmt::format("{} values hashing to {}", values.size(), expression::md5_in_hex(text));
}

bool is_hashed(const Lines& answer) {
  static const RE2 form(R"(\d+ values hashing to [0-9a-f]{32})");
  return answer.size() == 1 && RE2::FullMatch(answer[0], form);
}

}  // namespace tenon::tools
