#include "connectors/files/lines.h"

#include "connectors/csv/chunk.h"

namespace tenon::connectors {

uint64_t text_start(const File& file) { return file.read_text(0, 3) == "\xEF\xBB\xBF" ? 3 : 0; }

void for_each_line(const File& file, const Cancellation& cancellation,
                   const std::function<void(uint64_t number, std::string_view line)>& visit) {
  uint64_t number = 0;
  size_t step = 256 * kKilobyte;
  for (uint64_t offset = text_start(file); offset < file.size();) {
    cancellation.check();
    std::string text = file.read_text(offset, step + 1);
    const bool is_last = text.size() <= step;
    if (is_last && !ends_line(&text.back())) text += '\n';
    size_t start = 0;
    for (size_t i = 0; i < (is_last ? text.size() : step); ++i) {
      if (!ends_line(&text[i])) continue;
      std::string_view line(&text[start], i - start);
      if (line.ends_with('\r')) line.remove_suffix(1);
      visit(++number, line);
      start = i + 1;
    }
    offset += start;
    if (start == 0 && (step *= 2) > csv::kMaxRecordBytes) {
      throw Error(SqlState::kProgramLimitExceeded, "{}: a line is longer than {} MB", file.place(offset),
                  csv::kMaxRecordBytes / kMegabyte);
    }
  }
  file.check_unchanged_since(file.stamp());
}

}  // namespace tenon::connectors
