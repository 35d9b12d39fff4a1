// The records that start within one range of a file's bytes. Each format has its own way to find them and their cells.
//
// Call order: read, index_from, finish_last_record, then the rest. Where the first record starts cannot be told from
// the range alone, since a line break may lie within quotes, so index_from can be called again with a better start.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "formats/text/cell.h"
#include "formats/text/layout.h"
#include "io/buffer_pool.h"
#include "io/input_file.h"
#include "vector/vector.h"

namespace tenon::connectors::text {

// How many bytes can be read before and after those of the file. They are line breaks.
inline constexpr size_t kPadding = 128;
// How far a chunk reads past its range at first.
inline constexpr size_t kFirstOverlap = 4 * kKilobyte;

// One field of each record as it is written, for loops that read its commonest spellings.
struct Bounds {
  const char* data;
  const uint32_t* around;  // the field lies between data[around[record]] and data[around[record + 1]]
  bool may_end_in_return = false;
  // A text within quotes is as it is written unless it holds `escape`. No text holds a NUL.
  char quote = 0;
  char escape = 0;
  bool has_bare_text = true;
  bool has_compact_json = false;
};

class Chunk {
 public:
  Chunk(const File& file, const Layout& layout, MemoryAccount& memory);
  virtual ~Chunk() = default;
  Chunk(const Chunk&) = delete;
  Chunk& operator=(const Chunk&) = delete;

  void read(uint64_t begin, uint64_t end);
  // Here, after the range's first line break.
  [[nodiscard]] virtual uint64_t likely_start();
  // Leaves out a last record that runs on past the bytes at hand.
  void index_from(uint64_t start);
  // Reads on until that record ends. False if it never does, or not within kMaxRecordBytes.
  bool finish_last_record();
  [[noreturn]] virtual void throw_unfinished() const;
  // All three steps, where it is known that a record starts at `start`.
  bool read_from(uint64_t start, size_t bytes);
  // Where the record after the indexed ones starts.
  [[nodiscard]] uint64_t next_start() const { return next_start_; }
  // Whether the bytes at hand reach the end of the data, and whether the indexed records do.
  [[nodiscard]] bool sees_end() const { return sees_end_; }
  [[nodiscard]] bool is_last() const { return sees_end_ && next_start_ >= offset_at(limit_); }
  // The indexed records as they are written.
  [[nodiscard]] std::string_view text() const { return {data() + position(start_), next_start_ - start_}; }

  // Each record is known by a number, and those ascend. They hold until one of these two is called again.
  // The rows of the table, and the records that should be but cannot.
  void list_rows();
  [[nodiscard]] const Selection& rows() const { return rows_; }
  [[nodiscard]] const Selection& faults() const { return faults_; }
  // False only if no row starts with an empty cell or a word of totals, and none of its first texts ends in one.
  [[nodiscard]] bool may_hold_totals() const { return may_hold_totals_; }
  [[nodiscard]] bool has_blank_records() const { return has_blank_records_; }
  // Every record, whatever the layout says of it.
  [[nodiscard]] const Selection& list_records();

  // Throws if the indexed records show that the file has other columns than were guessed.
  virtual void confirm_columns() const {}
  // Of a fault, or of a record that is malformed.
  [[nodiscard]] Error error_of(uint32_t record) const;
  // These three are for what list_records() gave.
  [[nodiscard]] uint32_t field_count(uint32_t record) const { return index_[record + 2] & kCountBits; }
  [[nodiscard]] bool is_blank(uint32_t record) const { return (index_[record + 2] & kBlank) != 0; }
  [[nodiscard]] bool is_malformed(uint32_t record) const { return (index_[record + 2] & kMalformed) != 0; }

  // The text may lie in `scratch`.
  [[nodiscard]] virtual Cell cell(uint32_t record, uint32_t field, std::string& scratch) const = 0;
  // The same, for a column of JSON.
  [[nodiscard]] virtual Cell json_cell(uint32_t record, uint32_t field, std::string& scratch) const {
    return cell(record, field, scratch);
  }
  [[nodiscard]] virtual Bounds bounds(uint32_t field) const { return {data(), around(field)}; }
  [[nodiscard]] uint64_t offset_of(uint32_t record) const { return offset_at(index_[record] + 1); }
  // Without its line break.
  [[nodiscard]] std::string_view text_of(uint32_t record) const;
  // For the file of rejected rows.
  [[nodiscard]] virtual std::string readable_text_of(uint32_t record) const { return std::string(text_of(record)); }
  // These two need nothing to have been read, but may take a pass over the file.
  [[nodiscard]] virtual uint64_t line_at(uint64_t offset) const { return file_.line_at(offset); }
  // `file "emp.csv", line 7`
  [[nodiscard]] virtual std::string place_at(uint64_t offset) const;

