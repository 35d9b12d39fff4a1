// How a Lookup's cache comes to be: read from its files, or built once for all the joins that share it.
#pragma once

#include "exec/lookup/lookup_table.h"
#include "exec/pipeline/breaker.h"
#include "exec/pipeline/channel.h"
#include "exec/pipeline/wait_list.h"
#include "plan/node.h"

namespace tenon::exec {

// Thread-safe.
class LookupCache : public std::enable_shared_from_this<LookupCache> {
 public:
  struct Options {
    std::vector<Type> types;  // the keys come first
    size_t key_count = 0;
    plan::LookupProperties properties;
    cache::PersistentCache::Properties definition;  // of a persistent one, which is rebuilt if any of it differs
    cache::CacheRoom room;
    std::shared_ptr<cache::SpillArea> persistent_files;
    Meter* meter = nullptr;
  };

  explicit LookupCache(Options options) : options_(std::move(options)) {}

  // The parts that build it, in their order. The reference table's rows go through the first and into the second;
  // the third reads what that gives, and makes no rows itself.
  [[nodiscard]] std::unique_ptr<Operator> make_hasher() const;
  [[nodiscard]] Breaker make_sorter() const;
  [[nodiscard]] std::unique_ptr<Source> make_writer(ChannelReader sorted);
  void set_start(std::function<void()> start) { start_build_ = std::move(start); }

  [[nodiscard]] bool is_built() {
    const std::scoped_lock lock(mutex_);
    return table_ != nullptr;
  }
  // Null means: return kBlocked.
  [[nodiscard]] std::shared_ptr<LookupTable> get(Task& task);
  // True if `table` came from a persistent cache. Another is then built, and get() gives that.
  bool replace_damaged(const LookupTable& table, const Error& damage);

 private:
  class Writer;

  [[nodiscard]] std::shared_ptr<LookupTable> new_table() const;
  [[nodiscard]] cache::PersistentCache stored() const {
    return {options_.properties.directory, options_.properties.persistent};
  }
  void load();
  void log(Tracing level, std::string_view event) const;
  void end_build(std::shared_ptr<LookupTable> table);

  Options options_;
  std::function<void()> start_build_;
  std::mutex mutex_;
  bool asked_ = false;
  std::shared_ptr<LookupTable> table_;
  std::shared_ptr<LookupTable> loaded_;  // kept even if it is damaged: a probe may be within one of its pages
  WaitList waiting_;
};

}  // namespace tenon::exec
