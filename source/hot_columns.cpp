#include "source/hot_columns.h"

#include <mutex>

#include <utility>
#include "core/statement_context.h"

namespace tenon::connectors {
namespace {

std::atomic<bool> keeps_for_all_files = false;
// What is allocated under the Keeper's lock must not ask it for memory.
thread_local bool is_in_keeper = false;

class RunScan final : public Scan {
 public:
  RunScan(std::vector<std::shared_ptr<const HotColumns::Run>> runs, size_t max_readers)
      : runs_(std::move(runs)), max_readers_(max_readers) {}

  [[nodiscard]] size_t useful_readers() const override { return std::clamp<size_t>(morsel_count(), 1, max_readers_); }
  [[nodiscard]] bool has_morsel(uint64_t number) const override { return number < morsel_count(); }
  [[nodiscard]] std::unique_ptr<Reader> make_reader() override { return std::make_unique<RunReader>(*this); }

 private:
  static constexpr size_t kBlocksInMorsel = 16;

  class RunReader final : public Reader {
   public:
    explicit RunReader(RunScan& scan) : scan_(scan) {}

    std::optional<uint64_t> next_morsel() override {
      const size_t morsel = scan_.next_morsel_++;
      next_block_ = morsel * kBlocksInMorsel;
      end_block_ = std::min(next_block_ + kBlocksInMorsel, scan_.runs_[0]->block_count());
      return scan_.has_morsel(morsel) ? std::optional(morsel) : std::nullopt;
    }
    size_t next_rows() override {
      return size_ = next_block_ < end_block_ ? scan_.runs_[0]->block_size(next_block_++) : 0;
    }
    Vector column(size_t position, std::optional<Rows> rows) override {
      return scan_.runs_[position]->read((next_block_ - 1) * kBatchRows, size_, rows);
    }

   private:
    RunScan& scan_;
    size_t next_block_ = 0;
    size_t end_block_ = 0;
    size_t size_ = 0;
  };

  [[nodiscard]] size_t morsel_count() const {
    return (runs_[0]->block_count() + kBlocksInMorsel - 1) / kBlocksInMorsel;
  }

  std::vector<std::shared_ptr<const HotColumns::Run>> runs_;
  size_t max_readers_;
  std::atomic<size_t> next_morsel_ = 0;
};

// It shares the entries and the indexes, but not the flat values that a reader may make of them.
Vector same_dictionary(const Vector& values, const Vector::Children& entries, Vector::Indexes indexes) {
  Vector result(values.type(), values.size(), Encoding::kDictionary, entries, std::move(indexes));
  result.add_nulls_of(values);
  return result;
}

}  // namespace

// Holds the lock of all entries while it lives.
class HotColumns::Keeper {
 public:
  Keeper() : lock_(all().mutex), memory_(MemoryPool::process()) { is_in_keeper = true; }
  ~Keeper() { is_in_keeper = false; }
  Keeper(const Keeper&) = delete;
  Keeper& operator=(const Keeper&) = delete;

  static void note_use(Entry& entry) {
    auto kept = all().by_last_use.extract(entry.last_use);
    entry.use_before = std::exchange(entry.last_use, ++all().clock);
    if (!kept) return;
    kept.key() = entry.last_use;
    all().by_last_use.insert(std::move(kept));
  }

  // Drops the runs that were last used before `time`, as far as that is needed.
  static bool make_room(size_t bytes, uint64_t time) {
    const MemoryPool& process = MemoryPool::process();
    const auto fits = [&] {
      return MemoryPool::spare().bytes + bytes <= process.cache_limit() / 2 &&
             process.used() + bytes <= process.cache_limit() / 4 * 3;
    };
    if (bytes > process.cache_limit() / 2) return false;
    while (!fits() && !all().by_last_use.empty() && all().by_last_use.begin()->first < time)
      drop(*all().by_last_use.begin()->second);
    return fits();
  }

  static void add(Entry& entry, std::shared_ptr<const Run> run) {
    all().by_last_use.emplace(entry.last_use, &entry);
    entry.run = std::move(run);
    MemoryPool::spare().give_up = give_up;
    MemoryPool::spare().bytes += entry.run->bytes_;
  }

