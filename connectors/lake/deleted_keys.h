#pragma once

#include "vector/vector.h"

namespace tenon::connectors::lake {

// The values that equality deletes name, each with the latest sequence number that deletes it. NULL equals NULL.
class DeletedKeys {
 public:
  // Add the latest first.
  void add(std::span<const Vector> columns, int64_t sequence);
  // Call it after adding, before the functions below.
  void finish();

  [[nodiscard]] size_t byte_size() const { return key_bytes_ + slots_.size() * sizeof(uint32_t); }
  // Clears the flag of each row whose key was deleted after `sequence`.
  void clear_flags(std::span<const Vector> columns, int64_t sequence, std::span<uint8_t> flags) const;

 private:
  struct Part {
    Vector keys;
    int64_t sequence;
  };

  // The slot that has the key, or else the empty one where it belongs.
  [[nodiscard]] size_t slot_of(const Text& key, uint64_t hash) const;

  std::vector<Part> parts_;
  std::vector<uint32_t> slots_;  // a key's part times kBatchRows, plus its row
  size_t key_bytes_ = 0;
};

}  // namespace tenon::connectors::lake
