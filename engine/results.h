#pragma once

#include "engine/session.h"
#include "engine/session_state.h"
#include "exec/execution.h"

namespace tenon::engine {

// Plans a query, and runs it as its rows are read.
class RunningQuery final : public Result {
 public:
  RunningQuery(plan::Plan plan, const SessionState& session, std::shared_ptr<const Cancellation> cancellation,
               bool timed = false);

  [[nodiscard]] const std::optional<std::vector<Column>>& columns() const override { return columns_; }
  [[nodiscard]] std::optional<Batch> next() override;
  [[nodiscard]] std::string tag() const override { return fmt::format("SELECT {}", row_count_); }

  [[nodiscard]] const plan::Plan& plan() const { return plan_; }
  [[nodiscard]] exec::Environment& environment() { return environment_; }

 private:
  void set_awaited(bool awaited);
  void stop();

  plan::Plan plan_;
  std::optional<std::vector<Column>> columns_;
  exec::Environment environment_;
  std::optional<exec::Execution> execution_;
  std::optional<Error> failure_;
  uint64_t row_count_ = 0;
};

// A statement that has already ended.
[[nodiscard]] std::unique_ptr<Result> ended(std::string tag);
[[nodiscard]] std::unique_ptr<Result> ended(std::string tag, std::vector<Column> columns,
                                            std::vector<std::vector<Value>> rows);

}  // namespace tenon::engine
