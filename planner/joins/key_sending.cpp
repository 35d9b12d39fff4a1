// Passes filters along the joins before they run. A master's keys go down to every Scan in its detail that holds the
// same values, and sideways to the master of a later Joiner on them. A Scan that they narrow may lie in another master,
// whose keys go on in turn.
#include "planner/joins/key_sending.h"

#include <set>
#include "planner/conditions.h"
#include "planner/ordering.h"
#include "planner/origins.h"

namespace tenon::planner {
namespace {

// A Scan that has so many times the master's rows loses little by testing them in vain, or by waiting for it.
constexpr double kLeastRatio = 4;
constexpr double kLeastSievedRows = 4 * kBatchRows;
constexpr double kMostUsefulShare = 0.5;

// Whether equal values of the two types look the same to a sieve.
bool sieve_alike(Type column, Type key) {
  return (column.is_integer() && key.is_integer()) || (column.storage() == key.storage() && column.scale == key.scale);
}

// What the join asks of its detail, in the terms of its two children.
std::vector<KeyFilter> tests_of_detail(const Node& node) {
  const Join& join = *node.as<Join>();
  std::vector<KeyFilter> tests;
  for (const JoinKey& key : join.keys) {
    if (!key.null_safe)
      tests.push_back(join.master == 0 ? KeyFilter{key.left, key.right} : KeyFilter{key.right, key.left});
  }
  // Of the other bounds, a Joiner holds only the master's columns.
  std::vector<RangeBound> bounds = join.bounds;
  const std::array sides{to_set(node.children[0]->output), to_set(node.children[1]->output)};
  for (const ExprPtr& condition : join.bounds.empty() ? join.conditions : Exprs()) {
    const std::optional<RangeBound> bound = as_bound(condition, sides[join.master], sides[1 - join.master]);
    if (bound && bound->master->is_column()) bounds.push_back(*bound);
  }
  for (const RangeBound& bound : bounds) {
    if (bound.detail_is_open) continue;
    tests.push_back({.master = bound.master,
                     .detail = bound.detail,
                     .test = bound.master_is_lower ? KeyFilter::Test::kAtLeast : KeyFilter::Test::kAtMost,
                     .master_is_open = bound.master_is_open});
  }
  return tests;
}

// Some values of the master of `sender`, and a Scan whose rows are of no use without them.
struct Transfer {
  Node* sender;
  KeyFilter test;
  ValueOrigin target;
  bool is_sideways = false;

