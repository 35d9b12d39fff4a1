#include "connectors/session/session_table.h"

namespace tenon::connectors {
namespace {

// A single row is added by copying the last chunk, so that one is only grown while it is small.
constexpr size_t kGrowingChunkBytes = 128 * kKilobyte;

std::atomic<size_t> area_count = 0;
std::atomic<size_t> bytes_of_all_tables = 0;

// Tables last while queries come and go, so together they take only a part of the memory for caches.
size_t memory_left_for_tables(const MemoryAccount& own) {
  const size_t part = MemoryBudget::cache_limit() / 4;
  const size_t own_bytes = own.used();
  return part - std::min(part, std::max<size_t>(bytes_of_all_tables, own_bytes) - own_bytes);
}

}  // namespace

SessionTable::SessionTable(std::string name, std::vector<Column> columns, std::vector<Value> defaults)
    : name_(std::move(name)),
      facts_{std::move(columns)},
      defaults_(std::move(defaults)),
      room_{std::make_shared<MemoryAccount>(fmt::format("table \"{}\"", name_), &bytes_of_all_tables)} {}

void SessionTable::use_settings(const Settings& settings, const std::filesystem::path& working_directory) {
  room_.index_bytes = settings.index_cache_size.value_or(cache::CacheRoom::kUnlimited);
  room_.data_bytes = settings.data_cache_size.value_or(cache::CacheRoom::kUnlimited);
  room_.bytes_if_alone = memory_left_for_tables(*room_.memory);
  cache::SpillArea::Options options = cache::SpillArea::Options::from(settings, working_directory);
  const auto placing = [](const cache::SpillArea::Options& o) {
    return std::tie(o.directories, o.max_disk_bytes, o.max_file_rows, o.log.tracing);
  };
  if (room_.spill && placing(room_.spill->options()) == placing(options)) return;
  options.name = fmt::format("Table{}", ++area_count);
  options.memory = room_.memory;
  room_.spill = std::make_shared<cache::SpillArea>(std::move(options));
  writer_.emplace(room_.spill);
}

std::vector<SessionIndex> SessionTable::indexes() const {
  std::vector<SessionIndex> definitions;
  definitions.reserve(indexes_.size());
  for (const UniqueKeys& keys : indexes_) definitions.push_back(keys.index());
  return definitions;
}

std::shared_ptr<const Table> SessionTable::snapshot() {
  if (!snapshot_) snapshot_ = std::make_shared<MemoryTable>(facts_, chunks_);
  return snapshot_;
}

std::shared_ptr<const Table> SessionTable::snapshot_with_row_ids() const {
  return std::make_shared<MemoryTable>(facts_, chunks_, true);
}

UniqueKeys SessionTable::index_rows(SessionIndex index, const Chunks& chunks) const {
  UniqueKeys keys(std::move(index), facts_.columns, *room_.memory);
  for (size_t i = 0; i < chunks.size() && keys.index().unique; ++i) keys.add(chunks[i].load(), nullptr, room_);
  keys.check_forgotten(chunks, room_);
  return keys;
}

void SessionTable::retype(std::vector<Column> columns) {
  Chunks chunks;
  for (const cache::StoredBatch& chunk : chunks_) {
    Batch rows = chunk.load();
    for (size_t i = 0; i < columns.size(); ++i) rows.columns[i] = rows.columns[i].retyped(columns[i].type);
    append(chunks, rows);
  }
  std::vector<Value> defaults;
  for (const Value& value : defaults_)
    defaults.push_back(Value::from_item(columns[defaults.size()].type, value.item()));
  std::swap(facts_.columns, columns);
  try {
    adopt(std::move(chunks));
  } catch (...) {
    std::swap(facts_.columns, columns);
    throw;
  }
  defaults_ = std::move(defaults);
}

void SessionTable::add_index(SessionIndex index) {
  const SessionIndex& added = indexes_.emplace_back(index_rows(std::move(index), chunks_)).index();
  if (added.primary) {
    facts_.primary_key = added.columns;
    for (const size_t column : facts_.primary_key) facts_.columns[column].nullable = false;
  }
  snapshot_.reset();
}

void SessionTable::drop_index(std::string_view name) {
  std::erase_if(indexes_, [&](const UniqueKeys& keys) { return keys.index().name == name; });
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

cache::StoredBatch SessionTable::store(const Batch& rows) {
  if (room_.may_keep(0, room_.memory->used() + cache::StoredBatch::bytes_for(rows)))
    return {rows.compacted(), *room_.memory};
  return {rows, *writer_};
}

// A chunk that is growing stays in memory, or each of its copies would be left in the file.
void SessionTable::append(Chunks& chunks, const Batch& rows) {
  if (rows.size == 0) return;
  if (!chunks.empty() && chunks.back().size() + rows.size <= kBatchRows) {
    const Batch both = Batch::concatenate(std::array{chunks.back().load(), rows});
    if (both.byte_size() <= kGrowingChunkBytes) {
      chunks.back() = {both.compacted(), *room_.memory};
      return;
    }
  }
  if (!chunks.empty() && chunks.back().is_resident() && !room_.may_keep(0, room_.memory->used())) {
    chunks.back() = {chunks.back().load(), *writer_};
  }
  chunks.push_back(store(rows));
}

size_t SessionTable::insert(const RowSource& rows) {
  Chunks chunks = chunks_;
  std::vector<UniqueKeys> fresh;
  for (const UniqueKeys& held : indexes_) fresh.emplace_back(held.index(), facts_.columns, *room_.memory);
  size_t count = 0;
  while (const std::optional<Batch> batch = rows()) {
    check_not_null(*batch);
    for (size_t i = 0; i < fresh.size(); ++i) fresh[i].add(*batch, &indexes_[i], room_);
    append(chunks, *batch);
    count += batch->size;
  }
  for (UniqueKeys& keys : fresh) keys.check_forgotten(chunks, room_);
  for (size_t i = 0; i < fresh.size(); ++i) indexes_[i].absorb(std::move(fresh[i]));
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
    for (uint32_t row = 0; row < chunks_[chunk].size(); ++row) {
      if (!gone[chunk * kBatchRows + row]) kept.push_back(row);
    }
    if (kept.size() == chunks_[chunk].size()) {
      chunks.push_back(chunks_[chunk]);
    } else {
      append(chunks, kept.empty() ? Batch() : chunks_[chunk].load().take(kept));
    }
  }
  for (const cache::StoredBatch& chunk : added) {
    chunk.size() > kBatchRows / 2 ? chunks.push_back(chunk) : append(chunks, chunk.load());
  }
  adopt(std::move(chunks));
  return count;
}

void SessionTable::adopt(Chunks chunks) {
  std::vector<UniqueKeys> rebuilt;
  for (const UniqueKeys& held : indexes_) rebuilt.push_back(index_rows(held.index(), chunks));
  indexes_ = std::move(rebuilt);
  chunks_ = std::move(chunks);
  snapshot_.reset();
}

}  // namespace tenon::connectors
