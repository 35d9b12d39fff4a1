// An ordered map whose copies share their entries, so that a change to a large catalog copies little of it.
//
// The entries lie in sorted chunks that never change. An edit makes one chunk anew.
#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "core/error.h"

namespace tenon::catalog {

template <typename Key, typename Mapped>
class SharedMap {
 public:
  using Entry = std::pair<Key, Mapped>;

  class Iterator {
   public:
    Iterator(const SharedMap* map, size_t chunk, size_t place) : map_(map), chunk_(chunk), place_(place) {}

    const Entry& operator*() const { return (*map_->chunks_[chunk_])[place_]; }
    const Entry* operator->() const { return &**this; }
    Iterator& operator++() {
      if (++place_ == map_->chunks_[chunk_]->size()) *this = {map_, chunk_ + 1, 0};
      return *this;
    }
    bool operator==(const Iterator&) const = default;

   private:
    friend SharedMap;
    const SharedMap* map_;
    size_t chunk_;
    size_t place_;
  };

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] Iterator begin() const { return {this, 0, 0}; }
  [[nodiscard]] Iterator end() const { return {this, chunks_.size(), 0}; }

  [[nodiscard]] Iterator lower_bound(const Key& key) const {
    const auto chunk =
        std::ranges::partition_point(chunks_, [&](const auto& each) { return each->back().first < key; });
    if (chunk == chunks_.end()) return end();
    const auto entry = std::ranges::lower_bound(**chunk, key, {}, &Entry::first);
    return Iterator(this, chunk - chunks_.begin(), entry - (*chunk)->begin());
  }
  [[nodiscard]] Iterator find(const Key& key) const {
    const Iterator found = lower_bound(key);
    return found != end() && found->first == key ? found : end();
  }
  [[nodiscard]] bool contains(const Key& key) const { return find(key) != end(); }
  [[nodiscard]] const Mapped& at(const Key& key) const {
    TENON_CHECK(contains(key));
    return find(key)->second;
  }

  // Adds the entry, or takes the place of the one with that key.
  void set(const Key& key, Mapped value) {
    Iterator place = lower_bound(key);
    if (place == end() && !chunks_.empty()) place = {this, chunks_.size() - 1, chunks_.back()->size()};
    Chunk chunk = chunks_.empty() ? Chunk() : *chunks_[place.chunk_];
    if (place.place_ < chunk.size() && chunk[place.place_].first == key) {
      chunk[place.place_].second = std::move(value);
    } else {
      chunk.emplace(chunk.begin() + place.place_, key, std::move(value));
      ++size_;
    }
    store(place.chunk_, std::move(chunk));
  }

  void erase(const Key& key) {
    const Iterator place = find(key);
    if (place == end()) return;
    Chunk chunk = *chunks_[place.chunk_];
    chunk.erase(chunk.begin() + place.place_);
    --size_;
    store(place.chunk_, std::move(chunk));
  }

  // Calls `visit` with each value that `other` lacks or has in another form.
  template <typename Visit>
  void for_each_differing(const SharedMap& other, Visit visit) const {
    const auto [first, others_first] = std::ranges::mismatch(chunks_, other.chunks_);
    const auto last = std::mismatch(chunks_.rbegin(), std::reverse_iterator(first), other.chunks_.rbegin(),
                                    std::reverse_iterator(others_first));
    for (const std::shared_ptr<const Chunk>& chunk : std::span(first, last.first.base())) {
      const Iterator twin = other.find(chunk->front().first);
      if (twin != other.end() && other.chunks_[twin.chunk_] == chunk) continue;
      for (const auto& [key, value] : *chunk) {
        if (const Iterator found = other.find(key); found == other.end() || found->second != value) visit(value);
      }
    }
  }

 private:
  using Chunk = std::vector<Entry>;
  static constexpr size_t kHalfChunk = 32;

  void store(size_t position, Chunk chunk) {
    if (position < chunks_.size()) chunks_.erase(chunks_.begin() + position);
    if (chunk.size() > 2 * kHalfChunk) {
      chunks_.insert(chunks_.begin() + position,
                     std::make_shared<const Chunk>(chunk.begin() + kHalfChunk, chunk.end()));
      chunk.resize(kHalfChunk);
    }
    if (!chunk.empty()) chunks_.insert(chunks_.begin() + position, std::make_shared<const Chunk>(std::move(chunk)));
  }

  std::vector<std::shared_ptr<const Chunk>> chunks_;  // none is empty
  size_t size_ = 0;
};

}  // namespace tenon::catalog
