#include "connectors/session/session_table.h"

#include "core/cast.h"
#include "core/sort_key.h"

namespace tenon::connectors {
namespace {

constexpr size_t kKeyOverhead = 64;
// A single row is added by copying the last chunk, so that one is only grown while it is small.
constexpr size_t kGrowingChunkBytes = 128 * kKilobyte;

}  // namespace

SessionTable::SessionTable(std::string name, std::vector<Column> columns, std::vector<Value> defaults)
    : name_(std::move(name)),
      facts_{std::move(columns)},
      defaults_(std::move(defaults)),
      memory_(std::make_shared<MemoryAccount>(fmt::format("table \"{}\"", name_))),
      key_memory_(*memory_) {}

std::vector<SessionIndex> SessionTable::indexes() const {
  std::vector<SessionIndex> definitions;
  definitions.reserve(indexes_.size());
  for (const HeldIndex& index : indexes_) definitions.push_back(index.definition);
  return definitions;
}

std::shared_ptr<const Table> SessionTable::snapshot() {
  if (!snapshot_) snapshot_ = std::make_shared<MemoryTable>(facts_, chunks_);
  return snapshot_;
}

std::shared_ptr<const Table> SessionTable::snapshot_with_row_ids() const {
  return std::make_shared<MemoryTable>(facts_, chunks_, true);
}

void SessionTable::add_index(SessionIndex index) {
  std::vector<HeldIndex> fresh{{std::move(index)}};
  for (const auto& chunk : chunks_) add_keys(chunk->rows, fresh[0], {});
  account_for_keys(fresh);
  if (fresh[0].definition.primary) {
    facts_.primary_key = fresh[0].definition.columns;
    for (const size_t column : facts_.primary_key) facts_.columns[column].nullable = false;
  }
  indexes_.push_back(std::move(fresh[0]));
  snapshot_.reset();
}

void SessionTable::drop_index(std::string_view name) {
  std::erase_if(indexes_, [&](const HeldIndex& index) { return index.definition.name == name; });
  account_for_keys({});
}

std::vector<SessionTable::HeldIndex> SessionTable::empty_indexes() const {
  std::vector<HeldIndex> empty;
  empty.reserve(indexes_.size());
  for (const HeldIndex& index : indexes_) empty.push_back({index.definition});
  return empty;
}

void SessionTable::account_for_keys(const std::vector<HeldIndex>& more) {
  size_t bytes = 0;
  for (const HeldIndex& index : indexes_) bytes += index.key_bytes;
  for (const HeldIndex& index : more) bytes += index.key_bytes;
  key_memory_.resize(bytes);
}

void SessionTable::check_not_null(const Batch& rows) const {
  for (size_t i = 0; i < rows.columns.size(); ++i) {
    const uint8_t* nulls = facts_.columns[i].nullable ? nullptr : rows.columns[i].nulls();
    if (nulls != nullptr && std::find(nulls, nulls + rows.size, 1) != nulls + rows.size) {
      throw Error(SqlState::kNotNullViolation,
                  "null value in column \"{}\" of relation \"{}\" violates not-null constraint", facts_.columns[i].name,
                  name_);
    }
  }
}

void SessionTable::add_keys(const Batch& rows, HeldIndex& fresh, const Keys& held) const {
  const SessionIndex& index = fresh.definition;
  if (!index.unique) return;
  const Batch columns = rows.select(index.columns);
  const Vector keys = make_sort_keys(columns.columns, std::vector<Direction>(index.columns.size()), rows.size);
  for (size_t row = 0; row < rows.size; ++row) {
    if (std::any_of(columns.columns.begin(), columns.columns.end(), [&](const Vector& v) { return v.is_null(row); }))
      continue;
    const std::string key(keys.data<Text>()[row].view());
    fresh.key_bytes += key.size() + kKeyOverhead;
    if (!held.contains(key) && fresh.keys.insert(key).second) continue;
    std::string names;
    std::string values;
    for (size_t i = 0; i < index.columns.size(); ++i) {
      names.append(i == 0 ? "" : ", ").append(facts_.columns[index.columns[i]].name);
      append_text(values.append(i == 0 ? "" : ", "), columns.columns[i], row);
    }
    throw Error(SqlState::kUniqueViolation, "duplicate key value violates unique constraint \"{}\"", index.name)
        .detail("Key ({})=({}) already exists.", names, values);
  }
}

void SessionTable::append(Chunks& chunks, const Batch& rows) const {
  const Chunk* last = chunks.empty() ? nullptr : chunks.back().get();
  if (last != nullptr && last->rows.size + rows.size <= kBatchRows && last->reservation.size() < kGrowingChunkBytes) {
    chunks.back() = std::make_shared<Chunk>(Batch::concatenate(std::array{last->rows, rows}), *memory_);
  } else if (rows.size > 0) {
    chunks.push_back(std::make_shared<Chunk>(rows, *memory_));
  }
}

size_t SessionTable::insert(const RowSource& rows) {
  Chunks chunks = chunks_;
  std::vector<HeldIndex> fresh = empty_indexes();
  size_t count = 0;
  try {
    while (const std::optional<Batch> batch = rows()) {
      check_not_null(*batch);
      for (size_t i = 0; i < fresh.size(); ++i) add_keys(*batch, fresh[i], indexes_[i].keys);
      account_for_keys(fresh);
      append(chunks, *batch);
      count += batch->size;
    }
  } catch (...) {
    account_for_keys({});
    throw;
  }
  for (size_t i = 0; i < fresh.size(); ++i) {
    indexes_[i].keys.merge(fresh[i].keys);
    indexes_[i].key_bytes += fresh[i].key_bytes;
  }
  chunks_ = std::move(chunks);
  snapshot_.reset();
  return count;
}

// As in PostgreSQL, an updated row moves to the end, and a row that is named twice is changed once.
size_t SessionTable::replace(const RowSource& rows, bool with_new_values) {
  std::vector<bool> gone(chunks_.size() * kBatchRows);
  Chunks added;
  size_t count = 0;
  while (std::optional<Batch> batch = rows()) {
    Selection first_seen;
    for (uint32_t row = 0; row < batch->size; ++row) {
      const int64_t id = batch->columns.back().data<int64_t>()[row];
      if (!gone[id]) first_seen.push_back(row);
      gone[id] = true;
    }
    count += first_seen.size();
    if (!with_new_values) continue;
    batch->columns.pop_back();
    const Batch values = batch->take(first_seen);
    check_not_null(values);
    append(added, values);
  }
  if (count == 0) return 0;
  Chunks chunks;
  for (size_t chunk = 0; chunk < chunks_.size(); ++chunk) {
    Selection kept;
    for (uint32_t row = 0; row < chunks_[chunk]->rows.size; ++row) {
      if (!gone[chunk * kBatchRows + row]) kept.push_back(row);
    }
    if (kept.size() == chunks_[chunk]->rows.size) {
      chunks.push_back(chunks_[chunk]);
    } else {
      append(chunks, chunks_[chunk]->rows.take(kept));
    }
  }
  for (const auto& chunk : added) append(chunks, chunk->rows);
  adopt(std::move(chunks));
  return count;
}

void SessionTable::adopt(Chunks chunks) {
  std::vector<HeldIndex> rebuilt = empty_indexes();
  for (HeldIndex& index : rebuilt) {
    for (const auto& chunk : chunks) add_keys(chunk->rows, index, {});
  }
  account_for_keys(rebuilt);
  indexes_ = std::move(rebuilt);
  account_for_keys({});
  chunks_ = std::move(chunks);
  snapshot_.reset();
}

}  // namespace tenon::connectors
