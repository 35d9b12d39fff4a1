// Sends each largest subtree whose tables lie on one server to that server, as one SELECT.
//
// A Fragment is that SELECT as far as the subtree has been climbed. It takes its clauses in SQL's own order, so it
// never needs a subquery in FROM. Where the next node does not fit, the subtree becomes a Scan of the Fragment.
#include <fmt/format.h>

#include <utility>

#include "connectors/remote/sql_table.h"
#include "core/deep_thread.h"
#include "planner/passes.h"
#include "planner/remote_expression.h"
#include "planner/source_filters.h"

namespace tenon::planner {
namespace {

using connectors::remote::Select;
using connectors::remote::SqlTable;

struct Fragment {
  // The last clause that it has.
  enum class Stage : uint8_t { kRows, kComputed, kGrouped, kSorted, kClosed };

  std::vector<std::shared_ptr<const connectors::Table>> tables;
  Select select;  // with a table's own columns while it is just a Scan
  RemoteValues values;
  Stage stage = Stage::kRows;
  bool has_join = false;
  bool is_grouped = false;
  std::string order_by;
  bool order_has_index = false;

  [[nodiscard]] const SqlTable& first() const { return *tables[0]->sendable(); }
  // Its table has a better scan of its own, and so far nothing else is asked.
  [[nodiscard]] bool is_better_scanned() const {
    return tables.size() == 1 && tables[0]->remote() == nullptr && !is_grouped;
  }
  [[nodiscard]] Translator translator() const { return {first().dialect(), values}; }
  // Adds all or none.
  [[nodiscard]] bool translate(const Exprs& conditions, std::vector<std::string>& into) const {
    std::vector<std::string> all = into;
    for (const ExprPtr& condition : conditions) {
      std::optional<std::string> sql = translator().condition(condition);
      if (!sql) return false;
      all.push_back(*std::move(sql));
    }
    into = std::move(all);
    return true;
  }
};
using Stage = Fragment::Stage;

class Sender {
 public:
  explicit Sender(bool sends_joins) : sends_joins_(sends_joins) {}

  void send(Node& root) {
    if (std::optional<Fragment> fragment = climb(root)) replace(root, *std::move(fragment));
  }

 private:
  std::optional<Fragment> climb(Node& node) {
    check_stack_depth();
    if (node.as<Scan>() != nullptr) return start(node);
    std::vector<std::optional<Fragment>> below;
    for (const NodePtr& child : node.children) below.push_back(climb(*child));
    if (below.size() == 1 && below[0] && extend(node, *below[0])) return std::move(below[0]);
    if (std::optional<Fragment> both =
            node.as<Join>() != nullptr && below[0] && below[1] ? join(node, *below[0], *below[1]) : std::nullopt)
      return both;
    for (size_t i = 0; i < below.size(); ++i) {
      if (below[i]) replace(*node.children[i], *std::move(below[i]));
    }
    return std::nullopt;
  }

  std::optional<Fragment> start(Node& node) {
    Scan& scan = *node.as<Scan>();
    const SqlTable* table = scan.table->sendable();
    if (table == nullptr || !table->dialect().traits.runs_queries) return std::nullopt;
    Fragment fragment{{scan.table}, table->under_alias(fmt::format("t{}", ++alias_count_))};
    for (size_t i = 0; i < scan.ids.size(); ++i)
      fragment.values.emplace(scan.ids[i], RemoteValue{fragment.select.columns[i]});
    if (fragment.is_better_scanned())
      return fragment.translate(scan.conditions, fragment.select.where) ? std::optional(fragment) : std::nullopt;
    std::erase_if(scan.conditions, [&](const ExprPtr& condition) {
      const std::optional<connectors::Filter> filter = as_source_filter(condition, scan);
      const auto indexed = filter ? condition_for(table->dialect(), fragment.select.columns[filter->column], *filter)
                                  : connectors::remote::Condition();
      if (indexed.support != connectors::Support::kExact) return fragment.translate({condition}, fragment.select.where);
      fragment.select.where.push_back(indexed.sql);
      return true;
    });
    if (scan.conditions.empty()) return fragment;
    replace(node, std::move(fragment));
    return std::nullopt;
  }

