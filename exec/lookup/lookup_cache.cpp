#include "exec/lookup/lookup_cache.h"

#include <numeric>
#include <thread>

#include "exec/pipeline/serial_source.h"
#include "exec/sorter/sorter.h"
#include "io/file_stamp.h"

namespace tenon::exec {
namespace {

constexpr size_t kOrderColumns = 3;

// Adds each row's hash and its place in the source, which orders the rows of one key.
class Hasher final : public Stage {
 public:
  explicit Hasher(size_t& key_count) : key_count_(key_count) {}

  Step push(Task& task, const Batch& input, Batch& output) override {
    output = input;
    output.columns.push_back(lookup_hashes(std::span(input.columns).first(key_count_), input.size));
    const auto morsel = static_cast<int64_t>(std::min<uint64_t>(task.morsel, INT64_MAX));
    output.columns.push_back(Vector::constant(Value::bigint(morsel), input.size));
    if (std::exchange(morsel_, task.morsel) != task.morsel) next_row_ = 0;
    auto* rows = output.columns.emplace_back(TypeId::kBigint, input.size).mutable_data<int64_t>();
    std::iota(rows, rows + input.size, next_row_);
    next_row_ += static_cast<int64_t>(input.size);
    return Step::kNeedInput;
  }

 private:
  size_t key_count_;
  uint64_t morsel_ = 0;
  int64_t next_row_ = 0;
};

}  // namespace

class LookupCache::Writer final : public SerialSource {
 public:
  Writer(std::shared_ptr<LookupCache> cache, ChannelReader sorted)
      : cache_(std::move(cache)), sorted_(std::move(sorted)) {}

  size_t start(size_t /*max_workers*/) override {
    table_ = cache_->new_table();
    if (!cache_->options_.persistent_files) return 1;
    table_->store_in(cache_->options_.persistent_files);
    // A source that is written again within this time may keep its stamp, so it is read only after it.
    std::this_thread::sleep_for(FileStamp::kLongestTick);
    return 1;
  }

 private:
  Pull next(Task& task, Batch& /*output*/) override {
    Batch batch;
    const Pull pull = sorted_.pull(task, batch);
    if (pull == Pull::kRows) {
      table_->append(std::span(batch.columns).first(batch.columns.size() - 1),
                     {batch.columns.back().data<uint64_t>(), batch.size});
    } else if (pull == Pull::kDone && table_) {
      cache_->end_build(std::move(table_));
    }
    return pull;
  }

  std::shared_ptr<LookupCache> cache_;
  ChannelReader sorted_;
  std::shared_ptr<LookupTable> table_;
};

std::unique_ptr<Operator> LookupCache::make_hasher() const {
  return make_operator<Hasher>(std::make_shared<size_t>(options_.key_count));
}

Breaker LookupCache::make_sorter() const {
  SorterSpec spec{.directions = std::vector<Direction>(kOrderColumns)};
  for (const Type& type : options_.types) spec.output.push_back(expression::make_column(spec.output.size(), type));
  for (size_t i = 0; i < kOrderColumns; ++i)
    spec.keys.push_back(expression::make_column(spec.output.size() + i, TypeId::kBigint));
  spec.output.push_back(spec.keys[0]);
  return exec::make_sorter(std::move(spec), options_.room);
}

std::unique_ptr<Source> LookupCache::make_writer(ChannelReader sorted) {
  return std::make_unique<Writer>(shared_from_this(), std::move(sorted));
}

std::shared_ptr<LookupTable> LookupCache::new_table() const {
  return std::make_shared<LookupTable>(options_.types, options_.room, options_.properties.store_on_disk);
}

void LookupCache::log(Tracing level, std::string_view event) const {
  options_.room.spill->options().log.write(
      level, fmt::format("persistent Lookup \"{}\" in \"{}\" {}", options_.properties.persistent,
                         options_.properties.directory.string(), event));
}

void LookupCache::load() {
  try {
    cache::PersistentCache cache = stored();
    if (!cache.open()) return log(Tracing::kVerbose, "is built for the first time");
    if (options_.properties.refresh) return log(Tracing::kVerbose, "is rebuilt, as asked");
    for (const auto& [name, value] : options_.definition) {
      if (cache.property(name) != value)
        return log(Tracing::kNormal, "is rebuilt, as its definition or source has changed");
    }
    const std::shared_ptr<LookupTable> table = new_table();
    table->load(cache);
    table_ = loaded_ = table;
    options_.meter->reused = true;
    log(Tracing::kVerbose, "is reused");
  } catch (const Error& error) {
    if (error.state() != SqlState::kDataCorrupted) throw;
    log(Tracing::kTerse, fmt::format("is rebuilt: {}", error.message()));
  }
}

std::shared_ptr<LookupTable> LookupCache::get(Task& task) {
  const std::scoped_lock lock(mutex_);
  if (!std::exchange(asked_, true) && options_.persistent_files) load();
  if (table_) return table_;
  waiting_.add(task);
  start_build_();
  return nullptr;
}

bool LookupCache::replace_damaged(const LookupTable& table, const Error& damage) {
  const std::scoped_lock lock(mutex_);
  if (&table != loaded_.get()) return false;
  if (table_ == loaded_) {
    table_.reset();
    options_.meter->reused = false;
    log(Tracing::kTerse, fmt::format("is rebuilt: {}", damage.message()));
  }
  return true;
}

void LookupCache::end_build(std::shared_ptr<LookupTable> table) {
  table->finish();
  if (options_.persistent_files) {
    cache::PersistentCache cache = stored();
    cache::PersistentCache::Properties properties = options_.definition;
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    properties["built"] = std::to_string(std::chrono::duration_cast<std::chrono::microseconds>(now).count());
    table->publish(cache, std::move(properties));
  }
  std::unique_lock lock(mutex_);
  table_ = std::move(table);
  waiting_.wake_all(lock);
}

}  // namespace tenon::exec
