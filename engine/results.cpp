#include "engine/results.h"

#include "planner/planner.h"

namespace tenon::engine {
namespace {

plan::Plan optimised(plan::Plan plan, const Settings& settings) {
  planner::optimise(plan, settings);
  return plan;
}

class EndedResult final : public Result {
 public:
  EndedResult(std::string tag, std::optional<std::vector<Column>> columns, std::vector<std::vector<Value>> rows)
      : tag_(std::move(tag)), columns_(std::move(columns)), rows_(std::move(rows)) {}

  [[nodiscard]] const std::optional<std::vector<Column>>& columns() const override { return columns_; }
  [[nodiscard]] std::string tag() const override { return tag_; }

  std::optional<Batch> next() override {
    if (next_ == rows_.size()) return std::nullopt;
    const auto rows = std::span(rows_).subspan(next_, std::min(kBatchRows, rows_.size() - next_));
    next_ += rows.size();
    std::vector<Type> types;
    for (const Value& value : rows[0]) types.push_back(value.type());
    return Batch::from_rows(types, rows);
  }

 private:
  std::string tag_;
  std::optional<std::vector<Column>> columns_;
  std::vector<std::vector<Value>> rows_;
  size_t next_ = 0;
};

}  // namespace

RunningQuery::RunningQuery(plan::Plan plan, const SessionState& session,
                           std::shared_ptr<const Cancellation> cancellation, bool timed)
    : plan_(optimised(std::move(plan), session.settings)),
      columns_(plan_.result_columns()),
      environment_(plan_, {session.settings, session.working_directory, std::move(cancellation), timed, &session}),
      execution_(std::in_place, environment_, *plan_.root, plan_.result) {
  set_awaited(false);
}

void RunningQuery::set_awaited(bool awaited) {
  if (cache::QueryShare* share = environment_.share()) share->set_awaited(awaited);
}

void RunningQuery::stop() {
  execution_.reset();
  environment_.give_back_share();
}

std::optional<Batch> RunningQuery::next() {
  // A failure must never pass for the end of the rows, however often they are asked for.
  if (failure_) throw Error(*failure_);
  try {
    set_awaited(true);
    std::optional<Batch> batch = execution_ ? execution_->next() : std::nullopt;
    batch ? set_awaited(false) : stop();
    row_count_ += batch ? batch->size : 0;
    return batch;
  } catch (...) {
    failure_ = current_error();
    stop();
    throw Error(*failure_);
  }
}

std::unique_ptr<Result> ended(std::string tag) {
  return std::make_unique<EndedResult>(std::move(tag), std::nullopt, std::vector<std::vector<Value>>());
}

std::unique_ptr<Result> ended(std::string tag, std::vector<Column> columns, std::vector<std::vector<Value>> rows) {
  return std::make_unique<EndedResult>(std::move(tag), std::move(columns), std::move(rows));
}

}  // namespace tenon::engine
