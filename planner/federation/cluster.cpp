#include "planner/federation/cluster.h"

#include "connectors/trino/carried_rows.h"
#include "connectors/trino/dialect.h"
#include "connectors/trino/relay.h"
#include "connectors/trino/wrapper.h"
#include "core/interrupts.h"
#include "core/statement_context.h"
#include "expression/evaluate.h"
#include "planner/federation/databases.h"
#include "planner/federation/dialects/dialects.h"

namespace tenon::planner::federation {
namespace {

using connectors::remote::Select;
using connectors::remote::SqlTable;

// A table is read while the statement is planned, on one thread, and its rows become part of the query's text.
constexpr size_t kMostRowsRead = 200'000;
constexpr size_t kMostCarriedBytes = connectors::trino::kLongestQuery / 2;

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
  std::optional<std::string> sql = indexed_condition(condition, scan, select);
  try {
    Site site = site_of(table);
    const Block rows = block_of(site, select, scan.ids);
    ExpressionWriter writer = rows.writer();
    if (!sql) sql = writer.value(condition);
    if (writer.can_fail()) return std::nullopt;
  } catch (const NoForm&) {
    return std::nullopt;
  }
  std::vector<Type> types;
  expression::for_each_column(*condition, [&](const expression::Expr& column) { types.push_back(column.type); });
  return connectors::trino::can_relay(table, *sql, types) ? sql : std::nullopt;
}

}  // namespace

Access access_to(const plan::Scan& scan, Engine engine) {
  const SqlTable* table = scan.table->remote();
  if (table != nullptr && connectors::trino::is_cluster(table->server())) return Access::kOwn;
  if (engine == Engine::kLocal) return Access::kNone;
  if (table != nullptr && connectors::trino::select_to_relay(*table)) return Access::kOffloaded;
  return scan.table->estimated_rows() <= kMostRowsRead ? Access::kCarried : Access::kNone;
}

Cluster::Cluster(const plan::Plan& plan, const Clusters& clusters, Engine engine, std::string offload_reason)
    : plan_(plan),
      clusters_(clusters),
      engine_(engine),
      offload_reason_(std::move(offload_reason)),
      site_{trino::dialect(), connectors::trino::dialect(), nullptr, [this] { return release(); }} {}

// The newest of the clusters that the query could run on, or 0 if one does not say.
int Cluster::release() {
  if (release_) return *release_;
  std::map<std::string, int> releases;  // by server
  const auto note = [&](const plan::Node& node) {
    const Access access = node.as<plan::Scan>() != nullptr ? access_to(*node.as<plan::Scan>(), engine_) : Access::kNone;
    const SqlTable* table = access <= Access::kOffloaded ? node.as<plan::Scan>()->table->remote() : nullptr;
    if (table == nullptr || releases.contains(table->server().name())) return;
    releases[table->server().name()] =
        access == Access::kOwn ? table->dialect().traits.version
                               : connectors::trino::dialect_of(clusters_.reaching(table->server()))->traits.version;
  };
  plan::for_each_node(*plan_.root, note);
  for (const auto& shared : plan::shared_plans(*plan_.root)) plan::for_each_node(*shared->plan, note);
  int newest = 0;
  for (const auto& [server, own] : releases) {
    if (own == 0) return release_.emplace(0);
    newest = std::max(newest, own);
  }
  return release_.emplace(newest);
}

std::optional<Block> Cluster::start(const plan::Node& leaf, plan::Exprs& conditions, LocalReasons& reasons) {
  try {
    if (leaf.as<plan::Values>() != nullptr) return start_values(leaf);
    const auto* scan = leaf.as<plan::Scan>();
    if (scan == nullptr) throw NoForm("a recursive query");
    std::optional<Block> block = start_scan(leaf, conditions);
    if (!block && engine_ != Engine::kLocal)
      reasons.add(fmt::format("no trino_catalog reaches \"{}\", and it cannot be carried", scan->name));
    return block;
  } catch (const NoForm& refusal) {
    reasons.add(site_.dialect, refusal);
    return std::nullopt;
  }
}

bool Cluster::can_combine(const plan::Node& /*node*/, std::span<const Block> parts, LocalReasons& /*reasons*/) {
  Inputs all;
  for (const Block& part : parts) {
    const Inputs& next = part.inputs;
    if (all.server && next.server) {
      const bool is_one_place =
          all.placement.needs_own_server && next.placement.needs_own_server
              ? all.server->pool_key() == next.server->pool_key()
              : connectors::trino::is_same_cluster(all.server->login().options, next.server->login().options);
      if (!is_one_place) throw NoForm("a query on two clusters, or under two logins");
    }
    all.add(next);
  }
  return true;
}

