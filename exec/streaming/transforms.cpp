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

struct SwitchSpec {
  size_t tag_position;
  std::vector<SwitchBranch> branches;
};

class SwitchStage final : public Stage {
 public:
  explicit SwitchStage(const SwitchSpec& spec) : spec_(spec), evaluations_(spec.branches.size()) {
    for (const SwitchBranch& branch : spec.branches) sinks_.push_back(branch.sink->make_stage());
  }

  [[nodiscard]] bool may_hold_input() const override { return false; }

  Step push(Task& task, const Batch& input, Batch& output) override {
    const auto tag = input.columns[spec_.tag_position].value(0).get<int32_t>();
    const size_t branch = std::ranges::find(spec_.branches, tag, &SwitchBranch::tag) - spec_.branches.begin();
    for (size_t done = 0; done < input.size;) {
      const Batch rows = evaluations_[branch].next_rows(spec_.branches[branch].columns, input, done);
      TENON_CHECK(sinks_[branch]->push(task, rows, output) == Step::kNeedInput);
      done += rows.size;
    }
    return Step::kNeedInput;
  }

  Step finish(Task& task, Batch& output) override {
    TENON_CHECK(sinks_[finished_]->finish(task, output) == Step::kDone);
    return ++finished_ < sinks_.size() ? Step::kMoreOutput : Step::kDone;
  }

 private:
  const SwitchSpec& spec_;
  std::vector<expression::Evaluation> evaluations_;
  std::vector<std::unique_ptr<Stage>> sinks_;
  size_t finished_ = 0;
};

}  // namespace

std::unique_ptr<Operator> make_filter(expression::ExprPtr condition, std::vector<size_t> output) {
  return make_operator<FilterStage>(std::make_shared<FilterSpec>(FilterSpec{std::move(condition), std::move(output)}));
}

std::unique_ptr<Operator> make_projection(std::vector<expression::Exprs> variants) {
  return make_operator<ProjectionStage>(std::make_shared<std::vector<expression::Exprs>>(std::move(variants)));
}

std::unique_ptr<Operator> make_switch(size_t tag_position, std::vector<SwitchBranch> branches) {
  return make_operator<SwitchStage>(std::make_shared<SwitchSpec>(SwitchSpec{tag_position, std::move(branches)}));
}

}  // namespace tenon::exec
