#include "storage/unique_keys.h"

#include <unordered_map>

#include "core/interrupts.h"
#include "vector/sort_key.h"

namespace tenon::storage {
namespace {

// An index that is missing or damaged is made again from its part.
template <typename Use>
auto with_index(const Shape& shape, const Part& part, const Key& key, cache::Shelf& shelf, Use use) {
  try {
    if (const std::shared_ptr<const KeyIndex> known = part.find_index(shape.columns, key)) return use(*known);
  } catch (const KeyIndex::Damaged&) {
    // As if it were missing.
  }
  try {
    return use(*part.make_index(shape.columns, key, shelf));
  } catch (const KeyIndex::Damaged&) {
    throw Error(SqlState::kIoError, "the index of file \"{}\" cannot be read back", part.file()->name);
  }
}

class RepeatFinder {
 public:
  RepeatFinder(const Shape& shape, const TableRows& rows, const Key& key, RowId first_new)
      : shape_(shape), rows_(rows), key_(key), first_new_(first_new) {}

  [[nodiscard]] const std::optional<RepeatedKey>& found() const { return found_; }

  // Takes two rows whose hashes are equal.
  void suspect(RowId first, RowId second) {
    count_work();
    if (found_ || rows_.deleted.contains(first) || rows_.deleted.contains(second)) return;
    suspects_.insert(first);
    suspects_.insert(second);
    if (++suspect_count_ == kBatchRows) compare();
  }

  void compare() {
    if (std::exchange(suspect_count_, 0) == 0) return;
    const RowSet suspects = suspects_.finish();
    TableRows read = rows_;
    for (Segment& segment : read.segments) {
      segment.live_rows = suspects.count(segment.first_row, segment.end());
      if (segment.live_rows > 0) read.deleted = read.deleted.with(RowSet::range(segment.first_row, segment.end()));
    }
    read.deleted = read.deleted.without(suspects);
    std::vector<size_t> columns = key_.columns;
    columns.push_back(shape_.columns.size());
    const connectors::RowSource source =
        connectors::read_rows(std::make_shared<StoredTable>(shape_, std::move(read), true), columns);
    std::unordered_map<std::string, RowId> seen;
    while (const std::optional<Batch> batch = source()) {
      const std::vector<Vector> keys = key_.of(*batch).columns;
      const Vector bytes = make_sort_keys(keys, std::vector<Direction>(keys.size()), batch->size);
      for (size_t row = 0; row < batch->size; ++row) {
        const RowId id = batch->columns.back().data<RowId>()[row];
        const auto [earlier, is_first] = seen.emplace(bytes.stored(row), id);
        if (is_first) continue;
        found_ = {.is_among_new_rows = std::min(id, earlier->second) >= first_new_};
        for (const Vector& values : keys) found_->values.push_back(values.value(row));
        return;
      }
    }
  }

 private:
  const Shape& shape_;
  const TableRows& rows_;
  const Key& key_;
  RowId first_new_;
  RowSet::Builder suspects_;
  size_t suspect_count_ = 0;
  std::optional<RepeatedKey> found_;
};

bool may_share_keys(const Shape& shape, const Part& first, const Part& second, const Key& key) {
  return key.compute || std::ranges::all_of(key.columns, [&](size_t column) {
           const connectors::ColumnSummary own = first.summary(shape.columns, column);
           const connectors::ColumnSummary other = second.summary(shape.columns, column);
           return shape.columns[column].type.is_float() || !own.least || !own.greatest ||
                  (may_pass(other, {column, connectors::Comparison::kGreaterEqual, *own.least}) &&
                   may_pass(other, {column, connectors::Comparison::kLessEqual, *own.greatest}));
         });
}

}  // namespace

std::vector<KeyEntry> key_entries(const Shape& shape, const Part& part, const Key& key, cache::Shelf& shelf) {
  return with_index(shape, part, key, shelf, [](const KeyIndex& index) { return index.entries(); });
}

std::optional<RepeatedKey> find_repeated_key(const Shape& shape, const TableRows& rows, const Key& key, RowId first_new,
                                             cache::Shelf& shelf) {
  RepeatFinder finder(shape, rows, key, first_new);
  for (const Segment& added : rows.segments) {
    if (added.first_row < first_new || added.live_rows == 0 || finder.found()) continue;
    std::vector<KeyEntry> entries = key_entries(shape, *added.part, key, shelf);
    if (added.live_rows < added.part->rows())
      std::erase_if(entries, [&](KeyEntry entry) { return rows.deleted.contains(added.first_row + row_in(entry)); });
    for (size_t i = 1; i < entries.size(); ++i) {
      for (size_t j = i; j-- > 0 && hash_in(entries[j]) == hash_in(entries[i]) && !finder.found();)
        finder.suspect(added.first_row + row_in(entries[j]), added.first_row + row_in(entries[i]));
    }
    for (const Segment& other : rows.segments) {
      if (other.first_row >= added.first_row || other.live_rows == 0 || finder.found() ||
          !may_share_keys(shape, *added.part, *other.part, key))
        continue;
      with_index(shape, *other.part, key, shelf, [&](const KeyIndex& index) {
        index.match(entries, [&](KeyEntry probe, KeyEntry found) {
          finder.suspect(other.first_row + row_in(found), added.first_row + row_in(probe));
        });
      });
    }
  }
  finder.compare();
  return finder.found();
}

}  // namespace tenon::storage