  // Whoever holds this may go on using the cells' texts.
  [[nodiscard]] std::shared_ptr<const void> buffer() const { return buffer_; }

 protected:
  static constexpr uint32_t kBlank = 1U << 31;
  static constexpr uint32_t kMalformed = 1U << 30;
  static constexpr uint32_t kCountBits = kMalformed - 1;
  static constexpr uint32_t kRecordHead = 3;

  // Finds the whole records that start from `start` on and before range_end(). Returns where the next one starts.
  virtual uint32_t find_records(uint32_t start) = 0;
  // For a format whose own index serves where every record is a row. Otherwise it adds its records only when asked.
  virtual bool list_regular_rows(Selection& /*rows*/) { return false; }
  virtual void add_records() {}
  [[nodiscard]] virtual Error malformation(uint32_t record) const = 0;
  [[nodiscard]] virtual Error wrong_width(uint32_t record) const;
  [[nodiscard]] virtual bool is_known_to_be_utf8() const { return false; }

  // Returns room for `slots` fields, all missing, each as the positions before and after it. That room is valid until
  // the next call, and the caller then tells the record's end.
  uint32_t* add_record(uint32_t begin, size_t slots);
  void end_record(uint32_t end, uint32_t count_and_flags);
  void drop_last_record();
  // Each record's fields lie between consecutive positions, from the record's number on.
  void use_index(const uint32_t* separators);
  [[nodiscard]] bool has_own_index() const { return step_ == 1; }
  [[nodiscard]] const uint32_t* around(uint32_t slot) const { return index_ + first_ + slot * step_; }
  [[nodiscard]] std::string_view written(uint32_t record, uint32_t slot) const {
    const uint32_t* ends = around(slot) + record;
    return {data() + ends[0] + 1, data() + ends[1]};
  }
  [[nodiscard]] bool repeats_header(std::string_view record) const;

  // A position counts from data().
  [[nodiscard]] const char* data() const { return buffer_->data(); }
  [[nodiscard]] uint32_t position(uint64_t offset) const {
    return static_cast<uint32_t>(offset - loaded_from_ + kPadding);
  }
  [[nodiscard]] uint64_t offset_at(uint32_t position) const { return loaded_from_ + position - kPadding; }
  [[nodiscard]] uint32_t range_begin() const { return position(begin_); }
  [[nodiscard]] uint32_t range_end() const { return position(end_); }
  // The end of the bytes at hand.
  [[nodiscard]] uint32_t limit() const { return limit_; }

  const File& file_;
  const Layout& layout_;
  MemoryAccount& memory_;
  bool may_hold_totals_ = true;
  bool is_stuck_ = false;  // reading on would not end the last record

 private:
  void load(size_t overlap);
  [[nodiscard]] bool has_right_width(uint32_t record) const;

  std::shared_ptr<BufferPool> pool_;
  std::shared_ptr<Block> buffer_;
  uint64_t loaded_from_ = 0;  // one byte before the range, which shows whether a line starts with the range
  uint64_t begin_ = 0;
  uint64_t end_ = 0;
  size_t overlap_ = 0;  // bytes loaded past the range
  uint32_t limit_ = 0;
  bool sees_end_ = false;
  uint64_t start_ = 0;
  uint64_t next_start_ = 0;

  // For each record: the positions around it, its count and flags, and the positions around each field.
  std::vector<uint32_t> spans_;
  size_t used_spans_ = 0;
  const uint32_t* index_ = nullptr;
  uint32_t first_ = kRecordHead;
  uint32_t step_ = 2;
  Selection records_;
  Selection rows_;
  Selection faults_;
  bool has_blank_records_ = false;
};

[[gnu::always_inline]] inline uint32_t* Chunk::add_record(uint32_t begin, size_t slots) {
  const size_t record = used_spans_;
  used_spans_ += kRecordHead + 2 * slots;
  if (used_spans_ > spans_.size()) [[unlikely]]
    spans_.resize(2 * used_spans_);
  records_.push_back(static_cast<uint32_t>(record));
  spans_[record] = begin - 1;
  uint32_t* fields = spans_.data() + record + kRecordHead;
  for (size_t slot = 0; slot < slots; ++slot) {
    fields[2 * slot] = kPadding - 1;
    fields[2 * slot + 1] = kPadding;
  }
  return fields;
}

inline void Chunk::end_record(uint32_t end, uint32_t count_and_flags) {
  spans_[records_.back() + 1] = end;
  spans_[records_.back() + 2] = count_and_flags;
}

}  // namespace tenon::connectors::text
