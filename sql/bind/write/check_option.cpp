#include "sql/bind/write/check_option.h"

namespace tenon::sql {
namespace {

using catalog::CheckOption;
using plan::JoinType;

// A view below it counts as a table, as in PostgreSQL.
bool is_writable_view(const Binder& binder, const catalog::View& view) {
  const std::shared_ptr<const Statement> statement = read_statement(view.sql);
  const PgQuery__SelectStmt& select = as_select(statement->tree());
  if (select.with_clause != nullptr || select.n_from_clause != 1 ||
      select.from_clause[0]->node_case != PG_NODE(RANGE_VAR))
    return false;
  return with_binder(*statement, binder.options, [&](Binder& own) {
    own.only_describes = true;
    if (!view.base_directory.empty()) own.base_directory = &view.base_directory;
    const Table rows = bind_view_query(own, select, view.column_names);
    const plan::Node* step = rows.node.get();
    while (keeps_rows_apart(*step)) step = step->children[0].get();
    return step->children.empty();
  });
}

}  // namespace

ExprPtr asserted(const Binder& binder, const char* name, const ExprPtr& condition, const Error& failure) {
  const expression::Kernel kernel = [failure](const expression::Call& call) {
    for (size_t row = 0; row < call.size; ++row) {
      if (call.args[0].is_null(row) || call.args[0].data<uint8_t>()[row] == 0) throw Error(failure);
    }
    return Vector::constant(Value::boolean(true), call.size);
  };
  // Being volatile keeps it above the conditions that choose the rows.
  const expression::Function test{name, kernel, {.strict = false, .is_volatile = true}, binder.context};
  return expression::make_call(std::make_shared<expression::Function>(test), TypeId::kBoolean, {condition});
}

bool keeps_rows_apart(const plan::Node& node) {
  using enum JoinType;
  const auto* join = node.as<plan::Join>();
  if (join != nullptr)
    return join->type == kSemi || join->type == kAnti || join->type == kMark || join->type == kSingle;
  if (const auto* limit = node.as<plan::Limit>()) return limit->is_barrier;
  return node.as<plan::Compute>() != nullptr || node.as<plan::Filter>() != nullptr || node.as<plan::Sort>() != nullptr;
}

void add_check_option(const Binder& binder, const PgQuery__ViewStmt& create, catalog::View& view) {
  const std::vector<Token> tokens = tokens_of(view.sql);
  view.sql.resize(std::ranges::find(tokens.rbegin(), tokens.rend(), PG_QUERY__TOKEN__WITH, &Token::kind)->start);
  while (view.sql.ends_with(' ')) view.sql.pop_back();
  view.check_option = create.with_check_option == PG_QUERY__VIEW_CHECK_OPTION__LOCAL_CHECK_OPTION
                          ? CheckOption::kLocal
                          : CheckOption::kCascaded;
  if (is_writable_view(binder, view)) return;
  throw Error(SqlState::kFeatureNotSupported, "WITH CHECK OPTION is supported only on automatically updatable views")
      .hint("Only a view that shows some rows and columns of one table can be written.");
}

ViewCheck::ViewCheck(const Binder& binder, NodePtr view, const plan::Node* table, std::vector<WrittenLayer> layers)
    : binder_(binder) {
  WrittenLayer layer{};
  bool cascades = false;
  while (view.get() != table) {
    // A view that adds no step has the root of the one below it.
    for (; !layers.empty() && layers.back().root == view.get(); layers.pop_back()) {
      layer = layers.back();
      cascades |= layer.check_option == CheckOption::kCascaded;
    }
    NodePtr below = std::move(view->children[0]);
    view->children.erase(view->children.begin());
    take(std::exchange(view, std::move(below)),
         cascades || layer.check_option == CheckOption::kLocal ? &layer.name.name : nullptr);
  }
}

void ViewCheck::add(NodePtr step) {
  read_.merge(plan::free_columns(*step));
  steps_.push_back(std::move(step));
}

void ViewCheck::add_test(const Exprs& conditions, const std::string& view) {
  const Error failure = Error(SqlState("44000"), "new row violates check option for view \"{}\"", view)
                            .hint("Write only rows that the view shows.");
  add(plan::make_node(plan::Filter{{asserted(binder_, "check_option", expression::make_and(conditions), failure)}}));
}

// What no test above it reads is left out, so that it can neither fail nor ask for a column.
void ViewCheck::take(NodePtr step, const std::string* checked_view) {
  if (const auto* filter = step->as<plan::Filter>()) {
    if (checked_view != nullptr) add_test(filter->conditions, *checked_view);
  } else if (auto* compute = step->as<plan::Compute>()) {
    std::erase_if(compute->columns, [&](const plan::Definition& column) { return !reads(column.id); });
    if (!compute->columns.empty()) add(std::move(step));
  } else if (auto* join = step->as<plan::Join>()) {
    if (join->type == JoinType::kSemi || join->type == JoinType::kAnti) {
      if (checked_view == nullptr) return;
      const ExprPtr mark = binder_.ref(join->mark);
      add_test({join->type == JoinType::kAnti ? expression::make_not(mark) : mark}, *checked_view);
      join->type = JoinType::kMark;
      if (!join->conditions.empty()) join->mark_condition = expression::make_and(std::exchange(join->conditions, {}));
    }
    const ColumnIds given =
        join->type == JoinType::kMark ? ColumnIds{join->mark} : plan::available_columns(*step->children[0]);
    if (std::ranges::any_of(given, [&](ColumnId id) { return reads(id); })) add(std::move(step));
  }
}

bool ViewCheck::has_joins() const {
  return std::ranges::any_of(steps_, [](const NodePtr& step) { return step->as<plan::Join>() != nullptr; });
}

NodePtr ViewCheck::on(NodePtr rows) && {
  for (; !steps_.empty(); steps_.pop_back()) {
    steps_.back()->children.insert(steps_.back()->children.begin(), std::move(rows));
    rows = std::move(steps_.back());
  }
  return rows;
}

}  // namespace tenon::sql
