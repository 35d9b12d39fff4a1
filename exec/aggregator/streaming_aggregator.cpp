#include <utility>

#include "exec/aggregator/groups.h"
#include "exec/pipeline/serial_source.h"
#include "exec/window/boundaries.h"

namespace tenon::exec {
namespace {

using window::Boundary;

expression::Exprs key_columns(const AggregatorSpec& spec) {
  expression::Exprs keys;
  for (size_t i = 0; i < spec.key_count; ++i) keys.push_back(expression::make_column(i, spec.input[i]));
  return keys;
}

// A batch's last group may go on in the next batch, so it starts a new set of states, as group 0.
class StreamingAggregator final : public SerialSource {
 public:
  StreamingAggregator(AggregatorSpec spec, cache::CacheRoom room, ChannelReader input,
                      std::shared_ptr<cache::BatchCache> null_keyed)
      : setup_(std::move(spec), std::move(room)),
        input_(std::move(input)),
        null_keyed_(std::move(null_keyed)),
        finder_(key_columns(setup_.spec), {}) {}

 private:
  Pull next(Task& task, Batch& output) override {
    Batch batch;
    const Pull pull = input_.pull(task, batch);
    if (pull == Pull::kDone && states_) {
      output = finish_groups({});
      return Pull::kRows;
    }
    if (pull != Pull::kRows) return pull;
    batch = without_null_keys(std::move(batch));
    if (batch.size == 0) return pull;

    const window::Boundaries boundaries = finder_.find(batch);
    Selection starts;
    Selection groups(batch.size);
    for (uint32_t row = 0; row < batch.size; ++row) {
      if (boundaries[row] == Boundary::kPartition && (row > 0 || states_)) starts.push_back(row);
      groups[row] = starts.size();
    }
    if (!states_) open_group(batch, 0);
    size_t last_start = 0;
    if (!starts.empty()) {
      last_start = starts.back();
      starts.pop_back();
      states_->resize(starts.size() + 1);
      states_->update(batch.slice(0, last_start), Rows(groups).first(last_start));
      output = finish_groups(keys_of(batch).take(starts));
      open_group(batch, last_start);
    }
    states_->update(batch.slice(last_start, batch.size - last_start), Selection(batch.size - last_start));
    return pull;
  }

  [[nodiscard]] Batch keys_of(Batch batch) const {
    batch.columns.resize(setup_.spec.key_count);
    return batch;
  }

  Batch without_null_keys(Batch batch) {
    const std::span<const Vector> keys = std::span(batch.columns).first(setup_.spec.key_count);
    if (std::all_of(keys.begin(), keys.end(), [](const Vector& key) { return key.nulls() == nullptr; })) return batch;
    Selection whole;
    Selection with_null;
    for (uint32_t row = 0; row < batch.size; ++row) {
      const bool has_null = std::any_of(keys.begin(), keys.end(), [&](const Vector& key) { return key.is_null(row); });
      (has_null ? with_null : whole).push_back(row);
    }
    if (!with_null.empty()) null_keyed_->append(batch.take(with_null).compacted());
    return batch.take(whole);
  }

  void open_group(const Batch& batch, size_t row) {
    open_keys_ = keys_of(batch).slice(row, 1);
    states_.emplace(setup_);
    states_->resize(1);
  }

  Batch finish_groups(Batch later_keys) {
    Batch output =
        later_keys.size == 0 ? open_keys_ : Batch::concatenate(std::array{open_keys_, std::move(later_keys)});
    states_->finish(0, output);
    setup_.room.spill->raise_sizes({.data_bytes = states_->byte_size()});
    states_.reset();
    return output;
  }

  AggregatorSetup setup_;
  ChannelReader input_;
  std::shared_ptr<cache::BatchCache> null_keyed_;
  window::BoundaryFinder finder_;
  Batch open_keys_;
  std::optional<GroupStates> states_;
};

}  // namespace

std::unique_ptr<Source> make_streaming_aggregator(AggregatorSpec spec, cache::CacheRoom room, ChannelReader input,
                                                  std::shared_ptr<cache::BatchCache> null_keyed) {
  return std::make_unique<StreamingAggregator>(std::move(spec), std::move(room), std::move(input),
                                               std::move(null_keyed));
}

}  // namespace tenon::exec
