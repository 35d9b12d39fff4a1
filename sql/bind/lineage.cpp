// Follows a view's columns down its plan, to the columns of the tables that it scans.
#include "sql/bind/binder.h"

namespace tenon::sql {
namespace {

// For each column of a plan, those that its values are computed from. Which rows there are does not count.
class ColumnInputs {
 public:
  explicit ColumnInputs(const plan::Node& root) {
    const auto visit = [&](const plan::Node& node) {
      std::visit([&](const auto& op) { add_node(node, op); }, node.op);
    };
    plan::for_each_node(root, visit);
    for (const auto& shared : plan::shared_plans(root)) plan::for_each_node(*shared->plan, visit);
    for (const plan::WorkTable* rounds : work_tables_) add_pairs(rounds->ids, recursions_.at(rounds->work_table));
  }

  // With the column itself.
  [[nodiscard]] plan::ColumnSet below(ColumnId column) const {
    plan::ColumnSet seen{column};
    for (ColumnIds pending{column}; !pending.empty();) {
      check_interrupts();
      const auto [first, last] = inputs_.equal_range(pending.back());
      pending.pop_back();
      for (auto input = first; input != last; ++input) {
        if (seen.insert(input->second).second) pending.push_back(input->second);
      }
    }
    return seen;
  }

 private:
  void add(ColumnId id, const Exprs& values) {
    for (const ExprPtr& value : values) {
      if (value) expression::for_each_column(*value, [&](const auto& input) { inputs_.emplace(id, input.column); });
    }
  }
  void add(ColumnId id, const std::vector<plan::SortKey>& order) {
    for (const plan::SortKey& key : order) add(id, Exprs{key.expr});
  }
  void add(const std::vector<plan::Definition>& definitions) {
    for (const auto& [id, value] : definitions) add(id, Exprs{value});
  }
  void add_rows(const ColumnIds& ids, const std::vector<Exprs>& rows) {
    for (const Exprs& row : rows) {
      for (size_t i = 0; i < ids.size(); ++i) add(ids[i], Exprs{row[i]});
    }
  }
  void add_pairs(const ColumnIds& ids, const ColumnIds& inputs) {
    for (size_t i = 0; i < std::min(ids.size(), inputs.size()); ++i) inputs_.emplace(ids[i], inputs[i]);
  }

  void add_node(const plan::Node& /*node*/, const auto& /*op*/) {}
  void add_node(const plan::Node& /*node*/, const plan::Compute& op) { add(op.columns); }
  void add_node(const plan::Node& /*node*/, const plan::Values& op) { add_rows(op.ids, op.rows); }
  void add_node(const plan::Node& /*node*/, const plan::Expand& op) { add_rows(op.ids, op.variants); }
  void add_node(const plan::Node& /*node*/, const plan::Series& op) { add(op.id, Exprs{op.start, op.stop, op.step}); }
  void add_node(const plan::Node& /*node*/, const plan::SharedRead& op) { add_pairs(op.ids, op.shared->columns); }
  void add_node(const plan::Node& /*node*/, const plan::WorkTable& op) { work_tables_.push_back(&op); }
  void add_node(const plan::Node& node, const plan::Unnest& op) {
    add(op.arrays);
    for (const plan::Series& series : op.series) add_node(node, series);
  }
  void add_node(const plan::Node& /*node*/, const plan::Union& op) {
    for (const ColumnIds& inputs : op.inputs) add_pairs(op.ids, inputs);
  }
  void add_node(const plan::Node& /*node*/, const plan::Recursion& op) {
    for (const ColumnIds& inputs : op.inputs) add_pairs(op.ids, inputs);
    recursions_[op.work_table] = op.ids;
  }
  void add_node(const plan::Node& /*node*/, const plan::Aggregate& op) {
    add(op.keys);
    for (const plan::AggregateCall& call : op.calls) {
      add(call.id, call.function.args);
      add(call.id, Exprs{call.filter});
      add(call.id, call.order);
    }
  }
  void add_node(const plan::Node& /*node*/, const plan::Window& op) {
    for (const plan::WindowCall& call : op.calls) {
      add(call.id, call.function.args);
      add(call.id, Exprs{call.filter});
      add(call.id, op.partition);
      add(call.id, op.order);
    }
  }
  // The value of EXISTS comes of the conditions in its subquery.
  void add_node(const plan::Node& node, const plan::Join& op) {
    if (op.type != plan::JoinType::kMark) return;
    add(op.mark, op.conditions);
    add(op.mark, Exprs{op.mark_condition});
    plan::for_each_node(*node.children[1], [&](const plan::Node& part) {
      if (const auto* filter = part.as<plan::Filter>()) add(op.mark, filter->conditions);
    });
  }

  std::multimap<ColumnId, ColumnId> inputs_;
  std::map<uint32_t, ColumnIds> recursions_;
  std::vector<const plan::WorkTable*> work_tables_;
};

}  // namespace

std::vector<ColumnLineage> trace_view(const FoundRelation& view, const BindOptions& options) {
  const std::shared_ptr<const Statement> statement = read_statement(view.view->sql);
  return with_binder(*statement, options, [&](Binder& binder) {
    std::map<ColumnId, std::pair<catalog::RelationName, std::string>> scanned;
    binder.note_scan = [&](const catalog::RelationName& name, ColumnId id, const std::string& column) {
      scanned[id] = {name, column};
    };
    const Table table = bind_view(binder, view);
    const ColumnInputs inputs(*table.node);
    std::vector<ColumnLineage> columns;
    for (size_t i = 0; i < table.ids.size(); ++i) {
      ColumnLineage& column = columns.emplace_back(ColumnLineage{table.names[i]});
      for (const ColumnId id : inputs.below(table.ids[i])) {
        if (const auto source = scanned.find(id); source != scanned.end()) column.sources.insert(source->second);
      }
    }
    return columns;
  });
}

}  // namespace tenon::sql
