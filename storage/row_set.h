#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>

namespace tenon::storage {

// Names a row of one table for as long as it lies in the same segment.
using RowId = uint64_t;

// A set of row ids, as pages of bits. It never changes, and copies share their pages.
class RowSet {
 public:
  static constexpr RowId kPageRows = 1 << 16;
  using Page = std::array<uint64_t, kPageRows / 64>;
  using Pages = std::map<uint64_t, std::shared_ptr<const Page>>;  // by number; none is empty

  class Builder {
   public:
    // False if it is there already.
    bool insert(RowId row);
    [[nodiscard]] RowSet finish();

   private:
    std::map<uint64_t, std::shared_ptr<Page>> pages_;
    uint64_t last_number_ = 0;
    Page* last_ = nullptr;
  };

  RowSet() = default;
  explicit RowSet(Pages pages) : pages_(std::move(pages)) {}
  [[nodiscard]] static RowSet range(RowId begin, RowId end);

  [[nodiscard]] const Pages& pages() const { return pages_; }
  [[nodiscard]] bool empty() const { return pages_.empty(); }
  [[nodiscard]] bool contains(RowId row) const;
  [[nodiscard]] uint64_t count(RowId begin = 0, RowId end = UINT64_MAX) const;
  // In ascending order.
  void for_each(RowId begin, RowId end, const std::function<void(RowId)>& visit) const;

  [[nodiscard]] RowSet with(const RowSet& other) const;
  [[nodiscard]] RowSet without(const RowSet& other) const;

 private:
  template <typename Visit>
  void for_each_word(RowId begin, RowId end, Visit visit) const;

  Pages pages_;
};

}  // namespace tenon::storage
