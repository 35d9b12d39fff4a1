#include "exec/recursion.h"

#include "exec/aggregator/group_table.h"
#include "exec/pipeline/serial_source.h"

namespace tenon::exec {
namespace {

class RecursionSource final : public SerialSource {
 public:
  RecursionSource(Environment& environment, const plan::Node& node, WorkTables work_tables)
      : environment_(environment),
        node_(node),
        recursion_(*node.as<plan::Recursion>()),
        work_tables_(std::move(work_tables)),
        room_(environment.room(node, "Recursion")),
        layout_(environment.plan().columns.types(recursion_.ids)),
        seen_(layout_, *room_.memory) {}

  size_t start(size_t /*max_workers*/) override {
    start_round(0);
    return 1;
  }

 private:
  void start_round(size_t child) {
    found_ = std::make_shared<cache::BatchCache>(room_);
    round_.emplace(environment_, *node_.children[child], recursion_.inputs[child], work_tables_);
  }

  Pull next(Task& /*task*/, Batch& output) override {
    if (!round_) return Pull::kDone;
    if (std::optional<Batch> batch = round_->next()) {
      output = recursion_.distinct ? unseen(*batch) : std::move(*batch);
      if (output.size > 0) found_->append(output);
      return Pull::kRows;
    }
    round_.reset();
    work_tables_[recursion_.work_table] = found_;
    if (found_->end() > 0) start_round(1);
    return Pull::kRows;
  }

  Batch unseen(const Batch& batch) {
    const size_t known = seen_.size();
    Selection groups(batch.size);
    seen_.find_or_add(batch.columns, batch.size, groups.data());
    return layout_.gather_all(seen_.rows().subspan(known), nullptr).compacted();
  }

  Environment& environment_;
  const plan::Node& node_;
  const plan::Recursion& recursion_;
  WorkTables work_tables_;
  cache::CacheRoom room_;
  cache::RowLayout layout_;
  GroupTable seen_;
  std::shared_ptr<cache::BatchCache> found_;
  std::optional<Execution> round_;
};

}  // namespace

std::unique_ptr<Source> make_recursion(Environment& environment, const plan::Node& node, WorkTables work_tables) {
  return std::make_unique<RecursionSource>(environment, node, std::move(work_tables));
}

}  // namespace tenon::exec
