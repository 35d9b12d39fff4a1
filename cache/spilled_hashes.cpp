#include "cache/spilled_hashes.h"

#include <algorithm>

namespace tenon::cache {

void SpilledHashes::append(std::span<const uint64_t> hashes, BlockWriter& writer) {
  for (size_t first = 0; first < hashes.size(); first += kBlockHashes) {
    const auto block = hashes.subspan(first, std::min(kBlockHashes, hashes.size() - first));
    blocks_.push_back(writer.write({}, {reinterpret_cast<const char*>(block.data()), block.size_bytes()}, 0));
    lasts_.push_back(block.back());
  }
}

bool SpilledHashes::has_any(std::vector<uint64_t> hashes) const {
  std::ranges::sort(hashes);
  std::vector<uint64_t> loaded;
  for (const uint64_t hash : hashes) {
    if (loaded.empty() || hash > loaded.back()) {
      const auto last = std::ranges::lower_bound(lasts_, hash);
      if (last == lasts_.end()) return false;
      const SpilledBlock& block = blocks_[last - lasts_.begin()];
      loaded.resize(block.data_size() / sizeof(uint64_t));
      block.read(nullptr, reinterpret_cast<char*>(loaded.data()));
    }
    if (std::ranges::binary_search(loaded, hash)) return true;
  }
  return false;
}

}  // namespace tenon::cache
