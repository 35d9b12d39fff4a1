#include "exec/scan/key_sending.h"

#include <map>
#include "exec/joiner/join_layout.h"
#include "exec/pipeline/serial_source.h"
#include "plan/tree.h"

namespace tenon::exec {
namespace {

// Shows a master's rows to `Keys`, and passes them on unchanged.
template <typename Keys>
class KeyCollector final : public Stage {
 public:
  explicit KeyCollector(Keys& keys) : keys_(keys) {}

  Step push(Task& /*task*/, const Batch& input, Batch& output) override {
    keys_.add(input);
    output = input;
    return Step::kNeedInput;
  }

  Step finish(Task& task, Batch& /*output*/) override {
    if constexpr (requires { keys_.end_writer(task.worker_count); }) keys_.end_writer(task.worker_count);
    return Step::kDone;
  }

 private:
  Keys& keys_;
};

class WaitingSource final : public SerialSource {
 public:
  explicit WaitingSource(std::shared_ptr<MasterWait> wait) : wait_(std::move(wait)) {}

  size_t start(size_t /*max_workers*/) override {
    wait_->start_master();
    return 1;
  }

 private:
  Pull next(Task& task, Batch& /*output*/) override { return wait_->is_over(task) ? Pull::kDone : Pull::kBlocked; }

  std::shared_ptr<MasterWait> wait_;
};

}  // namespace

void KeySending::add_joiners(const plan::Node& tree) {
  const auto* join = tree.as<plan::Join>();
  if (join != nullptr && !(join->key_filters.empty() && join->sieves.empty())) add_joiner(tree);
  // Each round of a recursive query has pipelines of its own.
  if (tree.as<plan::Recursion>() != nullptr) return;
  for (const plan::NodePtr& child : tree.children) add_joiners(*child);
}

void KeySending::add_joiner(const plan::Node& node) {
  const plan::Join& join = *node.as<plan::Join>();
  const plan::Exprs columns = JoinLayout(node, columns_).inputs[join.master];
  const auto position_of = [&](const plan::ExprPtr& key) -> size_t {
    const auto found = std::ranges::find_if(columns, [&](const auto& each) { return expression::same(*each, *key); });
    TENON_CHECK(found != columns.end());
    return found - columns.begin();
  };
  Sender& sender = senders_[&node] = {};
  const auto collected = [&]<typename Keys>(std::shared_ptr<Keys> keys) {
    sender.collectors.push_back(make_operator<KeyCollector<Keys>>(keys));
    return keys;
  };
  if (join.most_awaited_rows > 0) {
    sender.wait = std::make_shared<MasterWait>(join.most_awaited_rows);
    sender.waiting = &scheduler_.add_lone_pipeline(std::make_unique<WaitingSource>(sender.wait));
  }
  std::vector<size_t> listed;
  for (const plan::KeyFilter& filter : join.key_filters) {
    if (filter.lists) listed.push_back(position_of(filter.master));
  }
  const std::shared_ptr<MasterKeyList> list =
      listed.empty() ? nullptr : collected(std::make_shared<MasterKeyList>(listed));
  size_t key_in_list = 0;
  for (const plan::KeyFilter& filter : join.key_filters) {
    ColumnKeys keys{.wait = sender.wait,
                    .keys = collected(std::make_shared<MasterKeys>(filter, position_of(filter.master)))};
    if (filter.lists) std::tie(keys.list, keys.key_in_list) = std::pair(list, key_in_list++);
    sent_.emplace(filter.column, Sent{sender.waiting, std::move(keys)});
  }
  std::map<std::vector<size_t>, std::shared_ptr<KeySieve>> sieves;
  for (const plan::Sieve& sieve : join.sieves) {
    std::vector<size_t> positions;
    std::ranges::transform(sieve.master, std::back_inserter(positions), position_of);
    std::shared_ptr<KeySieve>& shared = sieves[positions];
    if (!shared) shared = collected(std::make_shared<KeySieve>(positions));
    sent_.emplace(sieve.columns[0], Sent{sieve.waits ? sender.waiting : nullptr, std::nullopt, shared, sieve.columns});
  }
  // It comes last, when the others have all the keys.
  if (sender.wait) collected(sender.wait);
}

void KeySending::collect(const plan::Node& joiner, Pipeline& master) {
  const auto found = senders_.find(&joiner);
  if (found == senders_.end()) return;
  Sender& sender = found->second;
  for (std::unique_ptr<Operator>& collector : sender.collectors) master.parts.push_back({std::move(collector)});
  if (sender.wait) sender.wait->start_master = [&scheduler = scheduler_, &master] { scheduler.request(master); };
}

std::function<void()> KeySending::releaser(const plan::Node& joiner) {
  const auto found = senders_.find(&joiner);
  return [wait = found != senders_.end() ? found->second.wait : nullptr] {
    if (wait) wait->end();
  };
}

std::vector<Pipeline*> KeySending::deliver(const plan::Scan& scan, ScanOptions& options) {
  std::vector<Pipeline*> awaited;
  for (size_t column = 0; column < scan.ids.size() && !sent_.empty(); ++column) {
    while (auto entry = sent_.extract(scan.ids[column])) {
      Sent& sent = entry.mapped();
      if (sent.awaited != nullptr) awaited.push_back(sent.awaited);
      if (sent.keys) options.master_keys.emplace_back(*std::move(sent.keys)).column = column;
      if (sent.sieve) options.sieves.emplace_back(std::move(sent.sieved), std::move(sent.sieve));
    }
  }
  return awaited;
}

}  // namespace tenon::exec