  // Leaves the fragment as it is if it returns false.
  static bool extend(const Node& node, Fragment& fragment) {
    if (const auto* filter = node.as<Filter>())
      return fragment.stage <= Stage::kComputed && fragment.translate(filter->conditions, fragment.select.where);
    if (const auto* compute = node.as<Compute>())
      return fragment.stage < Stage::kClosed && add_columns(*compute, fragment);
    if (node.as<Aggregate>() != nullptr) return fragment.stage <= Stage::kComputed && group(node, fragment);
    if (const auto* sort = node.as<Sort>()) return fragment.stage <= Stage::kGrouped && order(*sort, fragment);
    const auto* limit = node.as<Limit>();
    if (limit == nullptr || fragment.stage == Stage::kClosed || !limit->ties.empty()) return false;
    fragment.select.tail +=
        fmt::format("{} LIMIT {}{}", std::exchange(fragment.order_by, {}), limit->count.value_or(INT64_MAX),
                    limit->offset > 0 ? fmt::format(" OFFSET {}", limit->offset) : "");
    fragment.stage = Stage::kClosed;
    return true;
  }

  static bool add_columns(const Compute& compute, Fragment& fragment) {
    for (const Definition& column : compute.columns) {
      std::optional<RemoteValue> value = fragment.translator().value(column.expr);
      if (!value) return false;
      // Sources take a constant in GROUP BY or ORDER BY for a column's number.
      if (column.expr->is_constant()) value->key_sorts = false;
      fragment.values.emplace(column.id, *std::move(value));
      if (!column.expr->is_column()) fragment.stage = std::max(fragment.stage, Stage::kComputed);
    }
    return true;
  }

  static bool group(const Node& node, Fragment& fragment) {
    const Aggregate& aggregate = *node.as<Aggregate>();
    const Translator translator = fragment.translator();
    const bool shrinks =
        aggregate.keys.empty() ? !aggregate.calls.empty() : 2 * node.estimated_rows <= node.children[0]->estimated_rows;
    if (!shrinks || !aggregate.seeds.empty()) return false;
    RemoteValues values;
    std::vector<std::string> keys;
    for (const Definition& key : aggregate.keys) {
      const std::optional<RemoteValue> value = translator.sortable(key.expr);
      if (!value) return false;
      const bool has_index = aggregate.keys.size() == 1 && value->leads_index && !fragment.has_join;
      if (fragment.first().dialect().traits.groups_need_index && !has_index) return false;
      values.emplace(key.id, translator.from_key(keys.emplace_back(value->key), key.expr->type))
          .first->second.key_sorts = true;
    }
    for (const AggregateCall& call : aggregate.calls) {
      std::optional<RemoteValue> value = translator.aggregate(call);
      if (!value) return false;
      values.emplace(call.id, *std::move(value));
    }
    fragment.values = std::move(values);
    fragment.is_grouped = true;
    fragment.select.tail = keys.empty() ? " " : fmt::format(" GROUP BY {}", fmt::join(keys, ", "));
    fragment.stage = keys.empty() ? Stage::kClosed : Stage::kGrouped;
    return true;
  }

  static bool order(const Sort& sort, Fragment& fragment) {
    std::vector<std::string> items;
    bool has_index = false;
    for (const SortKey& key : sort.keys) {
      const std::optional<RemoteValue> value = fragment.translator().sortable(key.expr);
      if (!value) return false;
      has_index = sort.keys.size() == 1 && value->leads_index && value->key == value->sql && !fragment.has_join;
      items.push_back(fragment.first().dialect().order_item(value->key, key.direction, value->column.nullable));
    }
    if (items.empty()) return false;
    fragment.order_by = fmt::format(" ORDER BY {}", fmt::join(items, ", "));
    fragment.order_has_index = has_index;
    fragment.stage = Stage::kSorted;
    return true;
  }

  // The source must join by a key, in good time, and send no more than the two sides would.
  static bool join_pays(const Node& node, const Fragment& both, std::optional<size_t> inner_side) {
    constexpr double kCheapPairs = 1e6;
    const std::array sides{to_set(node.children[0]->output), to_set(node.children[1]->output)};
    const double left = node.children[0]->estimated_rows;
    const double right = node.children[1]->estimated_rows;
    const auto has_index = [&](const ExprPtr& key) {
      const std::optional<RemoteValue> value = both.translator().value(key);
      return value && value->leads_index && value->key == value->sql;
    };
    const auto is_quick = [&](const ExprPtr& condition) {
      const std::optional<JoinKey> key = as_key(condition, sides[0], sides[1]);
      if (!key || left * right <= kCheapPairs) return key.has_value();
      return !key->null_safe &&
             (!both.first().dialect().traits.joins_need_index || (inner_side != 1U && has_index(key->left)) ||
              (inner_side != 0U && has_index(key->right)));
    };
    const Exprs& conditions = node.as<Join>()->conditions;
    return node.estimated_rows <= 2 * (left + right) && std::any_of(conditions.begin(), conditions.end(), is_quick);
  }

