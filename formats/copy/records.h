// Cuts the input of COPY into records, and a record into its fields.
#pragma once

#include "formats/copy/lines.h"
#include "io/input_file.h"

namespace tenon::connectors::copy {

// Whole records, which can be read apart from all others.
struct Records {
  std::string bytes;
  std::vector<std::string_view> each;  // without their line breaks; up to kBatchRows
  uint64_t first_number = 0;           // from 1
};

// For one thread at a time.
class RecordCutter {
 public:
  RecordCutter(const FileName& name, const Format& format);

  // None at the end.
  void next(Records& records, size_t most_records = kBatchRows);

 private:
  struct Cut {
    size_t size;
    size_t with_break;
  };

  [[nodiscard]] bool read_more();
  // Nothing if `rest` ends within it.
  [[nodiscard]] std::optional<Cut> cut_line(std::string_view rest, bool is_last) const;
  [[nodiscard]] static std::optional<Cut> cut_tuple(std::string_view rest);
  void skip_binary_header();

  File file_;
  const Format& format_;
  uint64_t offset_ = 0;
  std::string buffer_;
  size_t used_ = 0;
  uint64_t count_ = 0;
  bool is_read_ = false;  // the file, to its end
  bool has_ended_ = false;
};

// Unescaped texts lie in `scratch`, which must have room for as many bytes as the record has.
void split_record(const Format& format, std::string_view record, char*& scratch, std::vector<Item>& fields);

}  // namespace tenon::connectors::copy
