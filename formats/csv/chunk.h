#pragma once

#include "formats/csv/separators.h"
#include "formats/text/chunk.h"

namespace tenon::connectors::csv {

class CsvChunk final : public text::Chunk {
 public:
  // With `doubts_quotes`, a quoted field that seems to hold whole rows is a fault.
  CsvChunk(const File& file, const text::Layout& layout, const Dialect& dialect, bool doubts_quotes,
           MemoryAccount& memory)
      : Chunk(file, layout, memory), dialect_(dialect), doubts_quotes_(doubts_quotes) {}

  [[noreturn]] void throw_unfinished() const override;
  [[nodiscard]] text::Cell cell(uint32_t record, uint32_t field, std::string& scratch) const override;
  [[nodiscard]] text::Bounds bounds(uint32_t field) const override;

  // A quick test of the indexed records.
  [[nodiscard]] bool may_be_malformed() const { return summary_.text_after_quote; }

 private:
  uint32_t find_records(uint32_t start) override;
  bool list_regular_rows(Selection& rows) override;
  void add_records() override;
  [[nodiscard]] Error malformation(uint32_t record) const override;
  [[nodiscard]] Error wrong_width(uint32_t record) const override;
  [[nodiscard]] bool is_known_to_be_utf8() const override { return summary_.only_ascii; }

  // Fields are numbered through the whole chunk. Field i lies between separators()[i] and separators()[i + 1].
  [[nodiscard]] const uint32_t* separators() const { return separators_.data<uint32_t>(); }
  [[nodiscard]] bool ends_record(uint32_t field) const { return data()[separators()[field + 1]] != dialect_.delimiter; }
  // With its quotes.
  [[nodiscard]] std::string_view raw_field(uint32_t field) const;
  [[nodiscard]] bool are_blank(uint32_t first, uint32_t count) const;
  [[nodiscard]] bool has_text_after_quote(std::string_view field) const;
  [[nodiscard]] bool seems_to_hold_rows(std::string_view record) const;
  [[nodiscard]] std::string quoting_hint(std::string_view advice) const;

  Dialect dialect_;
  bool doubts_quotes_;
  Block separators_;
  SeparatorSummary summary_;
  uint32_t field_count_ = 0;
  size_t record_count_ = 0;
};

}  // namespace tenon::connectors::csv
