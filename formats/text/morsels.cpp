#include "formats/text/morsels.h"

#include "core/in_parallel.h"
#include "core/interrupts.h"

namespace tenon::connectors::text {

bool Morsels::has(uint64_t morsel) const {
  return begin_of(morsel) < layout_.data_end && file_.has_byte_at(begin_of(morsel));
}

uint64_t Morsels::estimated_count() const {
  const uint64_t end = std::min(layout_.data_end, file_.known_end().value_or(UINT64_MAX / 2));
  return (std::max(end, layout_.data_start) - layout_.data_start + bytes_ - 1) / bytes_;
}

void Morsels::index(Chunk& chunk, uint64_t morsel) {
  chunk.read(begin_of(morsel), begin_of(morsel + 1));
  std::unique_lock lock(mutex_);
  const std::optional<uint64_t> known = turn_ == morsel ? std::optional(start_) : std::nullopt;
  lock.unlock();
  const uint64_t assumed = known ? *known : chunk.likely_start();
  chunk.index_from(assumed);
  lock.lock();
  // Every earlier morsel is within a call of load_next, which ends in its turn or in a failure.
  changed_.wait(lock, [&] { return turn_ == morsel || failure_; });
  if (failure_) throw Error(*failure_);
  const uint64_t start = start_;
  lock.unlock();
  if (start != assumed) chunk.index_from(start);
  if (!chunk.finish_last_record()) chunk.throw_unfinished();
  if (!has(morsel + 1)) {
    file_.check_unchanged_since(file_.stamp());
    count_ = morsel + 1;
  }
  lock.lock();
  ++turn_;
  start_ = chunk.next_start();
}

std::optional<uint64_t> Morsels::load_next(Chunk& chunk) {
  const uint64_t morsel = next_++;
  try {
    if (!has(morsel)) return std::nullopt;
    index(chunk, morsel);
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    if (!failure_) failure_ = current_error();
    changed_.notify_all();
    throw;
  }
  changed_.notify_all();
  return morsel;
}

void pass_over(const RecordFile& source, const Pass& pass) {
  const auto memory = std::make_shared<MemoryAccount>(fmt::format("checking file \"{}\"", source.name.shown));
  const size_t bytes = std::min(kUsualMorselBytes, source.layout.affordable_bytes(pass.fields.size()));
  const std::unique_ptr<File> file = source.open(look_back_for(parallel_threads(SIZE_MAX), bytes));
  Morsels morsels(*file, source.layout, bytes);
  std::atomic<bool> is_ended = false;
  // A small file is not worth a thread.
  run_in_parallel(file->size() / kUsualMorselBytes, [&] {
    try {
      const std::unique_ptr<Chunk> chunk = source.make_chunk(*file, source.layout, pass.fields, *memory);
      while (const std::optional<uint64_t> morsel = is_ended ? std::nullopt : morsels.load_next(*chunk)) {
        check_interrupts();
        if (!pass.visit(*chunk, *morsel)) is_ended = true;
      }
    } catch (...) {
      is_ended = true;
      throw;
    }
  });
  if (pass.finish && morsels.count()) pass.finish(*file);
}

}  // namespace tenon::connectors::text
