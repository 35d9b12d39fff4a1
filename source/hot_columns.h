// The columns of an unchanging file that are read again and again, kept decoded.
//
// All files share one part of the process's memory, which is spare: it is given up before any cache has to spill.
#pragma once

#include <functional>
#include <map>

#include "source/table.h"

namespace tenon::connectors {

// Thread-safe.
class HotColumns {
 public:
  // A run of one column's rows. Each block but the last has kBatchRows.
  class Run {
   public:
    // It keeps a copy, which belongs to no statement.
    void append(const Vector& block);
    [[nodiscard]] size_t block_count() const { return blocks_.size(); }
    [[nodiscard]] size_t block_size(size_t block) const { return blocks_[block].size(); }
    // `count` rows from `first`, which lie in one block, or only `rows` among them.
    [[nodiscard]] Vector read(size_t first, size_t count, std::optional<Rows> rows) const;

   private:
    friend HotColumns;
    std::vector<Vector> blocks_;
    Vector::Children given_entries_;  // of the last dictionary, and their copy
    Vector::Children entries_;
    size_t bytes_ = 0;
  };
  // A part of the file, such as a row group, and a column.
  using Key = std::pair<size_t, size_t>;

  // A stored table's columns are always kept. Those of other files are from this call on.
  static void keep_for_all_files();
  [[nodiscard]] static bool is_for_all_files();

  HotColumns() = default;
  ~HotColumns();
  HotColumns(const HotColumns&) = delete;
  HotColumns& operator=(const HotColumns&) = delete;

  [[nodiscard]] bool has_been_used(Key key) const;
  // Counts a use. Null if the run is not kept.
  [[nodiscard]] std::shared_ptr<const Run> use(Key key);
  // Whether a run of about so many bytes is worth keeping: it has been used before, and more lately than those that
  // would have to go. So a scan of more than fits does not push out what it will need next.
  [[nodiscard]] bool wants(Key key, size_t bytes);
  std::shared_ptr<const Run> keep(Key key, Run run);
  // For a run that cannot be read whole.
  void refuse(Key key);

 private:
  class Keeper;
  struct Entry {
    std::shared_ptr<const Run> run;
    uint64_t last_use = 0;
    uint64_t use_before = 0;
    bool is_refused = false;
  };

  std::map<Key, Entry> entries_;  // under the Keeper's lock
};

// Of runs that each hold a whole column, and are as long.
[[nodiscard]] std::unique_ptr<Scan> scan_runs(std::vector<std::shared_ptr<const HotColumns::Run>> runs,
                                              size_t max_readers);

}  // namespace tenon::connectors