  [[nodiscard]] const connectors::Table& table() const { return *target.scan->as<Scan>()->table; }
  [[nodiscard]] double master_rows() const { return sender->children[sender->as<Join>()->master]->estimated_rows; }
  [[nodiscard]] bool is_of_few_keys() const { return kLeastRatio * master_rows() <= target.scan->estimated_rows; }
  [[nodiscard]] bool is_key() const { return test.test == KeyFilter::Test::kAmong && test.detail->is_column(); }
};

bool is_sender(const Node& node) {
  const auto* join = node.as<Join>();
  return join != nullptr && !join->lookup && !join->is_gate &&
         (join->algorithm == JoinAlgorithm::kHash || join->algorithm == JoinAlgorithm::kRange);
}

void add_transfers(Node& sender, KeyFilter test, const Node& rows, bool is_sideways, std::vector<Transfer>& transfers) {
  for (const ValueOrigin& origin : find_origins(rows, ExprPtr(test.detail))) {
    const ExprPtr narrow = without_widening(origin.value);
    test.detail = narrow->is_column() ? narrow : origin.value;
    test.column = origin.column;
    transfers.push_back({&sender, test, origin, is_sideways});
  }
}

void add_downward(Node& node, std::vector<Transfer>& transfers) {
  const Join& join = *node.as<Join>();
  if (!drops_unmatched(join, 1 - join.master)) return;
  for (const KeyFilter& test : tests_of_detail(node))
    add_transfers(node, test, *node.children[1 - join.master], false, transfers);
}

// The Joiners whose masters hold every value that the column has in the node's rows, each with that value.
void find_confining(Node& node, ExprPtr value, std::vector<std::pair<Node*, ExprPtr>>& found) {
  value = without_widening(value);
  if (!value->is_column()) return;
  const auto* compute = node.as<Compute>();
  const auto* aggregate = node.as<Aggregate>();
  if (compute != nullptr || (aggregate != nullptr && aggregate->seeds.empty())) {
    const std::vector<Definition>& definitions = compute != nullptr ? compute->columns : aggregate->keys;
    const auto own = std::ranges::find(definitions, value->column, &Definition::id);
    if (own != definitions.end() || compute != nullptr)
      find_confining(*node.children[0], own != definitions.end() ? own->expr : value, found);
  }
  if (node.as<Filter>() != nullptr) find_confining(*node.children[0], value, found);
  const auto* join = node.as<Join>();
  if (join == nullptr || !is_sender(node) || (join->type == JoinType::kMark && value->column == join->mark)) return;
  const size_t side = side_giving(node, value->column);
  if (side == join->master) return void(found.emplace_back(&node, value));
  for (const JoinKey& key :
       drops_unmatched(*join, side) && passes_columns(node, side) ? join->keys : std::vector<JoinKey>()) {
    if (expression::same(*without_widening(side == 0 ? key.left : key.right), *value))
      found.emplace_back(&node, side == 0 ? key.right : key.left);
  }
  find_confining(*node.children[side], value, found);
}

void add_sideways(Node& node, std::vector<Transfer>& transfers) {
  const Join& join = *node.as<Join>();
  if (!drops_unmatched(join, join.master) || join.keeps_right) return;
  for (const JoinKey& key : join.keys) {
    std::vector<std::pair<Node*, ExprPtr>> senders;
    if (!key.null_safe)
      find_confining(*node.children[1 - join.master], join.master == 0 ? key.right : key.left, senders);
    for (const auto& [sender, value] : senders)
      add_transfers(*sender, {value, join.master == 0 ? key.left : key.right}, *node.children[join.master], true,
                    transfers);
  }
}

class KeySender {
 public:
  explicit KeySender(Statistics& statistics) : statistics_(statistics) {}

  void send(const Transfer& transfer) {
    Join& join = *transfer.sender->as<Join>();
    const double rows = transfer.target.scan->estimated_rows;
    const auto narrows = [&] {
      return statistics_.share_among(transfer.test.detail, transfer.test.master, transfer.master_rows()) <=
             kMostUsefulShare;
    };
    const bool can_sieve = transfer.is_key() && rows >= kLeastSievedRows && transfer.master_rows() <= rows &&
                           sieve_alike(transfer.test.detail->type, transfer.test.master->type);
    const bool to_source = transfer.is_of_few_keys() && transfer.table().can_skip_by(transfer.target.position) &&
                           (!transfer.is_sideways || transfer.table().sendable() == nullptr);
    // A whole table of keys drops no row that refers to it.
    const bool is_in_vain = transfer.is_key() && transfer.table().sendable() == nullptr &&
                            transfer.master_rows() >= kBatchRows &&
                            has_sure_size(*transfer.sender->children[join.master]) && !narrows();
    if (is_in_vain || !(can_sieve || to_source) || (transfer.is_sideways && !(transfer.is_key() && narrows()))) return;
    const bool waits = to_source || transfer.is_sideways || transfer.target.is_cached;
    if (waits && !start_waiting(transfer)) return;
    if (to_source) {
      join.key_filters.push_back(transfer.test);
      join.key_filters.back().lists = transfer.is_key() && transfer.table().takes_key_lists();
    }
    if (!can_sieve) return;
    if (transfer.is_of_few_keys() || narrows())
      join.sieves.push_back({{transfer.test.master}, {transfer.test.column}, waits});
    if (transfer.is_sideways) return;
    Sieve& together = compound_sieves_[{transfer.sender, transfer.target.scan}];
    together.master.push_back(transfer.test.master);
    together.columns.push_back(transfer.test.column);
    together.waits |= waits;
  }

