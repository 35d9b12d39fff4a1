// Where every key is an integer and they lie close together, a row's keys are the place of its group's number in an
// array. Nothing is then hashed or compared. It only remembers what a GroupTable has said.
#pragma once

#include "core/memory.h"
#include "vector/vector.h"

namespace tenon::exec {

class KeyGrid {
 public:
  static constexpr uint32_t kUnknown = UINT32_MAX;

  explicit KeyGrid(MemoryAccount& memory) : memory_(memory) {}

  // Sets each row's place. False if the keys do not fit a grid that is worth its memory for so many groups.
  [[nodiscard]] bool place(std::span<const Vector> keys, size_t group_count, uint32_t* places);
  // Sets each row's group, or kUnknown. True if all are known.
  [[nodiscard]] bool find(Rows places, uint32_t* groups) const;
  void remember(uint32_t place, uint32_t group) { cells_.data<uint32_t>()[place] = group + 1; }
  void clear() { cells_ = {}; }
  [[nodiscard]] size_t byte_size() const { return cells_.size(); }

 private:
  struct Axis {
    int64_t least = INT64_MAX;
    int64_t greatest = INT64_MIN;

    // With one more place for NULL.
    [[nodiscard]] double size() const {
      return std::max(static_cast<double>(greatest) - static_cast<double>(least), -1.0) + 2;
    }
  };

  [[nodiscard]] bool make_room(size_t group_count);

  MemoryAccount& memory_;
  std::vector<Axis> seen_;
  std::vector<Axis> axes_;
  Block cells_;  // each 0, or a group's number plus 1
  bool is_given_up_ = false;
};

}  // namespace tenon::exec