  [[nodiscard]] std::optional<Fragment> join(const Node& node, const Fragment& first, const Fragment& second) const {
    constexpr size_t kMostTables = 30;
    const Join& op = *node.as<Join>();
    const bool exists = op.type == JoinType::kSemi || op.type == JoinType::kAnti;
    const bool is_outer = op.type == JoinType::kLeft || op.type == JoinType::kRight;
    if (!sends_joins_ || op.lookup || op.mark_condition || !(exists || is_outer || op.type == JoinType::kInner) ||
        first.stage != Stage::kRows || second.stage != Stage::kRows ||
        first.first().server().name() != second.first().server().name() ||
        first.tables.size() + second.tables.size() > kMostTables) {
      return std::nullopt;
    }
    const bool is_turned = op.type == JoinType::kRight;
    Fragment both = is_turned ? second : first;
    const Fragment& inner = is_turned ? first : second;
    both.tables.insert(both.tables.end(), inner.tables.begin(), inner.tables.end());
    for (auto [id, value] : inner.values) {
      value.column.nullable |= is_outer;
      both.values.emplace(id, std::move(value));
    }
    std::vector<std::string> on = inner.select.where;
    if (!join_pays(node, both, op.type == JoinType::kInner ? std::nullopt : std::optional<size_t>(is_turned ? 0 : 1)) ||
        !both.translate(op.conditions, on))
      return std::nullopt;
    if (exists) {
      both.select.where.push_back(fmt::format("{}EXISTS (SELECT 1 FROM {} WHERE {})",
                                              op.type == JoinType::kAnti ? "NOT " : "", inner.select.from,
                                              fmt::join(on, " AND ")));
    } else {
      both.select.from +=
          fmt::format("{} JOIN {} ON {}", is_outer ? " LEFT" : "",
                      inner.has_join ? "(" + inner.select.from + ")" : inner.select.from, fmt::join(on, " AND "));
      both.has_join = true;
    }
    return both;
  }

  // What only adds to the work or the bytes of the source stays in Tenon: computed columns, and sorting without an
  // index.
  static void replace(Node& node, Fragment fragment) {
    if (fragment.is_better_scanned()) return;
    const bool sorts_here = node.as<Sort>() != nullptr && !fragment.order_has_index;
    if (sorts_here) fragment.order_by.clear();
    if (sorts_here || node.as<Compute>() != nullptr) return replace(*node.children[0], std::move(fragment));
    if (auto* scan = node.as<Scan>()) {
      const double rows = scan->conditions.empty() ? node.estimated_rows : scan->table->describe().estimated_rows;
      scan->table = std::make_shared<SqlTable>(std::move(fragment.tables), std::move(fragment.select), rows);
      return;
    }
    Select select{
        .from = fragment.select.from, .where = fragment.select.where, .tail = fragment.select.tail + fragment.order_by};
    for (const ColumnId id : node.output) select.columns.push_back(fragment.values.at(id));
    std::vector<RelationId> relations;
    for_each_node(node, [&](const Node& part) {
      relations.insert(relations.end(), part.relations.begin(), part.relations.end());
    });
    const std::string server = fragment.first().server().name();
    node.op = Scan{std::make_shared<SqlTable>(std::move(fragment.tables), std::move(select), node.estimated_rows),
                   server, node.output};
    node.children.clear();
    node.relations = std::move(relations);
  }

  bool sends_joins_;
  size_t alias_count_ = 0;
};

}  // namespace

const std::string* server_that_joins(const Scan& scan) {
  const SqlTable* table = scan.table->remote();
  return table != nullptr && table->dialect().traits.runs_queries ? &table->server().name() : nullptr;
}

void send_to_servers(Node& root, bool sends_joins) { Sender(sends_joins).send(root); }

}  // namespace tenon::planner
