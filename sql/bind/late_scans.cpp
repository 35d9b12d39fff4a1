// Gives the tables whose rows are costly only the rows that their query can use.
//
// A row may be left out if a condition of WHERE, or of a join above the table, is sure to refuse it. An outer join may
// put NULLs in its place, so a condition counts only if it refuses those too.
#include "expression/evaluate.h"
#include "sql/bind/binder.h"

namespace tenon::sql {
namespace {

// Null unless only joins and filters lie above the scan. Adds the conditions that its rows must pass to be joined.
const plan::Scan* find_scan(const plan::Node& node, ColumnId first_column, Exprs& conditions) {
  if (const auto* scan = node.as<plan::Scan>())
    return !scan->ids.empty() && scan->ids[0] == first_column ? scan : nullptr;
  const auto* join = node.as<plan::Join>();
  if (join == nullptr && node.as<plan::Filter>() == nullptr) return nullptr;
  for (size_t side = 0; side < node.children.size(); ++side) {
    const plan::Scan* found = find_scan(*node.children[side], first_column, conditions);
    if (found == nullptr) continue;
    if (join != nullptr && (join->type == plan::JoinType::kInner || (join->type == plan::JoinType::kLeft && side == 1)))
      std::ranges::copy(expression::conjuncts(expression::make_and(join->conditions)), std::back_inserter(conditions));
    return found;
  }
  return nullptr;
}

// The columns that some condition makes equal to `column`.
plan::ColumnIds equals_of(ColumnId column, const Exprs& conditions) {
  plan::ColumnIds equals;
  for (const ExprPtr& condition : conditions) {
    for (size_t side = 0; side < 2 && condition->is_call("="); ++side) {
      const expression::Expr& own = *condition->args[side];
      const expression::Expr& other = *condition->args[1 - side];
      if (own.is_column() && own.column == column && other.is_column() && other.type == own.type)
        equals.push_back(other.column);
    }
  }
  return equals;
}

// The rows that pass each condition which reads only the columns of `layout`.
Selection passing_rows(const Batch& rows, const plan::ColumnIds& layout, const Exprs& conditions) {
  Batch nulls{.size = 1};
  for (const Vector& column : rows.columns) nulls.columns.push_back(Vector::all_null(column.type(), 1));
  Selection passing(all_rows(rows.size).begin(), all_rows(rows.size).end());
  for (const ExprPtr& condition : conditions) {
    bool is_known = !condition->is_volatile;
    expression::for_each_column(
        *condition, [&](const expression::Expr& column) { is_known &= std::ranges::count(layout, column.column) > 0; });
    if (!is_known) continue;
    try {
      const ExprPtr placed = expression::with_positions(condition, layout);
      if (!expression::select(*placed, nulls).empty()) continue;
      Selection both;
      std::ranges::set_intersection(passing, expression::select(*placed, rows), std::back_inserter(both));
      passing = std::move(both);
    } catch (const Error&) {
      // The query fails by itself if such a row gets that far.
    }
  }
  return passing;
}

// The OIDs in the first column of a table of pg_catalog, in the rows that pass.
std::set<int64_t> passing_oids(const plan::Scan& scan, const Exprs& conditions) {
  connectors::ScanRequest request;
  for (size_t i = 0; i < scan.ids.size(); ++i) request.columns.push_back(i);
  MemoryAccount memory("a system view");
  const std::unique_ptr<connectors::Scan> rows = scan.table->scan(request, memory);
  const std::unique_ptr<connectors::Reader> reader = rows->make_reader();
  std::set<int64_t> oids;
  while (reader->next_morsel()) {
    for (Batch batch; (batch.size = reader->next_rows()) > 0; batch.columns.clear()) {
      for (const size_t column : request.columns) batch.columns.push_back(reader->column(column, std::nullopt));
      for (const uint32_t row : passing_rows(batch, scan.ids, conditions))
        oids.insert(batch.columns[0].data<int64_t>()[row]);
    }
  }
  return oids;
}

// `ids` are the columns whose values each of `rows` has.
std::vector<bool> wanted_rows(const Binder& binder, const plan::Node& from, const Exprs& conditions,
                              const plan::ColumnIds& ids, std::span<const Batch> rows) {
  std::vector<bool> wanted;
  for (Batch batch : rows) {
    const size_t done = wanted.size();
    wanted.resize(done + batch.size);
    plan::ColumnIds layout = ids;
    for (size_t i = 0; i < layout.size(); ++i) {
      for (const ColumnId equal : equals_of(layout[i], conditions)) {
        if (std::ranges::count(layout, equal) > 0) continue;
        layout.push_back(equal);
        batch.columns.push_back(Vector(batch.columns[i]));
      }
    }
    for (const uint32_t row : passing_rows(batch, layout, conditions)) wanted[done + row] = true;
  }
  for (const ColumnId equal : equals_of(ids[0], conditions)) {
    if (binder.valueless_columns.contains(equal)) return std::vector<bool>(wanted.size());
    Exprs ignored;
    const plan::Scan* joined = binder.class_columns.contains(equal) ? find_scan(from, equal, ignored) : nullptr;
    if (joined == nullptr) continue;
    const std::set<int64_t> oids = passing_oids(*joined, conditions);
    for (size_t next = 0; const Batch& batch : rows) {
      for (size_t row = 0; row < batch.size; ++row, ++next)
        wanted[next] = wanted[next] && oids.contains(batch.columns[0].data<int64_t>()[row]);
    }
  }
  return wanted;
}

}  // namespace

void fill_scans(Binder& binder, size_t first, const plan::Node* from, const Exprs& where) {
  const bool will_run = !binder.only_describes && binder.options.parameter_types == nullptr;
  while (binder.unfilled_scans.size() > first) {
    const UnfilledScan unfilled = std::move(binder.unfilled_scans.back());
    binder.unfilled_scans.pop_back();
    Exprs conditions = where;
    const plan::Scan* scan = from != nullptr ? find_scan(*from, unfilled.first_column, conditions) : nullptr;
    unfilled.fill([&](size_t first_position, std::span<const Batch> rows) {
      size_t count = 0;
      for (const Batch& batch : rows) count += batch.size;
      if (!will_run || scan == nullptr || count == 0) return std::vector<bool>(count, will_run);
      const auto ids = std::span(scan->ids).subspan(first_position, rows[0].columns.size());
      return wanted_rows(binder, *from, conditions, {ids.begin(), ids.end()}, rows);
    });
  }
}

}  // namespace tenon::sql
