#include "engine/explain.h"

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "connectors/remote/sql_table.h"
#include "core/deferred_refusal.h"
#include "core/interrupts.h"
#include "engine/reports/plan_picture.h"
#include "plan/tree.h"

namespace tenon::engine {
namespace {

using Json = nlohmann::ordered_json;
using plan::Node;

// In the order of plan::Operator, JoinType and JoinAlgorithm.
constexpr std::array<const char*, std::variant_size_v<plan::Operator>> kOperators{
    "Scan",   "Values", "Series", "Filter", "Expression", "Joiner",    "Aggregator", "Expand",
    "Sorter", "Limit",  "Union",  "Window", "SharedRead", "Recursion", "WorkTable",  "Unnest"};
constexpr std::array kJoinTypes{"inner", "left", "right", "full", "semi", "anti", "mark", "single"};
constexpr std::array kAlgorithms{"auto", "hash", "merge", "nested_loop", "range"};

class Describer {
 public:
  Describer(const plan::Plan& plan, exec::Environment* ran) : plan_(plan), ran_(ran) {}

  Json describe(const Node& node) {
    check_interrupts();
    described_.push_back(&node);
    Json object{{"operator", kOperators[node.op.index()]}, {"id", described_.size()}};
    std::visit([&](const auto& op) { add_details(object, node, op); }, node.op);
    if (&node == plan_.root.get() && !plan_.local_reasons.empty()) object["local_because"] = plan_.local_reasons;
    object["estimated_rows"] = static_cast<int64_t>(std::min(std::round(node.estimated_rows), 1e18));
    if (ran_ != nullptr) add_measurements(object, ran_->meter(node));
    Json& children = object["children"] = Json::array();
    for (const plan::NodePtr& child : node.children) {
      const auto* table = child->as<plan::SharedRead>();
      if (table == nullptr || table->shared->use != plan::SharedPlan::Use::kLookup) {
        children.push_back(describe(*child));
      } else if (shown_.insert(table->shared.get()).second) {
        children.push_back(describe(*table->shared->plan));
      }
    }
    const auto* read = node.as<plan::SharedRead>();
    if (read != nullptr && shown_.insert(read->shared.get()).second) children.push_back(describe(*read->shared->plan));
    if (const auto* join = node.as<plan::Join>()) {
      for (size_t i = 0; i < children.size(); ++i)
        children[i]["role"] = i == master_of(node, *join) ? "master" : "detail";
    }
    return object;
  }

  // In the order of their ids.
  [[nodiscard]] const std::vector<const Node*>& described() const { return described_; }

 private:
  static void add_placement(Json& object, const connectors::remote::Placement& placement) {
    for (const auto& [key, names] :
         {std::pair("tables", &placement.own), {"offloaded", &placement.offloaded}, {"carried", &placement.carried}}) {
      if (!names->empty()) object[key] = *names;
    }
    if (!placement.reason.empty()) object["reason"] = placement.reason;
  }

  static void add_measurements(Json& object, const exec::Meter& meter) {
    object["rows"] = meter.rows.load();
    if (object["operator"] == "Scan" || object["operator"] == "RemoteQuery")
      object["rows_read"] = meter.rows_read.load();
    object["seconds"] = std::round(static_cast<double>(meter.nanoseconds) / 1e3) / 1e6;
    if (!meter.memory) return;
    object["peak_memory_bytes"] = meter.memory->peak();
    if (object["operator"] == "Scan" || object["operator"] == "RemoteQuery") return;
    object["spilled_bytes"] = meter.spill ? meter.spill->spilled_bytes() : 0;
    object["cache_files"] = meter.spill ? meter.spill->file_count() : 0;
    const cache::SpillArea::Sizes sizes = meter.spill ? meter.spill->sizes() : cache::SpillArea::Sizes();
    object["index_cache_bytes"] = sizes.index_bytes;
    object["data_cache_bytes"] = sizes.data_bytes;
    if (object["spilled_bytes"] != 0) object["bytes_to_avoid_spill"] = sizes.room_bytes;
    if (object["operator"] == "Lookup") object["cache"] = meter.reused ? "reused" : "built";
  }

