#include "exec/environment.h"

#include <numeric>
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
  if (is_small_) return;
  // Buffers for its scans and queues, and open pages for its caches.
  const size_t minimum = std::min(MemoryBudget::limit() / 8, 8 * kMegabyte * workers()) +
                         4 * kMegabyte * std::min<size_t>(caching_nodes_.size(), 4);
  const double wanted = std::accumulate(cache_estimates_.begin(), cache_estimates_.end(), 0.0);
  share_.emplace(cache::QueryShare::Request{options_.session, minimum, wanted, statement_->user},
                 *statement_->cancellation);
}

Environment::~Environment() {
  for (const auto& [node, meter] : meters_) {
    if (meter.spill) options_.progress->release(*meter.spill);
  }
}

size_t Environment::workers() const {
  if (plan_.is_serial) return 1;
  // Each has its own scan buffers, batches and open pages, which cannot spill.
  constexpr size_t kForWorker = 32 * kMegabyte;
  return std::min(statement_->settings.threads, std::max<size_t>(statement_->settings.memory_limit / kForWorker, 2));
}

void Environment::survey(const plan::Node& root) {
  plan::for_each_node(root, [&](const plan::Node& node) {
    const auto* scan = node.as<plan::Scan>();
    if (scan != nullptr)
      options_.progress->expect(static_cast<uint64_t>(std::clamp(scan->table->describe().estimated_rows, 0.0, 1e15)));
    if (std::max(node.estimated_rows, scan != nullptr ? scan->table->describe().estimated_rows : 0) > kSmallRows) {
      is_small_ = false;
    }
    if (const double bytes = estimated_cache_bytes(node); bytes > 0) {
      caching_nodes_.push_back(&node);
      cache_estimates_.push_back(bytes);
    }
    const auto* read = node.as<plan::SharedRead>();
    if (read != nullptr && meters_.try_emplace(read->shared->plan.get()).second) survey(*read->shared->plan);
  });
}

double Environment::estimated_cache_bytes(const plan::Node& node) const {
  constexpr double kRowOverhead = 48;
  constexpr double kColumnBytes = 24;
  const plan::Node* cached = &node;
  const auto* aggregate = node.as<plan::Aggregate>();
  const auto* read = node.as<plan::SharedRead>();
  if (const auto* join = node.as<plan::Join>()) {
    if (join->algorithm == JoinAlgorithm::kMerge) return 0;
    cached = node.children[join->master].get();
  } else if (!(aggregate != nullptr && aggregate->order.empty()) && node.as<plan::Sort>() == nullptr &&
             node.as<plan::Window>() == nullptr && node.as<plan::Recursion>() == nullptr &&
             !(read != nullptr && read->shared->use == plan::SharedPlan::Use::kCached)) {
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

cache::CacheRoom Environment::room(const plan::Node& node, std::string_view kind) {
  const Settings& settings = statement_->settings;
  const plan::JoinerProperties overrides =
      node.as<plan::Join>() != nullptr ? node.as<plan::Join>()->properties : plan::JoinerProperties();
  cache::CacheRoom room{.memory = memory(node, fmt::format("the {}", kind)), .share = share()};
  room.index_bytes = overrides.index_cache_size.value_or(settings.index_cache_size.value_or(room.index_bytes));
  room.data_bytes = overrides.data_cache_size.value_or(settings.data_cache_size.value_or(room.data_bytes));
  std::vector<double> needs = cache_estimates_;
  const size_t own = std::find(caching_nodes_.begin(), caching_nodes_.end(), &node) - caching_nodes_.begin();
  if (own == needs.size()) needs.push_back(0);
  room.bytes_if_alone = static_cast<size_t>(cache::fair_part(static_cast<double>(room.bytes_if_alone), needs, own));

  const std::scoped_lock lock(mutex_);
  std::shared_ptr<cache::SpillArea>& spill = meters_[&node].spill;
  if (!spill) {
    spill = make_spill_area(node, kind, room.memory);
    options_.progress->watch(*spill);
  }
  room.spill = spill;
  return room;
}

std::shared_ptr<cache::SpillArea> Environment::make_spill_area(const plan::Node& node, std::string_view kind,
                                                               std::shared_ptr<MemoryAccount> memory) {
  const Settings& settings = statement_->settings;
  cache::SpillArea::Options options = cache::SpillArea::Options::from(settings, options_.working_directory);
  options.query = query_number_;
  options.name = fmt::format("{}{}", kind, ++cache_count_);
  options.memory = std::move(memory);
  const auto* join = node.as<plan::Join>();
  if (join != nullptr && join->properties.cache_directory) {
    options.directories = cache::resolve_directories(*join->properties.cache_directory, options_.working_directory);
  } else if (node.as<plan::Sort>() != nullptr && !settings.work_directory.empty()) {
    options.directories = cache::resolve_directories(settings.work_directory, options_.working_directory);
  }
  if (join != nullptr && join->lookup)
    options.max_file_rows = join->lookup->max_buffer_rows.value_or(options.max_file_rows);
  auto area = std::make_shared<cache::SpillArea>(std::move(options));
  // The user is told before any work is done, and not only on the day that the data has grown. An Aggregator with no
  // key never spills.
  const auto* aggregate = node.as<plan::Aggregate>();
  if (aggregate == nullptr || !aggregate->keys.empty()) area->check_directories();
  return area;
}

}  // namespace tenon::exec
