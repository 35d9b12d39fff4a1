// A value within the JSON of a table's metadata. Nothing is built, so a large text costs no more than itself.
#pragma once

#include <functional>

#include "types/json/reader.h"

namespace tenon::connectors::lake {

// It points into its text. Each function throws XX001 for a value of another kind than it reads.
class Json {
 public:
  Json() = default;
  [[nodiscard]] static Json parse(std::string_view text, JsonReader& reader);
  [[nodiscard]] static Json parse(std::string_view text);
  // For a text that is known to be valid.
  [[nodiscard]] static Json trusted(std::string_view text) { return {text, {}}; }

  // False for null, and for a member that is not there. Neither has members or elements.
  [[nodiscard]] explicit operator bool() const { return !text_.empty() && text_ != "null"; }
  [[nodiscard]] bool is_string() const { return text_.starts_with('"'); }
  [[nodiscard]] bool is_object() const { return text_.starts_with('{'); }
  [[nodiscard]] bool is_array() const { return text_.starts_with('['); }
  [[nodiscard]] std::string_view text() const { return text_; }

  // It may hold U+0000.
  [[nodiscard]] std::string bytes() const;
  [[nodiscard]] std::string string() const;
  // A string, or else a number or a boolean as it is written.
  [[nodiscard]] std::string scalar() const { return is_string() ? string() : std::string(text_); }
  [[nodiscard]] int64_t integer() const;
  [[nodiscard]] uint64_t count() const;

  [[nodiscard]] Json operator[](std::string_view key) const;
  [[nodiscard]] Json required(std::string_view key) const;
  [[nodiscard]] std::vector<Json> elements() const;
  void for_each_member(const std::function<void(std::string_view key, Json value)>& visit) const;

 private:
  Json(std::string_view text, std::string_view key_token) : text_(text), key_token_(key_token) {}
  void expect(bool holds, std::string_view kind) const;

  std::string_view text_;
  std::string_view key_token_;  // for messages
};

}  // namespace tenon::connectors::lake
