// Puts a list, a map or a struct together again from its leaves' levels: as an array, as a row or as JSON.
#pragma once

#include <deque>

#include "connectors/parquet/leaf_reader.h"
#include "types/arrays/array.h"

namespace tenon::connectors::parquet {

class NestedReader {
 public:
  NestedReader(const File& file, const Field& column, const RowGroup& group, BufferPool& buffers);

  // As LeafReader's.
  [[nodiscard]] Vector read(size_t count, std::optional<Rows> rows);
  void skip(uint64_t count);

 private:
  struct Cursor {
    LeafReader reader;
    LeafReader::Entries entries;
    size_t entry = 0;
    size_t value = 0;

    [[nodiscard]] bool has_entry();
  };

  void add_cursors(const File& file, const Field& field, const RowGroup& group, BufferPool& buffers);
  [[nodiscard]] Cursor& first_cursor(const Field& field) { return cursors_[field.first_leaf - column_.first_leaf]; }
  // If not, passes the one entry that each of its leaves has in its place.
  [[nodiscard]] bool is_present(const Field& field);
  // Calls `read_one` for each of the field's repeats.
  void for_each_repeat(const Field& field, const std::function<void()>& read_one);
  [[nodiscard]] Cursor& next_value(const Field& leaf);
  // Each adds one value to `values`: that of all the field's repeats, or that of one, where the field is present.
  void add_field(const Field& field, Packer& values);
  void add_content(const Field& field, Packer& values);
  void add_array(const Field& repeated, const Field& element, Packer& values);
  void add_json(const Type& type, const std::function<void()>& append, Packer& values);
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
  Reservation memory_;
};

}  // namespace tenon::connectors::parquet