  [[nodiscard]] std::string text(const plan::ExprPtr& expr) const {
    return expression::to_string(*expr, [&](plan::ColumnId id) { return plan_.columns.name(id); });
  }
  [[nodiscard]] std::string text(const plan::Definition& definition) const { return text(definition.expr); }
  [[nodiscard]] std::string text(const plan::SortKey& key) const {
    const Direction direction = key.direction;
    const char* nulls = direction.nulls_first ? " NULLS FIRST" : " NULLS LAST";
    return text(key.expr) + (direction.descending ? " DESC" : "") +
           (direction.nulls_first == direction.descending ? "" : nulls);
  }
  [[nodiscard]] std::string text(const plan::JoinKey& key) const {
    return fmt::format("{} {} {}", text(key.left), key.null_safe ? "IS NOT DISTINCT FROM" : "=", text(key.right));
  }
  template <typename Call>
  requires requires(Call call) { call.function.args; }
  [[nodiscard]] std::string text(const Call& call) const {
    std::string args;
    for (const plan::ExprPtr& arg : call.function.args) args += (args.empty() ? "" : ", ") + text(arg);
    return fmt::format("{}({}){}", call.function.name, args, call.filter ? " FILTER " + text(call.filter) : "");
  }

  template <typename Items>
  void add_list(Json& object, const char* key, const Items& items) const {
    for (const auto& item : items) object[key].push_back(text(item));
  }

  // For each leaf, the outermost name that does not also cover the other side.
  [[nodiscard]] Json aliases(const Node& side, const Node& other) const {
    std::set<plan::RelationId> skipped;
    plan::for_each_node(other, [&](const Node& node) { skipped.insert(node.relations.begin(), node.relations.end()); });
    Json names = Json::array();
    std::set<plan::RelationId> listed;
    plan::for_each_node(side, [&](const Node& node) {
      const auto named = std::find_if(node.relations.begin(), node.relations.end(), [&](plan::RelationId id) {
        return !skipped.contains(id) && !plan_.relation_names[id].empty();
      });
      // A query that a server joins stands for all its tables.
      const bool is_sent = node.as<plan::Scan>() != nullptr && node.as<plan::Scan>()->table->remote() != nullptr &&
                           (node.as<plan::Scan>()->table->remote()->table_count() > 1 ||
                            node.as<plan::Scan>()->table->remote()->placement().is_on_cluster());
      for (auto id = named; id != node.relations.end() && (is_sent || id == named); ++id) {
        if (!skipped.contains(*id) && listed.insert(*id).second) names.push_back(plan_.relation_names[*id]);
      }
    });
    return names;
  }

  [[nodiscard]] bool is_swapped(const Node& node) const { return ran_ != nullptr && ran_->meter(node).swapped; }
  [[nodiscard]] size_t master_of(const Node& node, const plan::Join& join) const {
    return is_swapped(node) ? 1 - join.master : join.master;
  }

  void add_details(Json& object, const Node& node, const plan::Join& join) const {
    const size_t master = master_of(node, join);
    if (join.lookup) {
      object["operator"] = "Lookup";
      if (!join.lookup->persistent.empty()) object["persistent"] = join.lookup->persistent;
    } else if (join.is_gate) {
      object["operator"] = "Gate";
    } else {
      object["algorithm"] = join.likeness ? "similarity" : kAlgorithms[static_cast<size_t>(join.algorithm)];
    }
    object["join_type"] = kJoinTypes[static_cast<size_t>(join.type)];
    object["master"] = aliases(*node.children[master], *node.children[1 - master]);
    object["detail"] = aliases(*node.children[1 - master], *node.children[master]);
    add_list(object, "keys", join.keys);
    add_list(object, "conditions", join.conditions);
    for (const plan::KeyFilter& filter : join.key_filters)
      object["sends_keys_to"].push_back(plan_.columns.name(filter.column));
    for (const plan::Sieve& sieve : join.sieves) {
      if (sieve.columns.size() == 1 &&
          std::ranges::count(join.key_filters, sieve.columns[0], &plan::KeyFilter::column) > 0)
        continue;
      std::string names;
      for (const plan::ColumnId id : sieve.columns) names += (names.empty() ? "" : " with ") + plan_.columns.name(id);
      object["sieves"].push_back(names);
    }
    if (join.mark_condition) object["mark"] = text(join.mark_condition);
    object["reason"] =
        is_swapped(node) ? "the master is the input that ended first, against the estimates; hash" : join.reason;
  }