std::optional<double> Cluster::weigh(plan::Node& node, Block& block, const ChildrenCost& /*below*/,
                                     LocalReasons& /*reasons*/) {
  connectors::remote::Placement& placement = block.inputs.placement;
  // What a server can send by itself gains nothing by a way through the cluster.
  const bool is_asked = engine_ == Engine::kTrino && (block.inputs.stages > 1 || &node == plan_.root.get());
  if (!block.inputs.server || (placement.own.empty() && !block.inputs.has_join && !is_asked)) return std::nullopt;
  const bool is_offloaded = !placement.offloaded.empty() || !placement.carried.empty();
  placement.reason = is_offloaded ? offload_reason_ : "its tables are the cluster's own";
  placement.may_fall_back = is_offloaded && engine_ == Engine::kAuto;
  return node.estimated_rows;
}

std::optional<Block> Cluster::start_scan(const plan::Node& node, plan::Exprs& conditions) {
  const plan::Scan& scan = *node.as<plan::Scan>();
  const Access access = access_to(scan, engine_);
  if (access == Access::kNone) return std::nullopt;
  if (access == Access::kCarried) return carry(node, conditions);
  if (access == Access::kOffloaded) return relay(node, conditions);
  const SqlTable& table = *scan.table->remote();
  Block block = block_of(site_, table.under_alias(site_.new_alias()), scan.ids);
  block.inputs = {
      table.shared_server(), {scan.table}, {.own = {scan.name}, .needs_own_server = !table.place().query.empty()}, 1};
  return block;
}

Block Cluster::relay(const plan::Node& node, plan::Exprs& conditions) {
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
  Block block = block_of(site_, connectors::trino::relayed(table, std::move(select), site_.new_alias()), ids);
  block.inputs = {clusters_.reaching(table.server()), {scan.table}, {.offloaded = {scan.name}}, 1};
  return block;
}

std::optional<Block> Cluster::carried_block(const Batch& rows, const plan::ColumnIds& ids) {
  // Trino compares arrays and rows in another way.
  const auto is_plain = [](const Vector& column) { return connectors::trino::value_type(column.type()).has_value(); };
  if (!std::ranges::all_of(rows.columns, is_plain)) return std::nullopt;
  const std::optional<Select> select = connectors::trino::carried_rows(rows);
  if (!select || select->from.size() > kMostCarriedBytes) return std::nullopt;
  Block block = block_of(site_, *select, ids);
  block.nest();
  block.inputs.stages = 1;
  return block;
}

std::optional<Block> Cluster::carry(const plan::Node& node, plan::Exprs& conditions) {
  auto [known, is_new] = carried_.try_emplace(&node);
  std::optional<Block>& block = known->second;
  try {
    const std::optional<Batch> rows = is_new && !plan::is_volatile(node) ? read_if_few(node) : std::nullopt;
    if (rows) block = carried_block(*rows, node.output);
  } catch (const Error& error) {
    // The table's own scan will reject the bad row, widen the type, or give this error.
    if (error.state() == SqlState::kQueryCanceled) throw;
  }
  if (!block) return std::nullopt;
  conditions.clear();
  block->inputs.placement.carried = {node.as<plan::Scan>()->name};
  return block;
}

Block Cluster::start_values(const plan::Node& node) {
  const plan::Values& values = *node.as<plan::Values>();
  const plan::ColumnIds& wanted = node.output;
  std::vector<std::vector<Value>> rows(values.rows.size());
  for (const plan::ColumnId id : wanted) {
    const size_t position = std::ranges::find(values.ids, id) - values.ids.begin();
    for (size_t row = 0; row < rows.size(); ++row) {
      const plan::ExprPtr& cell = values.rows[row][position];
      if (!cell->is_constant()) throw NoForm("VALUES that are not constant");
      rows[row].push_back(cell->value);
    }
  }
  std::optional<Block> block = carried_block(Batch::from_rows(plan_.columns.types(wanted), rows), wanted);
  if (!block) throw NoForm("these VALUES");
  return *std::move(block);
}

}  // namespace tenon::planner::federation
