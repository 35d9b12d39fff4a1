// Records as they are written, for finding the table among them.
#pragma once

#include "formats/text/chunk.h"

namespace tenon::connectors::text {

struct LineCell {
  std::string text;  // trimmed
  CellKind kind = CellKind::kMissing;
  Appearance looks = Appearance::kEmpty;

  [[nodiscard]] Cell cell() const { return {text, kind}; }
  [[nodiscard]] bool is_typed() const { return looks > Appearance::kText; }
};

// A record that is not blank.
struct Line {
  std::vector<LineCell> cells;
  std::string written;
  uint64_t begin = 0;
  uint64_t end = 0;
  size_t filled = 0;  // cells that are not empty
  size_t extent = 0;  // up to the last of them
  bool follows_blank = false;
  bool is_malformed = false;

  [[nodiscard]] Appearance looks_at(size_t column) const {
    return column < cells.size() ? cells[column].looks : Appearance::kEmpty;
  }
  [[nodiscard]] size_t first_filled() const;
  // Its values, for a message.
  [[nodiscard]] std::string shown() const;
  // Two or more names and no value. Years, dates and numbers in sequence can be names, where `next` is unlike them.
  [[nodiscard]] bool may_be_header(const Line* next) const;
};

[[nodiscard]] Appearance looks_of(const Cell& cell);
// It would be shown otherwise if it were read as a number, a date or the like, as 1.10 and $5 would.
[[nodiscard]] bool changes_when_typed(std::string_view text);
// It is within quotes that no delimiter calls for.
[[nodiscard]] inline bool is_quoted_by_choice(const Cell& cell) {
  return cell.kind == CellKind::kQuoted && !cell.text.empty() &&
         cell.text.find_first_of(",;|\t\"\r\n") == std::string_view::npos;
}

// Gives the lines of each chunk that it is shown, until `visit` returns false.
class LineReader {
 public:
  using Visit = std::function<bool(const Line&)>;

  // Of a record that list_records() gave. It tells neither its end nor what it follows.
  const Line& line_of(const Chunk& chunk, uint32_t record);
  bool visit_chunk(Chunk& chunk, const Visit& visit);
  // From a record's start on. Returns false if it has stopped at a record that does not end.
  bool visit_from(Chunk& chunk, uint64_t start, size_t step_bytes, const Visit& visit);

 private:
  Line line_;
  std::string scratch_;
};

}  // namespace tenon::connectors::text
