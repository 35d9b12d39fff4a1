#include "exec/streaming/transforms.h"

#include "expression/evaluate.h"

namespace tenon::exec {
namespace {

struct FilterSpec {
  expression::ExprPtr condition;
  std::vector<size_t> output;
};

class FilterStage final : public Stage {
 public:
  explicit FilterStage(const FilterSpec& spec) : spec_(spec) {}

  Step push(Task& /*task*/, const Batch& input, Batch& output) override {
    const Selection rows = expression::select(*spec_.condition, input, &memos_);
    if (rows.empty()) return Step::kNeedInput;
    output = input.select(spec_.output);
    if (rows.size() < input.size) output = output.pick(rows);
    return Step::kNeedInput;
  }

 private:
  const FilterSpec& spec_;
  expression::Memos memos_;
};

class ProjectionStage final : public Stage {
 public:
  explicit ProjectionStage(const std::vector<expression::Exprs>& variants) : variants_(variants) {}

  Step push(Task& /*task*/, const Batch& input, Batch& output) override {
    output = evaluation_.next_rows(variants_[next_], input, done_);
    done_ = (done_ + output.size) % input.size;
    if (done_ > 0) return Step::kMoreOutput;
    next_ = (next_ + 1) % variants_.size();
    return next_ == 0 ? Step::kNeedInput : Step::kMoreOutput;
  }

 private:
  const std::vector<expression::Exprs>& variants_;
  size_t next_ = 0;
  size_t done_ = 0;  // rows of the input, for that variant
  expression::Evaluation evaluation_;
};

}  // namespace

std::unique_ptr<Operator> make_filter(expression::ExprPtr condition, std::vector<size_t> output) {
  return make_operator<FilterStage>(std::make_shared<FilterSpec>(FilterSpec{std::move(condition), std::move(output)}));
}

std::unique_ptr<Operator> make_projection(std::vector<expression::Exprs> variants) {
  return make_operator<ProjectionStage>(std::make_shared<std::vector<expression::Exprs>>(std::move(variants)));
}

}  // namespace tenon::exec
