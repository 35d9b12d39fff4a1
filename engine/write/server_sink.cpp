// Writes a plan's rows to a table on a server, or has the server run the plan.
#include "connectors/remote/whole_write.h"
#include "connectors/trino/wrapper.h"
#include "engine/kept_rows.h"
#include "engine/transaction/commands.h"
#include "engine/write/seen_keys.h"
#include "engine/write/steps.h"
#include "planner/federation/federation.h"

namespace tenon::engine {
namespace {

using connectors::WriteKind;
using connectors::WriteRequest;
using connectors::remote::SqlTable;

WriteKind kind_of(const sql::Write::Branch& branch) {
  constexpr std::array kKinds{WriteKind::kInsert, WriteKind::kUpdate, WriteKind::kDelete};
  return kKinds[static_cast<size_t>(branch.action)];
}

// The one query that a planned one has become, with the positions of its result's columns. Null if it is more.
const SqlTable* as_one_query(const plan::Plan& plan, connectors::ScanRequest& request) {
  const auto* scan = plan.root->as<plan::Scan>();
  if (scan == nullptr || !scan->conditions.empty()) return nullptr;
  request.filters = scan->pushed;
  for (const plan::ColumnId id : plan.result)
    request.columns.push_back(std::ranges::find(scan->ids, id) - scan->ids.begin());
  return scan->table->remote();
}

// Empty unless the whole of it can be one SELECT on the cluster that `target` names.
std::string query_on_cluster(const plan::Plan& plan, const catalog::Server& target, bool creates) {
  connectors::ScanRequest request;
  const SqlTable* table = as_one_query(plan, request);
  if (table == nullptr || !table->placement().is_on_cluster()) return "";
  const connectors::Options& options = table->server().login().options;
  if (table->placement().needs_own_server ? options != target.options
                                          : !connectors::trino::is_same_cluster(options, target.options))
    return "";
  // Such a value has another type there than here.
  const auto differs = [&](size_t position) {
    const connectors::remote::SqlColumn& column = table->select().columns[position];
    return column.fetched || (creates && column.key.empty());
  };
  return std::ranges::any_of(request.columns, differs) ? "" : table->statement(request);
}

connectors::Upsert spell_conflict(const sql::Conflict& conflict, const std::vector<Column>& columns,
                                  const connectors::remote::Dialect& dialect) {
  std::map<plan::ColumnId, std::string> references;
  for (size_t i = 0; i < conflict.old_row.size(); ++i) {
    references[conflict.old_row[i]] = dialect.upsert_reference(columns[i].name, false);
    references[conflict.new_row[i]] = dialect.upsert_reference(columns[i].name, true);
  }
  const auto spell = [&](const plan::ExprPtr& expr) {
    if (std::optional<std::string> sql = planner::federation::write_for_target(expr, references, dialect)) return *sql;
    throw connectors::Declined();
  };
  connectors::Upsert upsert{.condition = conflict.condition ? spell(conflict.condition) : "",
                            .constraint = conflict.constraint};
  for (const size_t column : conflict.key) upsert.key.push_back(columns[column].name);
  for (const auto& [column, value] : conflict.assignments)
    upsert.assignments.emplace_back(columns[column].name, spell(value));
  return upsert;
}

bool reads_server(const plan::Plan& plan, const std::string& key) {
  return std::ranges::any_of(
      scans_of(*plan.root), [&](const plan::Node* node) { return node->as<plan::Scan>()->table->server_key() == key; });
}

// One statement's requests to the server of one table.
class ServerWriter {
 public:
  ServerWriter(Writing& writing, const catalog::Relation& table)
      : writing_(writing),
        session_(writing.names.session()),
        server_(writing.names.catalog().server(table.foreign()->server)),
        definition_(writing.names.source_of(table)),
        written_(server_of(writing.names, table)) {
    if (writing.only_plans) return;
    require_writable(session_);
    session_.transaction.write_to_server(written_);
  }

  [[nodiscard]] const std::string& key() const { return written_.key; }

  // Call before the first request of a statement that may have to run again.
  void allow_restart() const {
    connectors::ServerTransaction& servers = *session_.transaction.servers();
    servers.wants_statement_savepoint |= servers.is_block && (servers.has_written || servers.holds_snapshots);
  }

