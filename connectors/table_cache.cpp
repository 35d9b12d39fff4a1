#include "connectors/table_cache.h"

#include <algorithm>
#include "cache/file.h"
#include "cache/record.h"
#include "connectors/remembered_tables.h"
#include "core/memory.h"

namespace tenon::connectors {
namespace {

constexpr size_t kMaxEntries = 128;
// The tables' samples cannot spill.
constexpr size_t kMaxBytes = 4 * kMegabyte;
constexpr size_t kLimitPerSampleByte = 16;
constexpr size_t kMaxScratchBytes = 1024 * kMegabyte;

std::string identity_of(const TableDefinition& definition, const std::vector<FileStamp>& stamps) {
  std::vector<std::string> fields{definition.name};
  for (const Options* options : {&definition.server_options, &definition.table_options}) {
    for (const auto& [name, value] : *options) {
      // An identity may be stored, so it holds no secret.
      const bool may_be_signed = name == kPathOption && value.find('=', value.find('?')) != std::string::npos;
      if (name != "token")
        fields.push_back(name + "=" + (may_be_signed ? std::to_string(cache::checksum(value)) : value));
    }
  }
  for (const Column& column : definition.columns)
    fields.push_back(fmt::format("{} {} {}", column.name, column.type.name(), column.nullable));
  for (const FileStamp& stamp : stamps)
    fields.push_back(fmt::format("{} {} {}", stamp.inode, stamp.size, stamp.changed.count()));
  return cache::make_record(fields);
}

}  // namespace

std::shared_ptr<const Table> TableCache::get(const TableDefinition& definition, const std::vector<FileStamp>& stamps,
                                             const Open& open) {
  const auto is_same = [&](const Entry& entry) { return entry.definition == definition; };
  std::unique_lock lock(mutex_);
  if (const auto found = std::find_if(entries_.begin(), entries_.end(), is_same);
      found != entries_.end() && found->stamps == stamps) {
    entries_.splice(entries_.begin(), entries_, found);
    return found->table;
  }
  // The limit of memory may have been lowered.
  trim(0);
  lock.unlock();
  std::string identity = identity_of(definition, stamps);
  if (auto table =
          RememberedTables::find(identity, [&owner = owner_, definition] { return owner.open(definition, {}); }))
    return table;

  const bool too_fresh = std::any_of(stamps.begin(), stamps.end(), std::mem_fn(&FileStamp::is_too_fresh));
  std::shared_ptr<const Table> table = open();
  std::const_pointer_cast<Table>(table)->identity = std::move(identity);  // nobody else has it yet
  if (too_fresh) return table;

  lock.lock();
  entries_.remove_if(is_same);
  entries_.push_front({definition, stamps, table});
  trim(1);
  return table;
}

void TableCache::trim(size_t least_entries) {
  const size_t most_bytes = std::min(kMaxBytes, MemoryPool::process().limit() / kLimitPerSampleByte);
  size_t bytes = 0;
  size_t count = 0;
  uint64_t scratch_bytes = 0;
  entries_.remove_if([&](const Entry& entry) {
    for (auto table = entry.table; table; table = table->corrected()) bytes += table->sample_bytes();
    scratch_bytes += entry.table->scratch_bytes;
    return (++count > least_entries && bytes > most_bytes) ||
           (count > 1 && (count > kMaxEntries || scratch_bytes > kMaxScratchBytes));
  });
}

}  // namespace tenon::connectors
