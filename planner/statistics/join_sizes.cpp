// The part of Statistics that tells how many rows of a join's two sides meet.
#include <utility>
#include "planner/conditions.h"
#include "planner/passes.h"

namespace tenon::planner {
namespace {

constexpr double kLeastUnmatchedShare = 0.2;

// Calls `visit` with how often each list has a value, for those that both have.
template <typename Visit>
void for_each_shared(std::span<const uint64_t> first, std::span<const uint64_t> second, Visit visit) {
  while (!first.empty()) {
    const size_t count = std::ranges::find_if(first, [&](uint64_t hash) { return hash != first[0]; }) - first.begin();
    const auto others = std::ranges::equal_range(second, first[0]);
    if (!others.empty()) visit(static_cast<double>(count), static_cast<double>(others.size()));
    first = first.subspan(count);
  }
}

}  // namespace

// Each value of the other side is taken to be among the key's, as far as their ranges overlap. A calendar, for one,
// reaches far beyond the days that have facts, and a filter on it keeps days that do.
double Statistics::selectivity_with_key(const Origin& left, const Origin& right) {
  constexpr double kMostTellingOverlap = 0.5;
  double share = 1;
  double values = 1;
  for (const auto& [own, other] : {std::pair(&left, &right), {&right, &left}}) {
    ColumnValues& column = values_of(*own);
    const std::optional<Span> other_span = column.span() ? values_of(*other).span() : std::nullopt;
    double overlap = other_span ? column.span()->share_within(*other_span, column.unit()) : 1;
    if (overlap == 0 || overlap > kMostTellingOverlap) overlap = 1;
    values = std::max(values, column.distinct() * own->own_share * overlap);
    if (overlap == 1) continue;
    const Vector passed = own->lineage->sampled ? sample_of(*own) : Vector();
    double within = 1;
    for (size_t row = 0; row < passed.size(); ++row)
      within += other_span->holds(place_of(passed.value(row)).value_or(-kMostRows)) ? 1 : 0;
    share *= own->lineage->sampled ? within / static_cast<double>(passed.size() + 1) : overlap;
  }
  return share / values;
}

// Values that are frequent on both sides make most pairs of a skewed join.
double Statistics::selectivity_with_skew(const Origin& left, const Origin& right, double even) {
  constexpr double kFrequent = 3;
  if (values_of(left).summary().is_clustered || values_of(right).summary().is_clustered) return even;
  const std::array runs{sorted_runs(sample_of(left)), sorted_runs(sample_of(right))};
  const std::array sizes{static_cast<double>(runs[0].size()), static_cast<double>(runs[1].size())};
  // Every value of a table that is sampled whole is known.
  const std::array is_whole{values_of(left).is_sampled_whole(), values_of(right).is_sampled_whole()};
  double pairs = 0;
  std::array others{1.0, 1.0};
  for_each_shared(runs[0], runs[1], [&](double first, double second) {
    if ((first < kFrequent && !is_whole[0]) || (second < kFrequent && !is_whole[1])) return;
    pairs += first / sizes[0] * second / sizes[1];
    others = {others[0] - first / sizes[0], others[1] - second / sizes[1]};
  });
  return pairs + std::max(even * others[0] * others[1], 0.0);
}

double Statistics::pair_selectivity(const JoinKey& key, double left_rows, double right_rows) {
  const Origin* left = unchanged_origin_of(key.left);
  const Origin* right = unchanged_origin_of(key.right);
  const auto contained = [&] {
    return 1 / std::max(distinct_of(key.left, left_rows), distinct_of(key.right, right_rows));
  };
  if (left == nullptr || right == nullptr) return contained();
  ColumnValues& first = values_of(*left);
  ColumnValues& second = values_of(*right);
  const double present = key.null_safe ? 1 : std::max((1 - first.null_share()) * (1 - second.null_share()), 1e-3);
  if (!first.is_key_like() && !second.is_key_like()) return present * selectivity_with_skew(*left, *right, contained());
  if (&first == &second) return present * contained();
  const double even = selectivity_with_key(*left, *right);
  const auto picks_keys = [&](const Origin& origin) {
    return origin.lineage->sampled && values_of(origin).is_sampled_whole();
  };
  return present * (picks_keys(*left) || picks_keys(*right) ? selectivity_with_skew(*left, *right, even) : even);
}

double Statistics::key_selectivity(const std::vector<JoinKey>& keys, double left_rows, double right_rows) {
  double product = 1;
  double least = 1;
  for (const JoinKey& key : keys) {
    const double share = std::max(pair_selectivity(key, left_rows, right_rows), 1 / kMostRows);
    product *= share;
    least = std::min(least, share);
  }
  // The columns of a compound key are seldom independent: together they usually just name a row of the smaller table.
  const auto table_rows = [&](ExprPtr JoinKey::*side, double rows) {
    const Origin* first = keys.empty() ? nullptr : unchanged_origin_of(keys[0].*side);
    const bool is_of_one_scan = first != nullptr && std::ranges::all_of(keys, [&](const JoinKey& key) {
                                  const Origin* origin = origin_of(key.*side);
                                  return origin != nullptr && origin->lineage == first->lineage;
                                });
    return is_of_one_scan ? values_of(*first).rows() : rows;
  };
  return std::min(least, std::max(product, 1 / std::min(table_rows(&JoinKey::left, left_rows),
                                                        table_rows(&JoinKey::right, right_rows))));
}

double Statistics::rows_for_each(JoinType type, const std::vector<JoinKey>& keys, double other_selectivity,
                                 double left_rows, double right_rows) {
  if (type == JoinType::kMark || type == JoinType::kSingle) return 1;
  const double by_keys = key_selectivity(keys, left_rows, right_rows);
  const double matches = right_rows * by_keys * other_selectivity;
  if (type != JoinType::kSemi && type != JoinType::kAnti)
    return type == JoinType::kLeft ? std::max(matches, 1.0) : matches;
  Exprs values;
  for (const JoinKey& key : keys) values.push_back(key.right);
  const double matched = std::min({distinct(values, right_rows) * by_keys, matches, 1.0});
  return type == JoinType::kSemi ? matched : std::max(1 - matched, kLeastUnmatchedShare);
}

double Statistics::share_among(const ExprPtr& column, const ExprPtr& key, double key_rows) {
  const Origin* own = unchanged_origin_of(column);
  if (own == nullptr) return 1;
  const Origin* other = unchanged_origin_of(key);
  const bool has_key = other != nullptr && values_of(*other).is_key_like();
  const double each = has_key ? selectivity_with_key(*own, *other) : 1 / values_of(*own).distinct();
  return std::min(std::min(distinct_of(key, key_rows), key_rows) * each, 1.0);
}

double Statistics::join_rows(const Node& node) {
  const JoinType type = node.as<Join>()->type;
  const double left = node.children[0]->estimated_rows;
  const double right = node.children[1]->estimated_rows;
  if (type == JoinType::kMark || type == JoinType::kSingle) return left;
  const auto [keys, others] = split_conditions(node);
  const double rows = left * rows_for_each(type, keys, selectivity(expression::make_and(others)), left, right);
  return std::max(
      {rows, type == JoinType::kFull ? left : 0, type == JoinType::kFull || type == JoinType::kRight ? right : 0});
}

// Both sides keep only the keys that the other has, and a table keeps no more rows than its key has values.
void Statistics::narrow_by_join(const Node& node) {
  if (node.as<Join>()->type != JoinType::kInner && node.as<Join>()->type != JoinType::kSemi) return;
  for (const JoinKey& key : split_conditions(node).first) {
    const std::array origins{unchanged_origin_of(key.left), unchanged_origin_of(key.right)};
    if (origins[0] == nullptr || origins[1] == nullptr) continue;
    const double shared = std::min({distinct_of(*origins[0]), distinct_of(*origins[1]), node.estimated_rows});
    for (Origin* origin : origins) {
      narrowings_.push_back({&node, nullptr, &origin->most_distinct, std::exchange(origin->most_distinct, shared)});
      if (values_of(*origin).is_key_like()) {
        const double rows = shared * values_of(*origin).rows() / values_of(*origin).distinct();
        double& left = origin->lineage->rows;
        narrowings_.push_back({&node, origin->lineage, &left, std::exchange(left, std::min(left, rows))});
      }
    }
  }
}

double Statistics::distinct_in(const Node& tree, const Exprs& exprs) {
  std::unordered_set<const double*> wanted;
  for (const ExprPtr& expr : exprs) {
    if (const Origin* origin = origin_of(expr)) wanted.insert({&origin->most_distinct, &origin->lineage->rows});
  }
  std::unordered_set<const Node*> inside;
  std::vector<std::pair<double*, double>> undone;
  for (auto last = narrowings_.rbegin(); last != narrowings_.rend(); ++last) {
    if (!wanted.contains(last->figure)) continue;
    if (inside.empty()) for_each_node(tree, [&](const Node& node) { inside.insert(&node); });
    inside.contains(last->join) ? void(wanted.erase(last->figure))
                                : void(undone.emplace_back(last->figure, std::exchange(*last->figure, last->before)));
  }
  const double count = distinct(exprs, tree.estimated_rows);
  for (auto last = undone.rbegin(); last != undone.rend(); ++last) *last->first = last->second;
  return count;
}

}  // namespace tenon::planner
