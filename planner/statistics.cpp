#include "planner/statistics.h"

#include <cmath>

#include "expression/evaluate.h"
#include "planner/passes.h"
#include "types/arrays/array.h"
#include "vector/hash.h"

namespace tenon::planner {
namespace {

constexpr double kEqualitySelectivity = 0.1;
constexpr double kOtherSelectivity = 0.33;
constexpr double kUnknownRows = 1000;
constexpr double kUnknownTextBytes = 20;
constexpr double kMostRows = 1e100;

// Haas and Stokes's estimator. A file is sampled in pieces, where one key's rows often lie together, so a run of equal
// values counts as one row.
double distinct_from_sample(const Vector& sample, double table_rows) {
  std::vector<uint64_t> hashes(sample.size());
  hash_rows({&sample, 1}, hashes.size(), hashes.data());
  hashes.erase(std::unique(hashes.begin(), hashes.end()), hashes.end());
  std::sort(hashes.begin(), hashes.end());
  double distinct = 0;
  double seen_once = 0;
  for (size_t i = 0; i < hashes.size(); ++i) {
    if (i > 0 && hashes[i] == hashes[i - 1]) continue;
    ++distinct;
    seen_once += i + 1 == hashes.size() || hashes[i] != hashes[i + 1] ? 1 : 0;
  }
  if (distinct <= 1) return 1;
  const auto runs = static_cast<double>(hashes.size());
  const double sampled_share = std::min(static_cast<double>(sample.size()) / table_rows, 1.0);
  return runs * distinct / (runs - seen_once + seen_once * sampled_share);
}

double series_length(const Series& series) {
  if (!series.start->type.is_integer() || !series.start->is_constant() || !series.stop->is_constant() ||
      !series.step->is_constant()) {
    return series.start->is_constant() && series.stop->is_constant() ? kUnknownRows : 10;
  }
  const auto number = [](const ExprPtr& e) {
    return e->value.is_null() ? 0 : cast(e->value, TypeId::kDouble).get<double>();
  };
  return number(series.step) == 0 ? 0 : (number(series.stop) - number(series.start)) / number(series.step) + 1;
}

double unnest_length(const Unnest& unnest) {
  double longest = 0;
  for (const Series& series : unnest.series) longest = std::max(longest, series_length(series));
  for (const auto& [id, array] : unnest.arrays)
    longest =
        std::max(longest, array->is_constant() ? static_cast<double>(ArrayView(array->value.string()).size()) : 10);
  return longest;
}

}  // namespace

Statistics::Origin* Statistics::origin_of(const ExprPtr& expr) {
  const bool drops_time = expr->type.id == TypeId::kDate;
  if ((expr->is_call("cast") && !drops_time) || expr->is_call("casefold")) return origin_of(expr->args[0]);
  const auto found = expr->is_column() ? origins_.find(expr->column) : origins_.end();
  return found == origins_.end() ? nullptr : &found->second;
}

void Statistics::inherit(ColumnId id, const ExprPtr& expr) {
  if (const Origin* origin = origin_of(expr)) origins_.emplace(id, Origin(*origin));
}

double Statistics::distinct_at_origin(const ExprPtr& expr, double otherwise) {
  if (expr->is_constant()) return 1;
  if (expr->type.id == TypeId::kBoolean) return 2;
  Origin* origin = origin_of(expr);
  if (origin == nullptr) return otherwise;
  if (!origin->distinct) origin->distinct = origin->table->distinct_values(origin->column);
  if (!origin->distinct) {
    const bool is_key = origin->table->describe().primary_key == std::vector{origin->column};
    const Batch& sample = origin->table->sample();
    origin->distinct =
        is_key || sample.size == 0 ? origin->rows : distinct_from_sample(sample.columns[origin->column], origin->rows);
  }
  return std::max(*origin->distinct, 1.0);
}

double Statistics::distinct(const Exprs& exprs, double rows) {
  double product = 1;
  for (const ExprPtr& expr : exprs)
    product = std::min(product * distinct_at_origin(expr, std::max(rows / 10, 10.0)), rows);
  return std::max(product, 1.0);
}

double Statistics::likely_groups(const std::vector<Definition>& keys, double rows) {
  std::vector<double> counts;
  for (const Definition& key : keys) counts.push_back(std::min(distinct_at_origin(key.expr, std::sqrt(rows)), rows));
  std::ranges::sort(counts, std::greater());
  double groups = 1;
  for (size_t i = 0; i < counts.size(); ++i) groups *= std::pow(counts[i], std::exp2(-static_cast<double>(i)));
  return std::clamp(groups, 1.0, std::max(rows, 1.0));
}

double Statistics::width(ColumnId id) {
  const Type type = columns_.type(id);
  if (type.storage() != Storage::kText) return static_cast<double>(type.width());
  const Origin* origin = origin_of(columns_.ref(id));
  if (origin == nullptr || origin->table->sample().size == 0) return kUnknownTextBytes;
  const Vector& sample = origin->table->sample().columns[origin->column];
  if (sample.type().storage() != Storage::kText) return kUnknownTextBytes;
  double bytes = 0;
  for (const Text& text : std::span(sample.data<Text>(), sample.size())) bytes += text.size();
  return sizeof(uint32_t) + bytes / static_cast<double>(sample.size());
}

double Statistics::key_selectivity(const std::vector<JoinKey>& keys, double left_rows, double right_rows) {
  double product = 1;
  double largest = 1;
  double smaller_table = kMostRows;
  for (const JoinKey& key : keys) {
    const double values = std::max(distinct_at_origin(key.left, left_rows), distinct_at_origin(key.right, right_rows));
    product *= values;
    largest = std::max(largest, values);
    const Origin* left = origin_of(key.left);
    const Origin* right = origin_of(key.right);
    smaller_table = std::min(
        {smaller_table, left != nullptr ? left->rows : left_rows, right != nullptr ? right->rows : right_rows});
  }
  // The columns of a compound key are seldom independent: together they usually just name a row of the smaller table.
  return 1 / std::max(largest, std::min(product, smaller_table));
}

double Statistics::selectivity(const ExprPtr& condition) {
  const bool any = condition->kind == expression::Kind::kOr;
  if (any || condition->kind == expression::Kind::kAnd) {
    double share = 1;
    for (const ExprPtr& arg : condition->args) share *= any ? 1 - selectivity(arg) : selectivity(arg);
    return any ? 1 - share : share;
  }
  if (condition->is_call("<>") || condition->is_call("IS NOT NULL")) return 1 - kEqualitySelectivity;
  if (!condition->is_call("=")) return kOtherSelectivity;
  const double unknown = 1 / kEqualitySelectivity;
  return 1 / std::max(distinct_at_origin(condition->args[0], unknown), distinct_at_origin(condition->args[1], unknown));
}

double Statistics::scan_rows(const Scan& scan) {
  const double rows = std::max(scan.table->estimated_rows(), 1.0);
  // A column of a query that is sent to a server keeps the origin that it had before.
  for (size_t column = 0; column < scan.ids.size(); ++column)
    origins_.try_emplace(scan.ids[column], Origin{scan.table, column, rows});
  if (scan.conditions.empty()) return rows;
  const ExprPtr condition = expression::make_and(scan.conditions);
  const Batch& sample = scan.table->sample();
  if (sample.size == 0) return rows * selectivity(condition);
  try {
    const auto passed =
        static_cast<double>(expression::select(*expression::with_positions(condition, scan.ids), sample).size());
    return rows * std::max(passed, 0.5) / static_cast<double>(sample.size);
  } catch (const Error&) {
    // The query itself reports the error, if it comes to that row.
    return rows * selectivity(condition);
  }
}

double Statistics::join_rows(const Node& node) {
  const Join& join = *node.as<Join>();
  const double left = node.children[0]->estimated_rows;
  const double right = node.children[1]->estimated_rows;
  if (join.type == JoinType::kMark || join.type == JoinType::kSingle) return left;
  const auto [left_columns, right_columns] = split_by_side(node, free_columns(Node{Filter{join.conditions}}));
  std::vector<JoinKey> keys;
  double pairs = left * right;
  for (const ExprPtr& condition : join.conditions) {
    if (std::optional<JoinKey> key = as_key(condition, left_columns, right_columns)) {
      keys.push_back(std::move(*key));
    } else {
      pairs *= selectivity(condition);
    }
  }
  pairs *= key_selectivity(keys, left, right);
  switch (join.type) {
    case JoinType::kLeft: return std::max(pairs, left);
    case JoinType::kRight: return std::max(pairs, right);
    case JoinType::kFull: return std::max({pairs, left, right});
    case JoinType::kSemi: return std::min(pairs, left);
    case JoinType::kAnti: return std::max(left - pairs, left * kOtherSelectivity);
    default: return pairs;
  }
}

double Statistics::rows_of(const Node& node) {
  if (const auto* scan = node.as<Scan>()) return scan_rows(*scan);
  if (const auto* values = node.as<Values>()) return static_cast<double>(values->rows.size());
  if (node.as<Join>() != nullptr) return join_rows(node);
  if (node.as<WorkTable>() != nullptr) return 1 / kEqualitySelectivity;
  if (const auto* read = node.as<SharedRead>()) {
    for (size_t i = 0; i < read->ids.size(); ++i) inherit(read->ids[i], columns_.ref(read->shared->columns[i]));
    return read->shared->plan->estimated_rows;
  }
  double rows = 0;
  for (const NodePtr& child : node.children) rows += child->estimated_rows;
  if (const auto* filter = node.as<Filter>()) return rows * selectivity(expression::make_and(filter->conditions));
  if (const auto* series = node.as<Series>()) return rows * series_length(*series);
  if (const auto* unnest = node.as<Unnest>()) return rows * unnest_length(*unnest);
  if (const auto* expand = node.as<Expand>()) return rows * static_cast<double>(expand->variants.size());
  if (const auto* limit = node.as<Limit>())
    return limit->count ? std::min(rows, static_cast<double>(*limit->count)) : rows;
  if (node.as<Recursion>() != nullptr) return rows / kEqualitySelectivity;
  if (const auto* compute = node.as<Compute>()) {
    for (const Definition& column : compute->columns) inherit(column.id, column.expr);
  }
  const auto* aggregate = node.as<Aggregate>();
  if (aggregate == nullptr) return rows;
  Exprs keys;
  for (const Definition& key : aggregate->keys) {
    keys.push_back(key.expr);
    inherit(key.id, key.expr);
  }
  return distinct(keys, rows);
}

void Statistics::estimate(Node& node) { node.estimated_rows = std::clamp(rows_of(node), 1.0, kMostRows); }

}  // namespace tenon::planner
