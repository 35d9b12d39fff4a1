// The members of an array or an object, in JSON text that is known to be valid. Nothing is parsed or copied.
#pragma once

#include <bit>

#include "core/interrupts.h"
#include "types/operations.h"

namespace tenon {

[[nodiscard]] inline bool is_json_blank(char c) { return c == ' ' || c == '\n' || c == '\t' || c == '\r'; }

class JsonMembers {
 public:
  // The text starts with its bracket.
  explicit JsonMembers(std::string_view container)
      : at_(container.data() + 1), end_(container.data() + container.size()), has_keys_(container[0] == '{') {
    count_work(container.size());
  }

  // The one that `rest` starts with.
  [[nodiscard]] static std::string_view value_at(std::string_view rest) {
    JsonMembers members(rest);
    members.at_ = rest.data();
    return members.take_value();
  }

  // False after the last.
  [[gnu::always_inline]] bool next() {
    pass_separators();
    if (at_ == end_ || *at_ == '}' || *at_ == ']') return false;
    if (has_keys_) {
      key_token = take_value();
      pass_separators();
    }
    value = take_value();
    return true;
  }

  // Both are as they are written. An array's element has no key.
  std::string_view key_token;
  std::string_view value;

 private:
  [[gnu::always_inline]] void pass_separators() {
    for (; at_ < end_ && (*at_ == ',' || *at_ == ':' || is_json_blank(*at_)); ++at_) count_turn(end_ - at_);
  }

  [[gnu::always_inline]] std::string_view take_value() {
    const char* start = at_;
    if (at_ < end_ && *at_ == '"') {
      pass_string();
    } else if (at_ < end_ && (*at_ == '{' || *at_ == '[')) {
      pass_container();
    } else {
      while (at_ < end_ && *at_ != ',' && *at_ != '}' && *at_ != ']' && !is_json_blank(*at_)) ++at_;
    }
    return {start, at_};
  }

  [[gnu::always_inline]] void pass_container() {
    size_t depth = 0;
    size_t turn = 0;
    do {
      count_turn(++turn);
      if (*at_ == '"') {
        pass_string();
      } else {
        depth += *at_ == '{' || *at_ == '[' ? 1 : 0;
        depth -= *at_ == '}' || *at_ == ']' ? 1 : 0;
        ++at_;
      }
    } while (depth > 0 && at_ < end_);
  }

  [[gnu::always_inline]] void pass_string() {
    for (++at_; at_ < end_; at_ = std::min(at_ + 1, end_)) {
      pass_plain_characters();
      if (at_ == end_ || *at_++ == '"') return;
    }
  }

  // Up to a quote or a backslash, eight bytes at a time.
  [[gnu::always_inline]] void pass_plain_characters() {
    constexpr uint64_t kOnes = 0x0101'0101'0101'0101;
    const auto first_zero = [](uint64_t word) { return (word - kOnes) & ~word & kOnes << 7; };
    for (; end_ - at_ >= 8; at_ += 8) {
      const auto word = load_stored<uint64_t>({at_, 8});
      if (const uint64_t found = first_zero(word ^ kOnes * '"') | first_zero(word ^ kOnes * '\\')) {
        at_ += std::countr_zero(found) / 8;
        return;
      }
    }
    while (at_ < end_ && *at_ != '"' && *at_ != '\\') ++at_;
  }

  const char* at_;
  const char* end_;
  bool has_keys_;
};

}  // namespace tenon
