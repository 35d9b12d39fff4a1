#include "connectors/lake/snapshot.h"

namespace tenon::connectors::lake {

const Value* Partition::constant_of(size_t field) const {
  for (const auto& [own, value] : constants) {
    if (own == field) return &value;
  }
  return nullptr;
}

bool Snapshot::has_room_for_ranges() const { return byte_size < MemoryBudget::limit() / 8; }

void Snapshot::add(DataFile file) {
  paths.check(file.path);
  file.ranges.shrink();
  byte_size += sizeof(file) + file.path.size() + file.ranges.byte_size();
  files.push_back(std::move(file));
}

ValueRange Snapshot::range_of(const DataFile& file, size_t field) const {
  const Value* constant = file.partition->constant_of(field);
  return constant != nullptr ? ValueRange::of(*constant) : file.ranges.find(field, fields[field].type);
}

}  // namespace tenon::connectors::lake
