// The rows of each operator, and the distinct values of its columns.
#include "planner/statistics/statistics.h"

#include <cmath>

#include "core/deep_thread.h"
#include "planner/ordering.h"
#include "planner/passes.h"
#include "types/arrays/array.h"

namespace tenon::planner {
namespace {

constexpr double kUnknownRows = 1000;
constexpr double kUnknownRounds = 10;
constexpr double kUnknownTextBytes = 20;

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

// How many of so many equally frequent values some rows have.
double values_drawn(double values, double rows) { return -values * std::expm1(-rows / values); }

}  // namespace

ColumnValues& Statistics::values_of(const std::shared_ptr<const connectors::Table>& table, size_t column) {
  return values_.try_emplace({table.get(), column}, table, column).first->second;
}

Statistics::Origin* Statistics::origin_of(const ExprPtr& expr) {
  const auto found = origins_.find(expr->sole_column);
  return found == origins_.end() ? nullptr : &found->second;
}

Statistics::Origin* Statistics::unchanged_origin_of(const ExprPtr& expr) {
  const ExprPtr own = without_widening(expr);
  Origin* origin = own->is_column() ? origin_of(own) : nullptr;
  return origin != nullptr && origin->table && !origin->is_changed ? origin : nullptr;
}

Vector Statistics::sample_of(const Origin& origin) {
  const Vector& all = values_of(origin).sample();
  return origin.lineage->sampled && all.size() > 0 ? all.take(*origin.lineage->sampled) : all;
}

void Statistics::inherit(ColumnId id, const ExprPtr& expr) {
  const Origin* origin = origin_of(expr);
  if (expr->is_constant()) origins_[id] = {.lineage = std::make_shared<Lineage>(Lineage{1}), .most_distinct = 1};
  if (origin == nullptr) return;
  Origin own = *origin;
  own.is_changed |= !without_widening(expr)->is_column();
  origins_[id] = std::move(own);
}

double Statistics::distinct_of(Origin& origin) {
  constexpr size_t kTellingRows = 8;
  const Lineage& lineage = *origin.lineage;
  const double most = std::min(origin.most_distinct, lineage.rows);
  if (!origin.table || most <= 1) return std::max(most, 1.0);
  ColumnValues& values = values_of(origin);
  const double all = std::max(values.distinct() * origin.own_share, 1.0);
  const double rows = values.rows() * origin.own_share;
  // A value is left unless all its rows are gone.
  const double left = all * (1 - std::pow(1 - std::min(lineage.rows / rows, 1.0), rows / all));
  // A condition on one column may leave few values of another, as a range of days does of years.
  if (!origin.sampled_distinct && lineage.sampled && lineage.sampled->size() >= kTellingRows && !values.is_key_like() &&
      !values.summary().is_clustered && values.sample().size() > 0) {
    const double passed =
        values.rows() * static_cast<double>(lineage.sampled->size()) / static_cast<double>(values.sample().size());
    origin.sampled_distinct = distinct_from_sample(sample_of(origin), passed);
  }
  return std::max(std::min({most, left, origin.sampled_distinct.value_or(kMostRows)}), 1.0);
}

double Statistics::distinct_of(const ExprPtr& expr, double otherwise) {
  if (expr->is_constant()) return 1;
  if (expr->type.id == TypeId::kBoolean) return 2;
  Origin* origin = origin_of(expr);
  if (origin == nullptr) return otherwise;
  const expression::FunctionId id = expr->function_id();
  const bool keeps_apart = expr->is_column() || expr->is_call("casefold") || id == expression::FunctionId::kAdd ||
                           id == expression::FunctionId::kSubtract ||
                           (id == expression::FunctionId::kCast && expr->type.id != TypeId::kDate);
  return keeps_apart ? distinct_of(*origin) : std::min(distinct_of(*origin), otherwise);
}

double Statistics::distinct(const Exprs& exprs, double rows) {
  // The columns of one Scan together have no more values than it has rows.
  std::unordered_map<const Lineage*, double> by_lineage;
  for (const ExprPtr& expr : exprs) {
    const Origin* origin = origin_of(expr);
    const Lineage* lineage = origin != nullptr ? origin->lineage.get() : nullptr;
    double& values = by_lineage.try_emplace(lineage, 1).first->second;
    values =
        std::min(values * distinct_of(expr, std::max(rows / 10, 10.0)), lineage != nullptr ? lineage->rows : kMostRows);
  }
  double product = 1;
  for (const auto& [lineage, values] : by_lineage) product = std::min(product * std::max(values, 1.0), kMostRows);
  return std::max(by_lineage.size() > 1 ? values_drawn(product, rows) : std::min(product, rows), 1.0);
}

double Statistics::likely_groups(const std::vector<Definition>& keys, double rows) {
  std::vector<double> counts;
  for (const Definition& key : keys) {
    const Origin* origin = origin_of(key.expr);
    const double most = origin != nullptr && origin->is_changed ? std::sqrt(rows) : rows;
    counts.push_back(std::min(distinct_of(key.expr, std::sqrt(rows)), most));
  }
  std::ranges::sort(counts, std::greater());
  double groups = 1;
  for (size_t i = 0; i < counts.size(); ++i) groups *= std::pow(counts[i], std::exp2(-static_cast<double>(i)));
  return std::clamp(groups, 1.0, std::max(rows, 1.0));
}

double Statistics::width(ColumnId id) {
  const Type type = columns_.type(id);
  if (type.storage() != Storage::kText) return static_cast<double>(type.width());
  const Origin* origin = unchanged_origin_of(columns_.ref(id));
  const std::optional<double> bytes = origin != nullptr ? values_of(*origin).text_bytes() : std::nullopt;
  return bytes ? sizeof(uint32_t) + *bytes : kUnknownTextBytes;
}

double Statistics::scan_rows(const Scan& scan) {
  const double rows = std::max(scan.table->estimated_rows(), 1.0);
  const auto lineage = std::make_shared<Lineage>(Lineage{rows});
  for (size_t column = 0; column < scan.ids.size(); ++column) {
    // A column of a query that is sent to a server keeps the origin that it had before.
    const auto [origin, is_new] = origins_.try_emplace(scan.ids[column]);
    if (is_new || origin->second.table == scan.table) origin->second = {scan.table, column, lineage};
  }
  if (scan.conditions.empty()) return rows;
  // A sample misses most values of a clustered column, but its bounds tell.
  Exprs on_clustered;
  Exprs others;
  for (const ExprPtr& condition : scan.conditions) {
    const Origin* origin = origin_of(condition);
    const bool is_clustered = origin != nullptr && origin->table == scan.table &&
                              values_of(*origin).summary().is_clustered && values_of(*origin).span() &&
                              condition->node_count <= 4;
    (is_clustered ? on_clustered : others).push_back(condition);
  }
  Lineage passed;
  passed.rows = rows * selectivity(expression::make_and(on_clustered)) * sampled_selectivity(scan, others, passed);
  narrow_by_conditions(scan.conditions);
  return (*lineage = std::move(passed)).rows;
}

// Each reader's filters narrow its own columns.
void Statistics::inherit_shared(const SharedRead& read) {
  std::unordered_map<const Lineage*, std::shared_ptr<Lineage>> copies;
  if (read.ids == read.shared->columns) return;
  for (size_t i = 0; i < read.ids.size(); ++i) {
    inherit(read.ids[i], columns_.ref(read.shared->columns[i]));
    Origin* origin = origin_of(columns_.ref(read.ids[i]));
    if (origin == nullptr) continue;
    std::shared_ptr<Lineage>& copy = copies[origin->lineage.get()];
    origin->lineage = copy ? copy : copy = std::make_shared<Lineage>(*origin->lineage);
  }
}

// The branches mostly hold the same kind of values, so the largest stands for all.
void Statistics::inherit_united(const Node& node) {
  const Union& all = *node.as<Union>();
  const auto rows = [](const NodePtr& child) { return child->estimated_rows; };
  const size_t largest = std::ranges::max_element(node.children, {}, rows) - node.children.begin();
  for (size_t i = 0; i < all.ids.size(); ++i) {
    inherit(all.ids[i], columns_.ref(all.inputs[largest][i]));
    Origin* origin = origin_of(columns_.ref(all.ids[i]));
    if (origin == nullptr || origin->table) continue;
    origin->most_distinct *= static_cast<double>(node.children.size());
    origin->lineage = std::make_shared<Lineage>(Lineage{origin->most_distinct});
  }
}

double Statistics::rows_of(const Node& node) {
  if (const auto* scan = node.as<Scan>()) return scan_rows(*scan);
  if (const auto* values = node.as<Values>()) return static_cast<double>(values->rows.size());
  if (node.as<Join>() != nullptr) return join_rows(node);
  if (node.as<WorkTable>() != nullptr) return kUnknownRounds;
  if (const auto* read = node.as<SharedRead>()) {
    inherit_shared(*read);
    return read->shared->plan->estimated_rows;
  }
  double rows = 0;
  for (const NodePtr& child : node.children) rows += child->estimated_rows;
  if (const auto* filter = node.as<Filter>()) return rows * selectivity(expression::make_and(filter->conditions));
  if (const auto* series = node.as<Series>()) return rows * series_length(*series);
  if (const auto* unnest = node.as<Unnest>()) return rows * unnest_length(*unnest);
  if (const auto* limit = node.as<Limit>())
    return limit->count ? std::min(rows, static_cast<double>(*limit->count)) : rows;
  if (node.as<Recursion>() != nullptr) return rows * kUnknownRounds;
  if (node.as<Union>() != nullptr) inherit_united(node);
  if (const auto* expand = node.as<Expand>()) {
    const auto variants = static_cast<double>(expand->variants.size());
    for (size_t i = 0; i < expand->ids.size(); ++i) {
      const auto varied =
          std::ranges::find_if(expand->variants, [&](const Exprs& each) { return !each[i]->is_constant(); });
      if (varied != expand->variants.end()) {
        inherit(expand->ids[i], (*varied)[i]);
      } else {
        origins_[expand->ids[i]] = {.lineage = std::make_shared<Lineage>(Lineage{variants})};
      }
    }
    return rows * variants;
  }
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

void Statistics::estimate(Node& node) {
  node.estimated_rows = std::clamp(rows_of(node), 1.0, kMostRows);
  if (node.as<Join>() != nullptr) narrow_by_join(node);
}

void Statistics::estimate_tree(Node& node) {
  check_stack_depth();
  for (const NodePtr& child : node.children) estimate_tree(*child);
  estimate(node);
}

}  // namespace tenon::planner