  uint64_t ask(WriteRequest request) {
    const bool takes_table = request.kind == WriteKind::kTruncate || request.kind == WriteKind::kDrop ||
                             request.kind == WriteKind::kStatement;
    if (!std::exchange(has_asked_, true)) hold_open_queries(session_, key(), takes_table);
    bool is_lasting = false;
    request.leave_transaction = [&](std::string_view write) {
      session_.transaction.leave(write);
      is_lasting = request.kind != WriteKind::kBegin;
      if (is_lasting) session_.before_write();
    };
    request.rejects = writing_.rejects.get();
    connectors::Receipt receipt{session_.receipt};
    if (!receipt.id.empty()) request.receipt = &receipt;
    const uint64_t count =
        connectors::find_wrapper(server_.wrapper).write(definition_, request, writing_.names.caller());
    if (is_lasting) writing_.names.opened().forbid_restart();
    if (is_lasting || (receipt.was_found && !session_.in_transaction())) session_.has_lasting_effect = true;
    if (receipt.was_found && request.kind != WriteKind::kBegin) {
      session_.notices.push_back(
          fmt::format("an earlier try has already written these rows to \"{}\"", written_.table.name.name));
      writing_.rejects = make_rejects(session_);
    }
    return count;
  }

  // As the rows come, unless the plan could then read what is being written.
  uint64_t ask(WriteRequest request, plan::Plan plan, const std::string& title) {
    const bool reads_own_writes =
        reads_server(plan, key()) && connectors::ServerSessions::current()->reads_in_transaction(key());
    if (std::ranges::any_of(scans_of(*plan.root),
                            [](const plan::Node* node) { return node->as<plan::Scan>()->table->sampled_bytes > 0; }))
      allow_restart();
    optimise(plan, session_, writing_.observer != nullptr);
    if (server_.wrapper == connectors::trino::kWrapperName) {
      request.query = request.written ? "" : query_on_cluster(plan, server_, request.creates);
      // After a failure the rows may be there, so they must not be written again by another way.
      session_.offload.clusters.clear();
    }
    if (!request.query.empty()) {
      request.rows = [] { return std::nullopt; };
      if (writing_.observer) writing_.observer(title + ", by its server", plan, nullptr);
      return writing_.only_plans ? 0 : ask(std::move(request));
    }
    if (!writing_.only_plans && !std::exchange(has_asked_, true)) hold_open_queries(session_, key());
    uint64_t count = 0;
    const std::vector<Column> columns = plan.result_columns();
    const auto write = [&](const connectors::RowSource& rows) {
      connectors::RowSource source = [&] {
        std::optional<Batch> batch = rows();
        // Every kind of target commits only after its last row.
        if (!batch) writing_.rejects->keep();
        return batch;
      };
      bool is_read = false;
      request.rows = [&] { return source(); };
      request.read_ahead = [&] {
        if (std::exchange(is_read, true)) return;
        KeptRows kept(session_, columns);
        kept.add_all(source);
        source = all_rows_of(kept.finish());
      };
      if (reads_own_writes) request.read_ahead();
      count = ask(request);
    };
    writing_.run(std::move(plan), title, write, true);
    return count;
  }

 private:
  Writing& writing_;
  SessionState& session_;
  const catalog::Server& server_;
  connectors::TableDefinition definition_;
  WrittenServer written_;
  bool has_asked_ = false;
};

class ServerSink {
 public:
  ServerSink(Writing& writing, const catalog::Relation& table, sql::Step& step)
      : writing_(writing), step_(step), write_(*step.write), server_(writing, table), table_(table) {
    NameLookup& names = writing.names;
    const connectors::Wrapper& wrapper =
        connectors::find_wrapper(names.catalog().server(table.foreign()->server).wrapper);
    target_ = wrapper.to_change(names.open(table), false);
    named_ = target_.table->describe().columns;
    for (size_t i = 0; i < named_.size() && target_.table->remote() != nullptr; ++i)
      named_[i].name = target_.table->remote()->source_name(i);
    sent_ = step.plan.result_columns();
    for (size_t i = 0; i < write_.columns.size(); ++i) sent_[i].name = named_[write_.columns[i]].name;
    if (step.rows) returned_.emplace(names.session(), step.rows->describe().columns);
  }