  void add_details(Json& object, const Node& node, const plan::Scan& scan) const {
    const std::vector<Column>& columns = scan.table->describe().columns;
    if (const auto* remote = scan.table->remote()) {
      const std::string sent = ran_ != nullptr ? ran_->meter(node).sql : "";
      object["operator"] = "RemoteQuery";
      object["server"] = remote->server().name();
      object["sql"] =
          !sent.empty() ? sent : remote->statement({plan::scanned_columns(node), scan.pushed, scan.ordering});
      add_placement(object, remote->placement());
      return add_list(object, "conditions", scan.conditions);
    }
    object["table"] = scan.name;
    object["alias"] = plan_.relation_names[node.relations.back()];
    for (size_t i = 0; i < scan.ids.size(); ++i) {
      if (std::count(node.output.begin(), node.output.end(), scan.ids[i]) > 0)
        object["columns"].push_back(columns[i].name);
    }
    add_list(object, "conditions", scan.conditions);
    for (const connectors::Filter& filter : scan.pushed)
      object["filtered_by_source"].push_back(columns[filter.column].name);
    for (const auto& [column, descending] : scan.ordering) {
      object["verified_order"].push_back(columns[column].name + (descending ? " DESC" : ""));
    }
  }

  template <typename Op>
  void add_details(Json& object, const Node& /*node*/, const Op& op) const {
    if constexpr (requires { op.conditions; }) add_list(object, "conditions", op.conditions);
    if constexpr (requires { op.columns; }) add_list(object, "columns", op.columns);
    if constexpr (requires { op.partition; }) add_list(object, "partition", op.partition);
    if constexpr (requires { op.order; })
      add_list(
          object, requires { op.seeds; } ? "streams_in_order" : "order", op.order);
    if constexpr (requires { op.keys; }) add_list(object, "keys", op.keys);
    if constexpr (requires { op.calls; }) add_list(object, "functions", op.calls);
    if constexpr (requires { op.shared; }) object["name"] = op.shared->name;
    if constexpr (std::is_same_v<Op, plan::Sort>) {
      if (op.limit) object["first"] = *op.limit;
      if (op.cut_column) object["cuts_off"] = plan_.columns.name(*op.cut_column);
      if (op.rank) object["operator"] = "Rank";
      if (op.rank) object["first_of_each_group"] = op.rank->count;
    }
    if constexpr (std::is_same_v<Op, plan::Limit>) {
      if (op.count) object["count"] = *op.count;
      if (op.offset > 0) object["offset"] = op.offset;
    }
  }

