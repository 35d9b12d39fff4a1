#include "exec/recursion/recursion.h"

#include "exec/pipeline/serial_source.h"
#include "exec/recursion/seen_rows.h"

namespace tenon::exec {
namespace {

class RecursionSource final : public SerialSource {
 public:
  RecursionSource(Environment& environment, const plan::Node& node, WorkTables work_tables)
      : environment_(environment),
        node_(node),
        recursion_(*node.as<plan::Recursion>()),
        work_tables_(std::move(work_tables)),
        room_(environment.room(node, "Recursion")) {
    if (recursion_.distinct) {
      seen_.emplace(environment.plan().columns.types(recursion_.ids), room_);
      room_.bytes_if_alone /= 2;
    }
  }

  size_t start(size_t /*max_workers*/) override {
    start_round(0);
    return 1;
  }

 private:
  void start_round(size_t child) {
    // A few rounds are quicker with scans that their keys narrow than with a cache of everything.
    constexpr size_t kRoundsWithoutCache = 8;
    found_ = std::make_shared<cache::BatchCache>(room_);
    round_.emplace(environment_, *node_.children[child], recursion_.inputs[child], work_tables_,
                   ++round_count_ > kRoundsWithoutCache ? &kept_sides_ : nullptr);
  }

  Pull next(Task& /*task*/, Batch& output) override {
    if (!round_) return Pull::kDone;
    std::optional<Batch> batch = round_->next();
    if (seen_) batch = batch ? seen_->add(*batch) : seen_->settle();
    if (batch) {
      output = std::move(*batch);
      if (output.size > 0) found_->append(output);
      return Pull::kRows;
    }
    round_.reset();
    work_tables_[recursion_.work_table] = found_;
    if (found_->end() > 0) start_round(1);
    return Pull::kRows;
  }

  Environment& environment_;
  const plan::Node& node_;
  const plan::Recursion& recursion_;
  WorkTables work_tables_;
  cache::CacheRoom room_;
  std::optional<SeenRows> seen_;
  std::shared_ptr<cache::BatchCache> found_;
  size_t round_count_ = 0;
  KeptSides kept_sides_;
  std::optional<Execution> round_;
};

}  // namespace

std::unique_ptr<Source> make_recursion(Environment& environment, const plan::Node& node, WorkTables work_tables) {
  return std::make_unique<RecursionSource>(environment, node, std::move(work_tables));
}

}  // namespace tenon::exec