  uint64_t run() {
    if (locks_rows() || write_.conflict) server_.allow_restart();
    if (writing_.names.leaves_writes_to_servers()) {
      if (may_go_whole()) return write_whole();
      // The rows that are to change must be locked as they are read.
      if (write_.changes_rows()) throw connectors::Declined();
    }
    if (write_.changes_rows() && target_.identity.empty()) {
      throw not_supported(
          fmt::format("this form of {} on a server's view, or on its table without a primary key,", write_.verb))
          .hint("Give the table a primary key, or send the server's own SQL with CALL tenon.execute.");
    }
    const uint64_t count = locks_rows() || write_.has_branch()
                               ? write_by_branch()
                               : server_.ask(request_for(write_.branches[0]), std::move(step_.plan), title_of(write_));
    if (returned_) step_.rows->fill(returned_->finish());
    return count;
  }

 private:
  // The plan then reads the target through the connection that writes.
  [[nodiscard]] bool locks_rows() const { return write_.changes_rows() || !write_.conflict_keys.empty(); }

  [[nodiscard]] size_t position_of(size_t column) const {
    return std::ranges::find(write_.columns, column) - write_.columns.begin();
  }

  [[nodiscard]] std::vector<std::string> defaulted_by(const sql::Write::Branch& branch) const {
    std::vector<std::string> names;
    for (const size_t column : branch.defaulted) names.push_back(named_[column].name);
    return names;
  }

  WriteRequest request_of_kind(WriteKind kind) const {
    WriteRequest request{kind};
    for (const size_t column : target_.identity) request.identity.push_back(named_[column]);
    return request;
  }

  WriteRequest request_for(const sql::Write::Branch& branch) {
    WriteRequest request = request_of_kind(kind_of(branch));
    request.defaulted = defaulted_by(branch);
    for (const size_t column : branch.columns) request.columns.push_back(sent_[position_of(column)]);
    if (write_.conflict)
      request.upsert = [&](const auto& dialect) { return spell_conflict(*write_.conflict, named_, dialect); };
    if (write_.read_back == nullptr) return request;
    request.written = [&](Batch identities, const Batch& rows) {
      identities.columns.insert(identities.columns.end(),
                                rows.columns.end() - static_cast<ptrdiff_t>(write_.carried_count), rows.columns.end());
      if (identities.size > 0) returned_->add(identities);
    };
    return request;
  }

  [[nodiscard]] bool may_go_whole() const {
    const SqlTable* table = target_.table->remote();
    if (table == nullptr || step_.rows || write_.conflict || !write_.conflict_keys.empty() || step_.plan.is_serial ||
        connectors::rejects_bad_rows(table_.foreign()->options) || !writing_.names.session().settings.pushdown)
      return false;
    const connectors::remote::Product product = table->dialect().traits.product;
    const std::vector<const plan::Node*> scans = scans_of(*step_.plan.root);
    return (product == connectors::remote::Product::kPostgres || product == connectors::remote::Product::kMysql) &&
           !scans.empty() && std::ranges::all_of(scans, [&](const plan::Node* node) {
             return node->as<plan::Scan>()->table->server_key() == server_.key();
           });
  }

  uint64_t write_whole() {
    plan::Plan& plan = step_.plan;
    plan.written_server = server_.key();
    optimise(plan, writing_.names.session());
    connectors::ScanRequest wanted;
    const SqlTable* query = as_one_query(plan, wanted);
    if (query == nullptr || query->server_key() != server_.key()) throw connectors::Declined();
    connectors::remote::WholeWrite whole{query->narrowed(wanted), write_.has_branch(), write_.has_repeat,
                                         query->table_count()};
    const auto all = std::exchange(whole.select.columns, {});
    for (const size_t column : wanted.columns) whole.select.columns.push_back(all[column]);
    for (const sql::Write::Branch& branch : write_.branches) {
      std::vector<size_t> positions;
      for (const size_t column : branch.columns) positions.push_back(position_of(column));
      whole.branches.push_back({kind_of(branch), positions, defaulted_by(branch)});
    }
    WriteRequest request = request_of_kind(WriteKind::kWhole);
    request.identity.resize(write_.identity_count);
    request.columns.assign(sent_.begin(), sent_.begin() + std::ssize(write_.columns));
    request.whole = &whole;
    const uint64_t count = writing_.only_plans ? 0 : server_.ask(std::move(request));
    if (writing_.observer) writing_.observer(title_of(write_) + ", by its server", plan, nullptr);
    return count;
  }

  [[nodiscard]] Batch without_repeated_keys(const Batch& rows) {
    std::vector<Batch> keys;
    for (std::vector<size_t> positions : write_.server_keys) {
      for (size_t& column : positions) column = position_of(column);
      keys.push_back(rows.select(positions));
    }
    return rows.take(seen_keys_.rows_with_new_keys(keys));
  }

