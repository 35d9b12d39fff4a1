#pragma once

#include <array>
#include <cstring>
#include <memory>
#include <string>

#include "types/operations.h"

namespace tenon {

// One typed value, whose copies share its bytes: a constant, a parameter. Never used row by row on a hot path.
class Value {
 public:
  Value() = default;
  static Value null(Type type) { return {type, true}; }
  // T is the type's storage (see TypeId).
  template <typename T>
  static Value of(Type type, const T& stored) {
    Value value(type, false);
    if constexpr (std::is_same_v<T, Text>) {
      if (stored.size() > 0) value.text_ = std::make_shared<const std::string>(stored.view());
    } else {
      std::memcpy(value.bits_.data(), &stored, sizeof(T));
    }
    return value;
  }
  static Value from_item(const Type& type, Item item) {
    if (!item) return null(type);
    return visit_storage(type, [&]<typename T>() { return of(type, load_stored<T>(*item)); });
  }
  static Value text(std::string_view text, Type type = TypeId::kText) { return of(type, Text(text)); }
  static Value boolean(bool flag) { return of<uint8_t>(TypeId::kBoolean, flag); }
  static Value integer(int32_t number) { return of(TypeId::kInteger, number); }
  static Value bigint(int64_t number) { return of(TypeId::kBigint, number); }
  static Value double_precision(double number) { return of(TypeId::kDouble, number); }
  static Value numeric(Type type, Int128 scaled) {
    return type.storage() == Storage::kInt64 ? of(type, static_cast<int64_t>(scaled)) : of(type, scaled);
  }

  [[nodiscard]] const Type& type() const { return type_; }
  [[nodiscard]] bool is_null() const { return null_; }
  [[nodiscard]] const std::string& string() const { return text_ ? *text_ : kNoText; }
  // It points into this Value.
  [[nodiscard]] Stored stored() const {
    return type_.storage() == Storage::kText ? Stored(string()) : Stored(bits_.data(), type_.width());
  }
  [[nodiscard]] Item item() const { return null_ ? Item() : stored(); }
  // What keeps string() alive.
  [[nodiscard]] std::shared_ptr<const void> text_owner() const { return text_; }
  // A Text result points into this Value.
  template <typename T>
  [[nodiscard]] T get() const {
    if constexpr (std::is_same_v<T, Text>) {
      return Text(string());
    } else {
      T stored;
      std::memcpy(&stored, bits_.data(), sizeof(T));
      return stored;
    }
  }

  // The same type and the same bytes: identity, not SQL's equality.
  bool operator==(const Value& other) const {
    return type_ == other.type_ && null_ == other.null_ && bits_ == other.bits_ &&
           (text_ == other.text_ || string() == other.string());
  }

 private:
  Value(Type type, bool null) : type_(type), null_(null) {}

  [[clang::no_destroy]] static inline const std::string kNoText;

  Type type_;
  bool null_ = true;
  std::array<char, 16> bits_{};
  std::shared_ptr<const std::string> text_;  // null if empty
};

}  // namespace tenon
