#pragma once

#include <unordered_map>

#include "formats/json/shapes.h"
#include "formats/text/chunk.h"

namespace tenon::connectors::json {

// How a file sets its records apart.
enum class Framing : uint8_t {
  kLines,
  kArray,     // the layout starts after its opening bracket
  kSequence,  // one object after another
};

// What is the same for every chunk of a file.
struct Document {
  Framing framing = Framing::kLines;
  bool has_features = false;  // of GeoJSON, whose properties are columns too
  bool is_surveyed = false;
  std::vector<uint8_t> guessed_classes;  // by field, if only the head has been
  bool is_utf8 = false;
  std::unordered_map<std::string, uint32_t> fields;  // by key, after a mark for its kind

  static constexpr char kOwnKey = 'k';
  static constexpr char kPropertyKey = 'p';
};

// The first value of one class that a key has in a chunk.
struct FirstValue {
  uint32_t key;
  ValueClass value_class;
  std::string_view value;
};

class JsonChunk final : public text::Chunk {
 public:
  JsonChunk(const File& file, const text::Layout& layout, std::shared_ptr<const Document> document,
            std::span<const uint32_t> fields, MemoryAccount& memory);

  [[nodiscard]] uint64_t likely_start() override;
  [[noreturn]] void throw_unfinished() const override;
  void confirm_columns() const override;
  [[nodiscard]] text::Cell cell(uint32_t record, uint32_t field, std::string& scratch) const override;
  [[nodiscard]] text::Cell json_cell(uint32_t record, uint32_t field, std::string& scratch) const override;
  [[nodiscard]] text::Bounds bounds(uint32_t field) const override;

  // Until the document is surveyed. They are in the file's order.
  [[nodiscard]] const std::vector<FirstValue>& sightings() const { return sightings_; }
  [[nodiscard]] const std::string& name_of(uint32_t key) const { return keys_[key].name; }
  [[nodiscard]] uint64_t offset_of_value(std::string_view value) const { return offset_at(value.data() - data()); }
  [[nodiscard]] static text::Cell cell_of(std::string_view value, std::string& scratch);

 private:
  struct Key {
    Lead lead;  // to the value of the next
    uint32_t next = 0;
    uint32_t slot = 0;
    uint8_t seen = 0;
    bool holds_properties = false;
    uint32_t shape = 0;
    std::string name;  // as in Document::fields
  };
  static constexpr uint32_t kRecordStart = 0;
  static constexpr uint32_t kPropertiesStart = 1;

  uint32_t find_records(uint32_t start) override;
  uint32_t find_lines(uint32_t start);
  uint32_t find_objects(uint32_t start);
  [[nodiscard]] Error malformation(uint32_t record) const override;
  [[nodiscard]] bool is_known_to_be_utf8() const override { return document_->is_utf8; }

  const char* walk_record(const char* at);
  const char* walk_members(const char* at, uint32_t before, uint32_t* slots);
  const char* read_lead(const char* at, uint32_t before, bool is_first, char kind);
  uint32_t key_named(std::string_view token, char kind);
  void note_sighting(uint32_t key, ValueClass value_class, std::string_view value);
  void forget_sightings_from(const char* at);
  const char* pass_between_objects(const char* at, bool follows_record);
  [[nodiscard]] const char* end_of_broken_object(const char* at);
  [[nodiscard]] bool lacks_bytes_at(const char* at) const;
  const char* get_stuck(const char* at, const char* why);

  std::shared_ptr<const Document> document_;
  std::vector<uint32_t> slots_;  // by field
  uint32_t slot_count_ = 0;      // one more takes the values that are not wanted
  std::vector<Key> keys_;
  std::unordered_map<std::string, uint32_t> keys_by_name_;
  Shapes shapes_;
  std::vector<FirstValue> sightings_;
  Walker walker_{nullptr, false};
  std::vector<std::pair<uint64_t, const char*>> reasons_;  // of the malformed records, by their offsets
  std::pair<uint64_t, const char*> stuck_{};
  std::string scratch_;
};

}  // namespace tenon::connectors::json