  void sort_into_branches(const Batch& rows, std::deque<KeptRows>& branches) {
    for (size_t row = 0; row < rows.size && write_.has_repeat; ++row) {
      if (rows.columns[write_.repeat_position()].data<int64_t>()[row] > 1)
        throw connectors::remote::row_changed_twice(write_.verb == "MERGE" ? "MERGE" : "ON CONFLICT DO UPDATE");
    }
    std::vector<Selection> own(branches.size());
    for (uint32_t row = 0; row < rows.size; ++row)
      own[write_.has_branch() ? rows.columns[write_.branch_position()].data<int32_t>()[row] : 0].push_back(row);
    for (size_t i = 0; i < own.size(); ++i) {
      if (!own[i].empty()) branches[i].add(rows.select(positions_for(write_.branches[i])).take(own[i]));
    }
    if (returned_ && write_.read_back == nullptr) returned_->add(rows.select(carried_positions()));
  }

  [[nodiscard]] std::vector<size_t> carried_positions() const {
    std::vector<size_t> positions(write_.carried_count);
    std::iota(positions.begin(), positions.end(), write_.carried_position());
    return positions;
  }

  [[nodiscard]] std::vector<size_t> positions_for(const sql::Write::Branch& branch) const {
    std::vector<size_t> positions;
    for (const size_t column : branch.columns) positions.push_back(position_of(column));
    for (size_t i = 0; i < write_.identity_count && branch.action != sql::Write::Action::kInsert; ++i)
      positions.push_back(write_.columns.size() + i);
    std::ranges::copy(carried_positions(), std::back_inserter(positions));
    return positions;
  }

  // All is read before any is written. Deleted rows make room for the keys of updated ones, and those for new ones.
  uint64_t write_by_branch() {
    if (locks_rows() && !writing_.only_plans) server_.ask(request_of_kind(WriteKind::kBegin));
    std::deque<KeptRows> branches;
    for (const sql::Write::Branch& branch : write_.branches) {
      std::vector<Column> columns;
      for (const size_t position : positions_for(branch)) columns.push_back(sent_[position]);
      branches.emplace_back(writing_.names.session(), std::move(columns));
    }
    writing_.run(std::move(step_.plan), title_of(write_), [&](const connectors::RowSource& rows) {
      while (const std::optional<Batch> batch = rows())
        sort_into_branches(write_.skips_repeated_keys ? without_repeated_keys(*batch) : *batch, branches);
    });
    uint64_t count = 0;
    for (const WriteKind kind : {WriteKind::kDelete, WriteKind::kUpdate, WriteKind::kInsert}) {
      for (size_t i = 0; i < branches.size(); ++i) {
        if (kind_of(write_.branches[i]) != kind || branches[i].empty()) continue;
        WriteRequest request = request_for(write_.branches[i]);
        request.rows = all_rows_of(branches[i].finish());
        count += server_.ask(std::move(request));
      }
    }
    return count;
  }

  Writing& writing_;
  sql::Step& step_;
  const sql::Write& write_;
  ServerWriter server_;
  const catalog::Relation& table_;
  connectors::ChangeTarget target_;
  std::vector<Column> named_;  // the table's, as the server names them
  std::vector<Column> sent_;   // the plan's, under those names
  std::optional<KeptRows> returned_;
  SeenKeys seen_keys_;
};

}  // namespace

WrittenServer server_of(NameLookup& names, const catalog::Relation& table) {
  const catalog::Server& server = names.catalog().server(table.foreign()->server);
  const connectors::Wrapper& wrapper = connectors::find_wrapper(server.wrapper);
  const connectors::TableDefinition definition = names.source_of(table);
  if (server.wrapper == connectors::kFilesWrapper) wrapper.write(definition, {}, names.caller());
  const std::string key = wrapper.server_key(definition);
  return {key.empty() ? server.name : key, table};
}

uint64_t write_to_server(Writing& writing, const catalog::Relation& table, sql::Step& step) {
  return ServerSink(writing, table, step).run();
}

uint64_t ask_server(Writing& writing, const catalog::Relation& table, WriteRequest request, plan::Plan* rows) {
  ServerWriter server(writing, table);
  if (rows != nullptr) return server.ask(std::move(request), std::move(*rows), "");
  request.rows = [] { return std::nullopt; };
  return server.ask(std::move(request));
}

}  // namespace tenon::engine
