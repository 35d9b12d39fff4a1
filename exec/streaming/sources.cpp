#include "exec/streaming/sources.h"

#include "exec/pipeline/serial_source.h"
#include "expression/evaluate.h"

namespace tenon::exec {
namespace {

class ValuesSource final : public SerialSource {
 public:
  ValuesSource(const std::vector<expression::Exprs>& rows, std::vector<size_t> columns)
      : rows_(rows), columns_(std::move(columns)) {}

  size_t start(size_t /*max_workers*/) override { return 1; }

 private:
  Pull next(Task& /*task*/, Batch& output) override {
    if (next_ == rows_.size()) return Pull::kDone;
    output.size = std::min(kBatchRows, rows_.size() - next_);
    for (const size_t column : columns_) {
      Vector& values = output.columns.emplace_back(rows_[0][column]->type, output.size);
      for (size_t i = 0; i < output.size; ++i) values.set(i, expression::evaluate_constant(*rows_[next_ + i][column]));
    }
    next_ += output.size;
    return Pull::kRows;
  }

  const std::vector<expression::Exprs>& rows_;
  std::vector<size_t> columns_;
  size_t next_ = 0;
};

class Concatenation final : public SerialSource {
 public:
  explicit Concatenation(std::vector<ChannelReader> inputs) : inputs_(std::move(inputs)) {}

 private:
  Pull next(Task& task, Batch& output) override {
    for (; current_ < inputs_.size(); ++current_) {
      if (const Pull pull = inputs_[current_].pull(task, output); pull != Pull::kDone) return pull;
    }
    return Pull::kDone;
  }

  std::vector<ChannelReader> inputs_;
  size_t current_ = 0;
};

class Gate final : public SerialSource {
 public:
  Gate(ChannelReader test, ChannelReader input) : test_(std::move(test)), input_(std::move(input)) {}

 private:
  Pull next(Task& task, Batch& output) override {
    for (Batch found; !is_open_; is_open_ = found.size > 0) {
      if (const Pull pull = test_.pull(task, found); pull != Pull::kRows) return pull;
    }
    return input_.pull(task, output);
  }

  ChannelReader test_;
  ChannelReader input_;
  bool is_open_ = false;
};

class LimitSource final : public SerialSource {
 public:
  LimitSource(LimitSpec spec, ChannelReader input)
      : spec_(std::move(spec)), input_(std::move(input)), left_(spec_.count.value_or(UINT64_MAX)) {
    if (left_ == 0) input_.close();
  }

  size_t start(size_t max_workers) override { return left_ > kBatchRows ? max_workers : 1; }

 private:
  Pull next(Task& task, Batch& output) override {
    Batch batch;
    if (const Pull pull = input_.pull(task, batch); pull != Pull::kRows) return pull;
    const size_t skipped = std::min<uint64_t>(spec_.offset, batch.size);
    spec_.offset -= skipped;
    size_t end = skipped + std::min<uint64_t>(left_, batch.size - skipped);
    left_ -= end - skipped;
    if (left_ == 0 && !spec_.tie_keys.empty()) end = end_of_ties(batch, end);
    if (left_ == 0 && (spec_.tie_keys.empty() || end < batch.size)) input_.close();
    output = batch.slice(skipped, end - skipped);
    return Pull::kRows;
  }

  size_t end_of_ties(const Batch& batch, size_t end) {
    const std::vector<Direction> directions(spec_.tie_keys.size());
    const Vector keys = make_sort_keys(expression::evaluate_all(spec_.tie_keys, batch).columns, directions, batch.size);
    if (!last_key_) last_key_ = keys.data<Text>()[end - 1].view();
    while (end < batch.size && keys.data<Text>()[end].view() == *last_key_) ++end;
    return end;
  }

  LimitSpec spec_;
  ChannelReader input_;
  uint64_t left_;
  std::optional<std::string> last_key_;
};

class CacheFiller final : public SerialSource {
 public:
  CacheFiller(std::shared_ptr<cache::BatchCache> batches, ChannelReader input)
      : batches_(std::move(batches)), input_(std::move(input)) {}

  size_t start(size_t /*max_workers*/) override { return 1; }

 private:
  Pull next(Task& task, Batch& /*output*/) override {
    Batch batch;
    const Pull pull = input_.pull(task, batch);
    if (pull == Pull::kRows) batches_->append(std::move(batch));
    return pull;
  }

  std::shared_ptr<cache::BatchCache> batches_;
  ChannelReader input_;
};

class CacheReader final : public SerialSource {
 public:
  CacheReader(std::shared_ptr<const cache::BatchCache> batches, std::vector<size_t> columns)
      : batches_(std::move(batches)), columns_(std::move(columns)) {}

  size_t start(size_t max_workers) override { return std::clamp<size_t>(batches_->end(), 1, max_workers); }

 private:
  Pull next(Task& /*task*/, Batch& output) override {
    if (next_ == batches_->end()) return Pull::kDone;
    output = batches_->get(next_++).select(columns_);
    return Pull::kRows;
  }

  std::shared_ptr<const cache::BatchCache> batches_;
  std::vector<size_t> columns_;
  size_t next_ = 0;
};

}  // namespace

std::unique_ptr<Source> make_values(const std::vector<expression::Exprs>& rows, std::vector<size_t> columns) {
  return std::make_unique<ValuesSource>(rows, std::move(columns));
}

std::unique_ptr<Source> make_concatenation(std::vector<ChannelReader> inputs) {
  return std::make_unique<Concatenation>(std::move(inputs));
}

std::unique_ptr<Source> make_gate(ChannelReader test, ChannelReader input) {
  return std::make_unique<Gate>(std::move(test), std::move(input));
}

std::unique_ptr<Source> make_limit(LimitSpec spec, ChannelReader input) {
  return std::make_unique<LimitSource>(std::move(spec), std::move(input));
}

std::unique_ptr<Source> make_cache_filler(std::shared_ptr<cache::BatchCache> batches, ChannelReader input) {
  return std::make_unique<CacheFiller>(std::move(batches), std::move(input));
}

std::unique_ptr<Source> make_cache_reader(std::shared_ptr<const cache::BatchCache> batches,
                                          std::vector<size_t> columns) {
  return std::make_unique<CacheReader>(std::move(batches), std::move(columns));
}

}  // namespace tenon::exec
