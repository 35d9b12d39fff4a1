#include "planner/trino/tables.h"

#include "connectors/trino/dialect.h"
#include "connectors/trino/relay.h"
#include "connectors/trino/wrapper.h"
#include "core/interrupts.h"
#include "core/statement_context.h"
#include "expression/evaluate.h"
#include "planner/remote_expression.h"
#include "planner/source_filters.h"

namespace tenon::planner::trino {
namespace {

using connectors::remote::Select;
using connectors::remote::SqlTable;

// A table is read while the statement is planned, on one thread, and its rows become part of the query's text.
constexpr size_t kMostRowsRead = 200'000;
constexpr size_t kMostCarriedBytes = connectors::trino::kLongestQuery / 2;

std::optional<Block> carried_block(const Batch& rows, const plan::ColumnIds& ids) {
  const std::optional<Select> select = connectors::trino::carried_rows(rows);
  if (!select || select->from.size() > kMostCarriedBytes) return std::nullopt;
  Block block = block_of(*select, ids);
  block.nest();
  block.reach.stages = 1;
  return block;
}

// The node's output, where the rows that pass its conditions are few.
std::optional<Batch> read_if_few(const plan::Node& node) {
  const plan::Scan& scan = *node.as<plan::Scan>();
  const connectors::ScanRequest request{.columns = plan::scanned_columns(node),
                                        .cancellation = StatementContext::current()->cancellation};
  plan::ColumnIds ids;
  for (const size_t column : request.columns) ids.push_back(scan.ids[column]);
  const plan::ExprPtr test = expression::with_positions(expression::make_and(scan.conditions), ids);
  std::vector<size_t> output;
  std::vector<Batch> parts(1);
  for (const plan::ColumnId id : node.output) {
    output.push_back(std::ranges::find(ids, id) - ids.begin());
    parts[0].columns.emplace_back(scan.table->describe().columns[request.columns[output.back()]].type, 0);
  }
  const auto memory = std::make_shared<MemoryAccount>("a table that goes to Trino");
  const std::unique_ptr<connectors::Scan> source = scan.table->scan(request, *memory);
  const std::unique_ptr<connectors::Reader> reader = source->make_reader();
  size_t rows = 0;
  size_t bytes = 0;
  while (reader->next_morsel()) {
    for (Batch batch; (batch.size = reader->next_rows()) > 0; batch.columns.clear()) {
      check_interrupts();
      for (size_t i = 0; i < ids.size(); ++i) batch.columns.push_back(reader->column(i, std::nullopt));
      bytes += parts.emplace_back(batch.select(output).take(expression::select(*test, batch)).compacted()).byte_size();
      rows += batch.size;
      // A value is seldom over four times as long here as its text.
      if (rows > 2 * kMostRowsRead || bytes > 4 * kMostCarriedBytes) return std::nullopt;
    }
  }
  return Batch::concatenate(parts);
}

// The condition in the SQL of the table's own server.
std::optional<std::string> source_condition(const plan::ExprPtr& condition, const plan::Scan& scan,
                                            const Select& select) {
  const SqlTable& table = *scan.table->remote();
  RemoteValues values;
  for (size_t i = 0; i < scan.ids.size(); ++i) values.emplace(scan.ids[i], RemoteValue{select.columns[i]});
  std::optional<std::string> sql = Translator(table.dialect(), values).condition(condition);
  if (const std::optional<connectors::Filter> filter = as_source_filter(condition, scan)) {
    auto indexed = condition_for(table.dialect(), select.columns[filter->column], *filter);
    if (indexed.support == connectors::Support::kExact) sql = std::move(indexed.sql);
  }
  std::vector<Type> types;
  expression::for_each_column(*condition, [&](const expression::Expr& column) { types.push_back(column.type); });
  return sql && connectors::trino::can_relay(table, *sql, types) ? sql : std::nullopt;
}

}  // namespace

Access TableBlocks::access_to(const plan::Scan& scan) const {
  const SqlTable* table = scan.table->remote();
  if (table != nullptr && connectors::trino::is_cluster(table->server())) return Access::kOwn;
  if (!offloads_) return Access::kNone;
  if (table != nullptr && connectors::trino::select_to_relay(*table)) return Access::kOffloaded;
  return scan.table->estimated_rows() <= kMostRowsRead ? Access::kCarried : Access::kNone;
}

std::optional<Block> TableBlocks::start(const plan::Node& node, plan::Exprs& conditions) {
  const plan::Scan& scan = *node.as<plan::Scan>();
  const Access access = access_to(scan);
  if (access == Access::kNone) return std::nullopt;
  if (access == Access::kCarried) return carry(node, conditions);
  if (access == Access::kOffloaded) return relay(node, conditions);
  const SqlTable& table = *scan.table->remote();
  Block block = block_of(table.under_alias(new_alias()), scan.ids);
  block.reach = {
      table.shared_server(), {scan.table}, {.own = {scan.name}, .needs_own_server = !table.place().query.empty()}, 1};
  return block;
}

std::optional<Block> TableBlocks::relay(const plan::Node& node, plan::Exprs& conditions) {
  const plan::Scan& scan = *node.as<plan::Scan>();
  const SqlTable& table = *scan.table->remote();
  const Select whole = *connectors::trino::select_to_relay(table);
  Select select{.from = whole.from};
  plan::ColumnSet read = plan::to_set(node.output);
  std::erase_if(conditions, [&](const plan::ExprPtr& condition) {
    if (std::optional<std::string> sql = source_condition(condition, scan, whole)) {
      select.where.push_back(*std::move(sql));
      return true;
    }
    expression::for_each_column(*condition, [&](const expression::Expr& column) { read.insert(column.column); });
    return false;
  });
  plan::ColumnIds ids;
  for (size_t i = 0; i < scan.ids.size(); ++i) {
    if (!read.contains(scan.ids[i])) continue;
    if (!connectors::trino::can_relay(whole.columns[i]))
      throw NoForm(fmt::format("column \"{}\" under its declared type", whole.columns[i].column.name));
    ids.push_back(scan.ids[i]);
    select.columns.push_back(whole.columns[i]);
  }
  Block block = block_of(connectors::trino::relayed(table, std::move(select), new_alias()), ids);
  block.reach = {clusters_.reaching(table.server()), {scan.table}, {.offloaded = {scan.name}}, 1};
  return block;
}

std::optional<Block> TableBlocks::carry(const plan::Node& node, plan::Exprs& conditions) {
  std::optional<Batch> rows;
  try {
    if (!plan::is_volatile(node)) rows = read_if_few(node);
  } catch (const Error& error) {
    // The table's own scan will reject the bad row, widen the type, or give this error.
    if (error.state() == SqlState::kQueryCanceled) throw;
  }
  std::optional<Block> block = rows ? carried_block(*rows, node.output) : std::nullopt;
  if (!block) return std::nullopt;
  conditions.clear();
  block->reach.placement.carried = {node.as<plan::Scan>()->name};
  return block;
}

Block TableBlocks::start(const plan::Values& values, const plan::ColumnIds& wanted, const plan::ColumnTable& columns) {
  std::vector<std::vector<Value>> rows(values.rows.size());
  for (const plan::ColumnId id : wanted) {
    const size_t position = std::ranges::find(values.ids, id) - values.ids.begin();
    for (size_t row = 0; row < rows.size(); ++row) {
      const plan::ExprPtr& cell = values.rows[row][position];
      if (!cell->is_constant()) throw NoForm("VALUES that are not constant");
      rows[row].push_back(cell->value);
    }
  }
  std::optional<Block> block = carried_block(Batch::from_rows(columns.types(wanted), rows), wanted);
  if (!block) throw NoForm("these VALUES");
  return *std::move(block);
}

}  // namespace tenon::planner::trino