  const plan::Plan& plan_;
  exec::Environment* ran_;
  std::set<const plan::SharedPlan*> shown_;
  std::vector<const Node*> described_;
};

std::string plain(const Json& value) {
  if (!value.is_array()) return value.is_string() ? value.get<std::string>() : value.dump();
  std::string list;
  for (const Json& item : value) list += (list.empty() ? "" : ", ") + plain(item);
  return list;
}

// Visits an operator, with the tree's lines that stand before its name and before its notes.
using DrawVisit = std::function<void(const Json& node, const std::string& branch, const std::string& indent)>;

void walk_tree(const Json& node, const std::string& branch, const std::string& indent, const DrawVisit& visit) {
  const Json& children = node["children"];
  visit(node, branch, indent + (children.empty() ? "  " : "│ "));
  for (size_t i = 0; i < children.size(); ++i) {
    const bool last = i + 1 == children.size();
    walk_tree(children[i], indent + (last ? "└─ " : "├─ "), indent + (last ? "   " : "│  "), visit);
  }
}

struct Wording {
  std::string heading;
  std::vector<std::pair<std::string, std::string>> figures;
  std::vector<std::pair<std::string, std::string>> notes;
};

Wording wording_of(const Json& node) {
  const std::set<std::string> in_heading{"operator", "algorithm", "join_type", "table", "name", "server"};
  Wording wording;
  for (const auto& [key, value] : node.items()) {
    if (key == "children" || key == "id" || key == "role") continue;
    if (in_heading.contains(key)) {
      wording.heading += (wording.heading.empty() ? "" : " ") + plain(value);
    } else if (key == "alias") {
      if (value != node["table"]) wording.heading += " " + plain(value);
    } else {
      (value.is_number() ? wording.figures : wording.notes).emplace_back(key, plain(value));
    }
  }
  return wording;
}

std::vector<std::string> text_lines(const Json& tree) {
  std::vector<std::string> lines;
  walk_tree(tree, "", "", [&](const Json& node, const std::string& branch, const std::string& indent) {
    const Wording wording = wording_of(node);
    std::string figures;
    for (const auto& [key, value] : wording.figures) figures += (figures.empty() ? "" : " ") + key + "=" + value;
    lines.push_back(fmt::format("{}{}  ({})", branch, wording.heading, figures));
    for (const auto& [key, value] : wording.notes) lines.push_back(fmt::format("{}{}: {}", indent, key, value));
  });
  return lines;
}

Drawing drawing_of(const Json& tree) {
  const std::set<std::string> noted{"keys",      "conditions", "reason",    "order",
                                    "functions", "sql",        "partition", "local_because"};
  Drawing drawing;
  walk_tree(tree, "", "", [&](const Json& node, const std::string& branch, const std::string& indent) {
    const Wording wording = wording_of(node);
    DrawnOperator& op = drawing.emplace_back(DrawnOperator{branch, indent, node.value("role", ""), wording.heading});
    for (const auto& [key, value] : wording.notes) {
      if (noted.contains(key)) op.notes.push_back(key + ": " + value);
    }
    op.estimated_rows = node["estimated_rows"].get<uint64_t>();
    if (node.contains("rows")) op.rows = node["rows"].get<uint64_t>();
    op.seconds = node.value("seconds", 0.0);
    op.memory_bytes = node.value("peak_memory_bytes", uint64_t{0});
    op.spilled_bytes = node.value("spilled_bytes", uint64_t{0});
  });
  return drawing;
}

bool reads_outer_work_table(const Node& root) {
  std::set<uint32_t> filled;
  bool found = false;
  plan::for_each_node(root, [&](const Node& node) {
    if (const auto* recursion = node.as<plan::Recursion>()) filled.insert(recursion->work_table);
    if (const auto* table = node.as<plan::WorkTable>()) found |= !filled.contains(table->work_table);
  });
  return found;
}

}  // namespace

// The library's destructor allocates, and building a tree destroys parts of it too.
struct Explanation::Trees {
  Json all = Json::array();
  Json root;
};

Explanation::Explanation() : trees_(std::make_unique<Trees>()) {}

Explanation::~Explanation() {
  const DeferredRefusal deferred;
  trees_.reset();
}

void Explanation::add(const std::string& title, const plan::Plan& plan, exec::Environment* ran) {
  const DeferredRefusal deferred;
  const auto above = [](std::string_view name, Json children) {
    const Json rows = children.back()["estimated_rows"];
    return Json{{"operator", name}, {"estimated_rows", rows}, {"children", std::move(children)}};
  };
  Json tree = Describer(plan, ran).describe(*plan.root);
  trees_->all.push_back(title.empty() ? std::move(tree) : above(title, Json::array({std::move(tree)})));
  trees_->root = trees_->all.size() == 1 ? trees_->all[0] : above("Steps", trees_->all);
}

std::vector<std::string> Explanation::lines(sql::Explain::Format format) const {
  const Json& tree = trees_->root;
  switch (format) {
    case sql::Explain::Format::kJson: return {tree.dump(2)};
    case sql::Explain::Format::kPicture: return draw_as_text(drawing_of(tree));
    case sql::Explain::Format::kHtml: return {draw_as_html(drawing_of(tree))};
    case sql::Explain::Format::kText: break;
  }
  return text_lines(tree);
}

void keep_only_operator(plan::Plan& plan, const sql::Explain::Preview& preview) {
  Describer describer(plan, nullptr);
  {
    const DeferredRefusal deferred;
    describer.describe(*plan.root);
  }
  const std::vector<const Node*>& nodes = describer.described();
  if (preview.id < 1 || preview.id > nodes.size()) {
    throw Error(SqlState::kInvalidParameterValue, "the plan has no operator {}", preview.id)
        .hint("EXPLAIN (FORMAT PICTURE) numbers them, from 1 to {}.", nodes.size());
  }
  // The Describer only reads, but the plan is the caller's to change.
  auto& chosen = const_cast<Node&>(*nodes[preview.id - 1]);
  if (reads_outer_work_table(chosen)) throw not_supported("a preview within the rounds of a recursive query");
  plan::NodePtr root = plan::make_node(plan::Limit{.count = preview.rows}, std::make_unique<Node>(std::move(chosen)));
  plan.result = root->output = root->children[0]->output;
  plan.root = std::move(root);
  plan.result_names.clear();
  for (const plan::ColumnId id : plan.result) plan.result_names.push_back(plan.columns.name(id));
}

}  // namespace tenon::engine
