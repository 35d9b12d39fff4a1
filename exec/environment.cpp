#include "exec/environment.h"

#include "plan/tree.h"

namespace tenon::exec {
namespace {

// Up to this many rows in every operator, a query is over before the pool could share it out.
constexpr double kSmallRows = 4 * kBatchRows;

std::atomic<uint64_t> query_count = 0;

}  // namespace

Environment::Environment(const plan::Plan& plan, Options options)
    : plan_(plan), options_(std::move(options)), query_number_(++query_count) {
  survey(*plan.root);
}

void Environment::survey(const plan::Node& root) {
  plan::for_each_node(root, [&](const plan::Node& node) {
    const auto* scan = node.as<plan::Scan>();
    if (std::max(node.estimated_rows, scan != nullptr ? scan->table->describe().estimated_rows : 0) > kSmallRows) {
      is_small_ = false;
    }
    if (const double bytes = estimated_cache_bytes(node); bytes > 0) cache_estimates_[&node] = bytes;
    const auto* read = node.as<plan::SharedRead>();
    if (read != nullptr && meters_.try_emplace(read->shared->plan.get()).second) survey(*read->shared->plan);
  });
}

double Environment::estimated_cache_bytes(const plan::Node& node) const {
  constexpr double kRowOverhead = 48;
  constexpr double kColumnBytes = 24;
  const plan::Node* cached = &node;
  if (const auto* join = node.as<plan::Join>()) {
    if (join->algorithm == JoinAlgorithm::kMerge) return 0;
    cached = node.children[join->master].get();
  } else if (node.as<plan::Aggregate>() == nullptr && node.as<plan::Sort>() == nullptr &&
             node.as<plan::SharedRead>() == nullptr) {
    return 0;
  }
  return cached->estimated_rows * (kRowOverhead + kColumnBytes * static_cast<double>(cached->output.size()));
}

Meter& Environment::meter(const plan::Node& node) {
  const std::scoped_lock lock(mutex_);
  return meters_[&node];
}

std::shared_ptr<MemoryAccount> Environment::memory(const plan::Node& node, std::string_view owner) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<MemoryAccount>& account = meters_[&node].memory;
  if (!account) account = std::make_shared<MemoryAccount>(std::string(owner));
  return account;
}

cache::CacheRoom Environment::room(const plan::Node& node, std::string_view kind,
                                   const plan::JoinerProperties& overrides) {
  const Settings& settings = options_.settings;
  cache::CacheRoom room{memory(node, fmt::format("the {}", kind))};
  room.index_bytes = overrides.index_cache_size.value_or(settings.index_cache_size.value_or(room.index_bytes));
  room.data_bytes = overrides.data_cache_size.value_or(settings.data_cache_size.value_or(room.data_bytes));
  // Each of the others is left what it is thought to need, up to an equal share.
  const auto whole = static_cast<double>(MemoryBudget::cache_limit());
  const double equal_share = whole / static_cast<double>(cache_estimates_.size() + 1 - cache_estimates_.count(&node));
  double share = whole;
  for (const auto& [other, bytes] : cache_estimates_) share -= other == &node ? 0 : std::min(bytes, equal_share);
  room.total_bytes = static_cast<size_t>(share);

  const std::scoped_lock lock(mutex_);
  std::shared_ptr<cache::SpillArea>& spill = meters_[&node].spill;
  if (!spill) {
    cache::SpillArea::Options area{.name = fmt::format("q{}-{}{}", query_number_, kind, ++cache_count_),
                                   .max_disk_bytes = settings.max_cache_disk};
    for (const std::string& name :
         expand_directory_list(overrides.cache_directory.value_or(settings.cache_directory))) {
      area.directories.push_back(options_.working_directory / name);
    }
    spill = std::make_shared<cache::SpillArea>(std::move(area));
    // A join is told before it has done any work. Other operators seldom spill, and find out when they do.
    if (node.as<plan::Join>() != nullptr) spill->check_directories();
  }
  room.spill = spill;
  return room;
}

}  // namespace tenon::exec
