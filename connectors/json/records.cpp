#include "connectors/json/records.h"

#include <utility>

#include "connectors/csv/chunk.h"
#include "connectors/files/lines.h"
#include "core/parse.h"

namespace tenon::connectors::json {
namespace {

class Splitter {
 public:
  Splitter(const File& file, const RecordVisitor& visit) : file_(file), visit_(visit) {}

  // `at[1]` can be read.
  void add(const char* at) {
    if (depth_ > 0) {
      extend_record(*at);
    } else if (!is_blank(*at)) {
      pass_between_records(*at);
    }
    if (ends_line(at)) ++line_;
  }

  void finish() const {
    if (depth_ > 0 || (in_array_ && !array_ended_)) throw fault("the file ends within an object or an array");
  }

 private:
  [[nodiscard]] Error fault(std::string_view what) const {
    return Error(SqlState::kBadFileFormat, "file \"{}\", line {}: {}", file_.name(), line_, what)
        .hint("It must hold an array of objects, or one object after another.");
  }

  void pass_between_records(char c) {
    const char before = std::exchange(last_mark_, c);
    if (c == '[' && before == 0) {
      in_array_ = true;
    } else if (c == ']' && in_array_ && !array_ended_ && before != ',') {
      array_ended_ = true;
    } else if (c == '{' && !array_ended_ && !(in_array_ && before == '{')) {
      record_ = "{";
      record_line_ = line_;
      depth_ = 1;
    } else if (c != ',' || !in_array_ || before != '{') {
      throw fault(c > ' ' ? fmt::format("unexpected {:?} between records", c) : "unexpected byte between records");
    }
  }

  void extend_record(char c) {
    record_ += c;
    if (record_.size() > csv::kMaxRecordBytes) {
      throw Error(SqlState::kProgramLimitExceeded, "file \"{}\", line {}: a record is longer than {} MB", file_.name(),
                  record_line_, csv::kMaxRecordBytes / kMegabyte);
    }
    if (in_string_) {
      in_string_ = escaped_ || c != '"';
      escaped_ = !escaped_ && c == '\\';
    } else if (c == '"') {
      in_string_ = true;
    } else if (c == '{' || c == '[') {
      ++depth_;
    } else if ((c == '}' || c == ']') && --depth_ == 0) {
      visit_(record_line_, record_);
    }
  }

  const File& file_;
  const RecordVisitor& visit_;
  std::string record_;
  uint64_t line_ = 1;
  uint64_t record_line_ = 0;
  size_t depth_ = 0;
  char last_mark_ = 0;  // outside the records; { for a record
  bool in_array_ = false;
  bool array_ended_ = false;
  bool in_string_ = false;
  bool escaped_ = false;
};

}  // namespace

void for_each_record(const File& file, bool by_lines, const Cancellation& cancellation, const RecordVisitor& visit) {
  constexpr size_t kStep = 256 * kKilobyte;
  if (by_lines && !trim_blanks(file.read_text(text_start(file), kKilobyte)).starts_with('[')) {
    return for_each_line(file, cancellation, [&](uint64_t number, std::string_view line) {
      if (!trim_blanks(line).empty()) visit(number, line);
    });
  }
  Splitter splitter(file, visit);
  for (uint64_t offset = text_start(file); offset < file.size(); offset += kStep) {
    cancellation.check();
    const std::string text = file.read_text(offset, kStep + 1);
    for (size_t i = 0; i < std::min(text.size(), kStep); ++i) splitter.add(&text[i]);
  }
  splitter.finish();
  file.check_unchanged_since(file.stamp());
}

}  // namespace tenon::connectors::json