  static size_t drop(Entry& entry) {
    if (!entry.run) return 0;
    const size_t bytes = entry.run->bytes_;
    all().by_last_use.erase(entry.last_use);
    entry.run.reset();
    MemoryPool::spare().bytes -= bytes;
    return bytes;
  }

 private:
  struct All {
    std::mutex mutex;
    std::map<uint64_t, Entry*> by_last_use;  // those that have a run
    uint64_t clock = 0;
  };

  static All& all() {
    [[clang::no_destroy]] static All shared;
    return shared;
  }

  static void give_up(size_t wanted) {
    if (is_in_keeper) return;
    const std::scoped_lock lock(all().mutex);
    for (size_t freed = 0; freed < wanted && !all().by_last_use.empty();)
      freed += drop(*all().by_last_use.begin()->second);
  }

  std::scoped_lock<std::mutex> lock_;
  PoolScope memory_;
};

void HotColumns::Run::append(const Vector& block) {
  constexpr size_t kBlockOverhead = 256;
  const PoolScope memory(MemoryPool::process());
  // Numbers are quickest flat. Texts gain from a dictionary, whose entries are tested and grouped once each.
  if (block.encoding() != Encoding::kDictionary || block.type().storage() != Storage::kText) {
    bytes_ += blocks_.emplace_back(block.compacted()).byte_size() + kBlockOverhead;
    return;
  }
  if (block.children() != given_entries_) {
    given_entries_ = block.children();
    entries_ = Vector::as_children({given_entries_->front().compacted()});
    bytes_ += entries_->front().byte_size();
  }
  const std::shared_ptr<uint32_t[]> indexes = std::make_shared<uint32_t[]>(block.size() + 1);
  std::copy_n(block.indexes(), block.size(), indexes.get());
  blocks_.push_back(same_dictionary(block, entries_, indexes));
  bytes_ += block.size() * (sizeof(uint32_t) + (block.nulls() != nullptr ? 1 : 0)) + kBlockOverhead;
}

Vector HotColumns::Run::read(size_t first, size_t count, std::optional<Rows> rows) const {
  const Vector& block = blocks_[first / kBatchRows];
  if (block.encoding() == Encoding::kFlat && rows && count == block.size()) return block.take(*rows);
  Vector values = count == block.size() ? block : block.slice(first % kBatchRows, count);
  if (values.encoding() == Encoding::kFlat) return rows ? values.take(*rows) : values;
  if (rows) return values.pick(*rows);
  return same_dictionary(values, values.children(), {std::make_shared<Vector>(values), values.indexes()});
}

void HotColumns::keep_for_all_files() { keeps_for_all_files = true; }

bool HotColumns::is_for_all_files() { return keeps_for_all_files; }

HotColumns::~HotColumns() {
  if (entries_.empty()) return;
  const Keeper keeper;
  for (auto& [key, entry] : entries_) Keeper::drop(entry);
}

bool HotColumns::has_been_used(Key key) const {
  const Keeper keeper;
  return entries_.contains(key);
}

std::shared_ptr<const HotColumns::Run> HotColumns::use(Key key) {
  const Keeper keeper;
  Entry& entry = entries_[key];
  Keeper::note_use(entry);
  return entry.run;
}

bool HotColumns::wants(Key key, size_t bytes) {
  const Keeper keeper;
  const Entry& entry = entries_[key];
  return !entry.run && !entry.is_refused && entry.use_before > 0 && Keeper::make_room(bytes, entry.use_before);
}

std::shared_ptr<const HotColumns::Run> HotColumns::keep(Key key, Run run) {
  run.given_entries_.reset();
  const Keeper keeper;
  Entry& entry = entries_[key];
  auto kept = std::make_shared<const Run>(std::move(run));
  if (!entry.run && Keeper::make_room(0, entry.use_before)) Keeper::add(entry, kept);
  return kept;
}

void HotColumns::refuse(Key key) {
  const Keeper keeper;
  entries_[key].is_refused = true;
}

std::unique_ptr<Scan> scan_runs(std::vector<std::shared_ptr<const HotColumns::Run>> runs, size_t max_readers) {
  return std::make_unique<RunScan>(std::move(runs), max_readers);
}

}  // namespace tenon::connectors
