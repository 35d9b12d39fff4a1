// The stored form of jsonb, in which each part of a value is such a value itself.
//
// A value starts with the byte of its JsonKind. A scalar's text follows: a string's without quotes or escapes, and a
// number's as numeric prints it. An array or an object has its depth in two bytes, its size in four, and PackedItems:
// the elements, or all the keys and then all the values. Shorter keys come first, and those of one length by bytes.
#pragma once

#include "types/packed.h"

namespace tenon {

inline constexpr size_t kMaxJsonDepth = 1000;
inline constexpr size_t kMaxJsonBytes = size_t{256} << 20;

// Throws 54001 past kMaxJsonDepth.
void check_json_depth(size_t depth);
// Throws 54000 past kMaxJsonBytes.
void check_json_size(size_t bytes);

// In the order of jsonb.
enum class JsonKind : uint8_t { kNull, kString, kNumber, kBoolean, kArray, kObject };

[[nodiscard]] std::string_view name_of(JsonKind kind);
[[nodiscard]] constexpr bool is_container(JsonKind kind) { return kind >= JsonKind::kArray; }

class Jsonb {
 public:
  static constexpr size_t kHeadBytes = 7;

  explicit Jsonb(Stored stored) : stored_(stored) {}
  static Jsonb null() { return Jsonb({"\0null", 5}); }
  static Jsonb boolean(bool flag) { return Jsonb(flag ? "\3true" : "\3false"); }
  static std::string scalar(JsonKind kind, std::string_view text) {
    return std::string(1, static_cast<char>(kind)).append(text);
  }

  [[nodiscard]] Stored stored() const { return stored_; }
  [[nodiscard]] JsonKind kind() const { return stored_.empty() ? JsonKind::kNull : static_cast<JsonKind>(stored_[0]); }
  [[nodiscard]] bool is_array() const { return kind() == JsonKind::kArray; }
  [[nodiscard]] bool is_object() const { return kind() == JsonKind::kObject; }
  [[nodiscard]] bool is_scalar() const { return !is_container(kind()); }
  // Of a scalar.
  [[nodiscard]] std::string_view text() const { return stored_.empty() ? "null" : stored_.substr(1); }
  [[nodiscard]] bool is_string(std::string_view wanted) const {
    return kind() == JsonKind::kString && text() == wanted;
  }
  // These two are 0 for a scalar.
  [[nodiscard]] size_t depth() const { return is_scalar() ? 0 : load_stored<uint16_t>(stored_.substr(1)); }
  [[nodiscard]] size_t size() const { return is_scalar() ? 0 : load_stored<uint32_t>(stored_.substr(3)); }

  [[nodiscard]] std::string_view key(size_t i) const { return *items()[i]; }
  // An array's element, or an object's value.
  [[nodiscard]] Jsonb operator[](size_t i) const { return Jsonb(*items()[is_object() ? size() + i : i]); }
  // Nothing unless it is an object that has the key.
  [[nodiscard]] std::optional<Jsonb> find(std::string_view wanted) const;

  void print(std::string& out) const;
  void print_indented(std::string& out) const;
  void append_key(std::string& out) const;

 private:
  [[nodiscard]] PackedItems items() const { return {stored_.substr(kHeadBytes), is_object() ? 2 * size() : size()}; }

  Stored stored_;
};

// Appends one value to a string. An object is given as a key, its value, the next key, and so on.
class JsonbBuilder {
 public:
  explicit JsonbBuilder(std::string& out) : out_(out), origin_(out.size()) {}

  void add(Jsonb value) { add_bytes(value.stored()); }
  void add_key(std::string_view key) { add_bytes(key); }
  void add_scalar(JsonKind kind, std::string_view text);
  // The element, or the key and the value, at a position of `container`.
  void add_member(Jsonb container, size_t i);
  void open();
  // Of two equal keys the later one stays.
  void close(JsonKind kind);

 private:
  void add_bytes(std::string_view bytes);
  [[nodiscard]] std::string_view item(size_t i) const;
  void order_members(size_t first);

  std::string& out_;
  size_t origin_;
  std::vector<size_t> starts_;  // in `out_`, of each open container and of its items so far
  std::vector<size_t> opened_;  // the places of those containers in `starts_`
  std::vector<size_t> order_;
  std::string container_;
};

}  // namespace tenon
