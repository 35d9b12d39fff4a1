#include "connectors/session/unique_keys.h"

#include "cache/partition_reader.h"
#include "vector/cast.h"
#include "vector/hash.h"
#include "vector/sort_key.h"

namespace tenon::connectors {
namespace {

constexpr size_t kKeyOverhead = 80;

Batch without_nulls(const Batch& keys) {
  Selection rows;
  for (uint32_t row = 0; row < keys.size; ++row) {
    if (std::none_of(keys.columns.begin(), keys.columns.end(), [&](const Vector& key) { return key.is_null(row); }))
      rows.push_back(row);
  }
  return keys.take(rows);
}

std::vector<uint64_t> hashes_of(const Batch& keys) {
  std::vector<uint64_t> hashes(keys.size);
  hash_rows(keys.columns, keys.size, hashes.data());
  for (uint64_t& hash : hashes) hash &= cache::kHashBits;
  return hashes;
}

}  // namespace

void UniqueKeys::add(const Batch& rows, const UniqueKeys* held, const cache::CacheRoom& room) {
  if (!index_.unique || forgotten_) return;
  const Batch keys = without_nulls(rows.select(index_.columns));
  add_keys(keys, held);
  // Two keys can have one hash, so only the pass can tell.
  const bool may_repeat = held != nullptr && held->earlier_ && held->earlier_->has_any(hashes_of(keys));
  if (may_repeat || !room.may_keep(reservation_.size() + (held != nullptr ? held->reservation_.size() : 0), 0))
    forget();
}

void UniqueKeys::forget() {
  forgotten_ = true;
  keys_ = decltype(keys_)();
  reservation_.resize(0);
}

void UniqueKeys::add_keys(const Batch& keys, const UniqueKeys* held) {
  const Vector bytes = make_sort_keys(keys.columns, std::vector<Direction>(keys.columns.size()), keys.size);
  reservation_.resize(reservation_.size() + bytes.byte_size() + keys.size * kKeyOverhead);
  for (size_t row = 0; row < keys.size; ++row) {
    const std::string key(bytes.data<Text>()[row].view());
    if ((held == nullptr || !held->keys_.contains(key)) && keys_.insert(key).second) continue;
    std::string names;
    std::string values;
    for (size_t i = 0; i < keys.columns.size(); ++i) {
      names.append(i == 0 ? "" : ", ").append((*columns_)[index_.columns[i]].name);
      append_text(values.append(i == 0 ? "" : ", "), keys.columns[i], row);
    }
    throw Error(SqlState::kUniqueViolation, "duplicate key value violates unique constraint \"{}\"", index_.name)
        .detail("Key ({})=({}) already exists.", names, values);
  }
}

void UniqueKeys::check_forgotten(const Chunks& chunks, const cache::CacheRoom& room) {
  constexpr size_t kMostPartitions = 256;
  if (!forgotten_) return;
  std::vector<Type> types;
  for (const size_t column : index_.columns) types.push_back((*columns_)[column].type);
  const cache::RowLayout layout(types);
  cache::RowCache partitioned(layout, room, cache::Partitioning::to_fit(4 * room.for_data(), 1, kMostPartitions, 0));
  partitioned.spill_everything();
  cache::RowCache::Writer writer(partitioned);
  for (const cache::StoredBatch& chunk : chunks) {
    const Batch keys = without_nulls(chunk.load().select(index_.columns));
    writer.append(keys.columns, hashes_of(keys).data(), all_rows(keys.size));
  }
  writer.finish();
  earlier_.emplace();
  cache::BlockWriter blocks(room.spill);
  for (cache::Partition& partition : partitioned.take_partitions()) {
    const size_t passes =
        1 + (partition.data_bytes + partition.rows * kKeyOverhead) / std::max(room.tightest(), kMegabyte);
    for (size_t pass = 0; pass < passes; ++pass) {
      UniqueKeys part(index_, *columns_, *room.memory);
      std::vector<uint64_t> hashes;
      cache::PartitionReader reader(layout, partition, *room.memory);
      for (Batch keys; (keys = reader.next()).size > 0;) {
        Selection rows;
        for (uint32_t row = 0; row < keys.size; ++row) {
          // The bits after the partition's choose the pass, so that the hashes come in order.
          const uint64_t hash = reader.hashes()[row] & cache::kHashBits;
          if ((hash << partitioned.partitioning().bits >> 32) * passes >> 32 != pass) continue;
          rows.push_back(row);
          hashes.push_back(hash);
        }
        part.add_keys(keys.take(rows), nullptr);
      }
      std::ranges::sort(hashes);
      earlier_->append(hashes, blocks);
    }
  }
  forgotten_ = false;
}

void UniqueKeys::absorb(UniqueKeys added) {
  if (added.earlier_) {
    *this = std::move(added);
    return;
  }
  keys_.merge(added.keys_);
  reservation_.resize(reservation_.size() + added.reservation_.size());
}

}  // namespace tenon::connectors
