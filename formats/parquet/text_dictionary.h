#pragma once

#include "vector/vector.h"

namespace tenon::connectors::parquet {

// The distinct texts of a column chunk that is being written, numbered as they come.
class TextDictionary {
 public:
  // Appends the number of each text that is not NULL.
  void add(const Vector& texts, std::vector<uint32_t>& numbers);

  [[nodiscard]] size_t size() const { return hashes_.size(); }
  // Whether the texts so far have repeated enough, and are few enough for a reader to hold.
  [[nodiscard]] bool pays() const;
  // The content of its page: each text after its length.
  [[nodiscard]] const std::string& page() const { return page_; }
  [[nodiscard]] size_t held_bytes() const { return page_.size() + size() * 32; }
  // They point into the page.
  [[nodiscard]] Vector texts(const Type& type) const;

 private:
  [[nodiscard]] std::string_view text(uint32_t number) const;
  [[nodiscard]] uint32_t number_of(std::string_view wanted, uint64_t hash);

  std::string page_;
  std::vector<uint32_t> starts_{0};
  std::vector<uint64_t> hashes_;
  std::vector<uint32_t> slots_ = std::vector<uint32_t>(64);  // each a number plus 1, or 0
  size_t added_ = 0;
};

}  // namespace tenon::connectors::parquet
