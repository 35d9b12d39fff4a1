#include "formats/xlsx/shared_texts.h"

#include <cstring>

#include "core/memory.h"

namespace tenon::connectors::xlsx {

void SharedTexts::add(std::string_view text) {
  if (!scratch_) scratch_ = std::make_shared<ScratchFile>(workbook_, caller_);
  if (count_++ % kGroupSize == 0) group_starts_.push_back(bytes_);
  const auto size = static_cast<uint32_t>(text.size());
  scratch_->append({reinterpret_cast<const char*>(&size), sizeof(size)});
  scratch_->append(text);
  bytes_ += sizeof(size) + size;
}

void SharedTexts::finish() {
  if (!scratch_) return;
  file_.emplace(scratch_->finish());
  const size_t groups = group_starts_.size();
  held_.resize(std::clamp<size_t>(MemoryBudget::limit() / 8 / (bytes_ / groups + sizeof(Group)), 1, groups));
  group_starts_.push_back(bytes_);
}

std::optional<std::string_view> SharedTexts::find(size_t number) {
  if (number >= count_) return std::nullopt;
  const size_t wanted = number / kGroupSize;
  Group& group = held_[wanted % held_.size()];
  if (group.number != wanted)
    group = {wanted, file_->read_text(group_starts_[wanted], group_starts_[wanted + 1] - group_starts_[wanted])};
  std::string_view rest = group.bytes;
  for (size_t before = number % kGroupSize;; --before) {
    uint32_t size = 0;
    std::memcpy(&size, rest.data(), sizeof(size));
    if (before == 0) return rest.substr(sizeof(size), size);
    rest.remove_prefix(sizeof(size) + size);
  }
}

}  // namespace tenon::connectors::xlsx