  // Keys that each pass most rows may pass few together.
  void add_compound_sieves(Node& sender) {
    for (auto each = compound_sieves_.lower_bound({&sender, nullptr});
         each != compound_sieves_.end() && each->first.first == &sender; ++each) {
      if (each->second.columns.size() > 1) sender.as<Join>()->sieves.push_back(std::move(each->second));
    }
  }

 private:
  // False if the master could then never end.
  bool start_waiting(const Transfer& transfer) {
    std::unordered_set<const Node*> seen;
    if ((has_sideways_ || transfer.is_sideways) && needs(*transfer.sender, *transfer.target.scan, seen)) return false;
    has_sideways_ |= transfer.is_sideways;
    awaited_.emplace(transfer.target.scan, transfer.sender);
    double& most_rows = transfer.sender->as<Join>()->most_awaited_rows;
    most_rows = std::max({most_rows, transfer.target.scan->estimated_rows, double{connectors::kMostListedValues}});
    return true;
  }

  bool needs(const Node& sender, const Node& scan, std::unordered_set<const Node*>& seen) const {
    if (!seen.insert(&sender).second) return false;
    bool found = false;
    for_each_node(*sender.children[sender.as<Join>()->master], [&](const Node& node) {
      found |= &node == &scan;
      for (auto [next, end] = awaited_.equal_range(&node); next != end && !found; ++next)
        found = needs(*next->second, scan, seen);
    });
    return found;
  }

  Statistics& statistics_;
  std::unordered_multimap<const Node*, const Node*> awaited_;  // the Joiners that each Scan waits for
  bool has_sideways_ = false;
  std::map<std::pair<const Node*, const Node*>, Sieve> compound_sieves_;
};

void find_senders(Node& node, std::vector<Node*>& senders) {
  for (const NodePtr& child : node.children) find_senders(*child, senders);
  if (is_sender(node)) senders.push_back(&node);
}

}  // namespace

bool has_sure_size(const Node& node) {
  if (node.as<Compute>() != nullptr || node.as<Sort>() != nullptr || node.as<Window>() != nullptr)
    return has_sure_size(*node.children[0]);
  const auto* scan = node.as<Scan>();
  return node.as<Values>() != nullptr ||
         (scan != nullptr && scan->conditions.empty() && scan->table->remote() == nullptr);
}

bool can_list_keys(const Node& join) {
  std::vector<Transfer> transfers;
  add_downward(const_cast<Node&>(join), transfers);
  return std::ranges::any_of(transfers, [](const Transfer& each) {
    return each.test.test == KeyFilter::Test::kAmong && each.is_of_few_keys() &&
           each.table().can_skip_by(each.target.position) &&
           ((each.is_key() && each.table().takes_key_lists()) || each.master_rows() <= connectors::kMostListedValues);
  });
}

void send_keys(Node& root, Statistics& statistics) {
  constexpr size_t kMostSidewaysSenders = 128;
  std::vector<Node*> senders;
  find_senders(root, senders);
  std::vector<Transfer> transfers;
  for (Node* sender : senders) {
    add_downward(*sender, transfers);
    if (senders.size() <= kMostSidewaysSenders) add_sideways(*sender, transfers);
  }
  // Of two masters that could narrow each other, the smaller comes first.
  std::ranges::stable_sort(transfers, {}, &Transfer::master_rows);
  KeySender key_sender(statistics);
  std::set<std::tuple<const Node*, size_t, ColumnId, KeyFilter::Test>> sent;
  for (const Transfer& each : transfers) {
    if (sent.emplace(each.sender, each.test.master->hash, each.test.column, each.test.test).second)
      key_sender.send(each);
  }
  for (Node* sender : senders) key_sender.add_compound_sieves(*sender);
}

}  // namespace tenon::planner
