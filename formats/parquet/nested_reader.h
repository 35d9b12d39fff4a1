// Puts a list, a map or a struct together again from its leaves' levels: as an array, as a row or as JSON.
#pragma once

#include <deque>

#include "formats/parquet/leaf_reader.h"

namespace tenon::connectors::parquet {

class NestedReader {
 public:
  NestedReader(const File& file, const Field& column, const RowGroup& group, BufferPool& buffers);

  // As LeafReader's.
  [[nodiscard]] Vector read(size_t count, std::optional<Rows> rows);
  void skip(uint64_t count);

 private:
  static constexpr const char* kPartsDisagree = "the parts of a nested column disagree";

  struct Cursor {
    LeafReader reader;
    LeafReader::Entries ahead;  // those read from the pages, of which the first have been used
    size_t used_entries = 0;
    size_t used_values = 0;
    LeafReader::Entries entries;  // of the current rows
    size_t entry = 0;
    size_t value = 0;

    [[nodiscard]] bool has_entry() const { return entry < entries.definition.size(); }
  };

  // Which entries begin a row of some Vector: one of the column, or an element of the nearest list.
  struct Level {
    uint32_t depth = 0;
    uint32_t definition = 0;

    [[nodiscard]] bool begins_row(uint32_t repeats_at, uint32_t defined_to) const {
      return (static_cast<int>(repeats_at <= depth) & static_cast<int>(defined_to >= definition)) != 0;
    }
  };

  struct Presence {
    size_t rows = 0;
    size_t absent = 0;
    std::vector<uint8_t> is_absent;  // empty if the field is in every row
  };

  void add_cursors(const File& file, const Field& field, const RowGroup& group, BufferPool& buffers);
  [[nodiscard]] Cursor& first_cursor(const Field& field) { return cursors_[field.first_leaf - column_.first_leaf]; }
  // Passes each leaf's entries for the next rows, and makes them the current ones if they are wanted.
  void pass_rows(uint64_t count, bool are_wanted);
  void pass_rows(Cursor& cursor, uint64_t count, bool are_wanted);

  // These give the current values of a field: with all its repeats, or one by one.
  [[nodiscard]] Vector whole_values(const Field& field, Level level);
  [[nodiscard]] Vector values(const Field& field, Level level);
  [[nodiscard]] Vector leaf_values(const Field& leaf, Level level);
  [[nodiscard]] Vector arrays(const Field& repeated, const Field& element, Level level);
  [[nodiscard]] Vector json_values(const Field& field, bool with_repeats, Level level);
  [[nodiscard]] Presence presence_of(const Field& field, Level level);

  // JSON is made an entry at a time.
  // If not, passes the one entry that each of its leaves has in its place.
  [[nodiscard]] bool is_present(const Field& field);
  // Calls `read_one` for each of the field's repeats.
  void for_each_repeat(const Field& field, const std::function<void()>& read_one);
  [[nodiscard]] Cursor& next_value(const Field& leaf);
  void hold(size_t bytes);

  // These append to json_.
  void append_field(const Field& field);
  void append_content(const Field& field);
  void append_repeated(const Field& field, std::string_view brackets, const std::function<void()>& append_one);
  void append_map_entry(const Field& pair);

  // In variant_reader.cpp. A VARIANT is encoded bytes, typed columns, or for an object some of each.
  [[nodiscard]] std::optional<std::string> take_bytes(const Field* leaf);
  void append_whole_variant(const Field& group);
  // False, with nothing appended, where the group has no value.
  [[nodiscard]] bool append_variant_part(const Field& group, std::string_view metadata);
  void append_variant_object(const Field& typed, std::string_view metadata, const std::optional<std::string>& others);

  const Field& column_;
  std::deque<Cursor> cursors_;
  std::string json_;
  size_t entry_bytes_ = 0;
  Reservation memory_;
};

}  // namespace tenon::connectors::parquet
