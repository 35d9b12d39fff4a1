#include "connectors/remote/sql_table.h"

#include <fmt/format.h>

#include <list>
#include <numeric>

#include "connectors/remote/key_list.h"
#include "connectors/remote/sql_scan.h"
#include "core/parse.h"
#include "source/source_names.h"

namespace tenon::connectors::remote {
namespace {

// The answers of the last minute. They only guide estimates, so a stale one does no harm.
template <typename Answer, size_t kMostKept>
class RecentAnswers {
 public:
  Answer get(const std::string& key, const std::function<Answer()>& fetch) {
    const auto now = std::chrono::steady_clock::now();
    std::unique_lock lock(mutex_);
    entries_.remove_if([&](const Entry& entry) { return now - entry.taken > std::chrono::minutes(1); });
    for (const Entry& entry : entries_) {
      if (entry.key == key) return entry.answer;
    }
    lock.unlock();
    Answer answer = fetch();
    lock.lock();
    entries_.push_front({key, now, answer});
    if (entries_.size() > kMostKept) entries_.pop_back();
    return answer;
  }

 private:
  struct Entry {
    std::string key;
    std::chrono::steady_clock::time_point taken;
    Answer answer;
  };
  std::mutex mutex_;
  std::list<Entry> entries_;
};

// A table's first rows are its oldest, with its lowest keys. So a server that draws no sample gives the first rows of
// each part.
std::string sample_statement(Select select, const Relation& relation, const Dialect& dialect) {
  constexpr size_t kRows = 1000;
  constexpr size_t kLeastParts = 4;
  select.from += *relation.sampling;
  select.tail = fmt::format(" LIMIT {}", kRows);
  if (!relation.sampling->empty() || !relation.split || relation.estimated_rows <= kRows) return select.sql(dialect);
  std::vector<std::string> parts = relation.split->conditions(select.alias, kLeastParts);
  select.tail = fmt::format(" LIMIT {}", kRows / parts.size());
  for (std::string& part : parts) {
    select.where = {part};
    part = "(" + select.sql(dialect) + ")";
  }
  return fmt::to_string(fmt::join(parts, " UNION ALL "));
}

}  // namespace

std::string with_reference(std::string_view form, const std::string& reference) {
  std::string sql;
  for (const char c : form) c == '@' ? sql += reference : sql += c;
  return sql;
}

std::string Select::sql(const Dialect& dialect, std::span<const size_t> wanted) const {
  std::vector<std::string> items;
  for (const size_t i : wanted)
    items.push_back(dialect.selected(columns[i].sql, columns[i].fetched.value_or(columns[i].column.type)));
  if (items.empty()) items.push_back(placeholder);
  return fmt::format("SELECT {} FROM {}{}{}{}", fmt::join(items, ", "), from, where.empty() ? "" : " WHERE ",
                     fmt::join(where, " AND "), tail);
}

std::string Select::sql(const Dialect& dialect) const {
  std::vector<size_t> all(columns.size());
  std::iota(all.begin(), all.end(), 0);
  return sql(dialect, all);
}

Condition condition_for(const Dialect& dialect, const SqlColumn& column, const Filter& filter) {
  constexpr std::array kSymbols{"=", "<>", "<", "<=", ">", ">=", "IS NULL", "IS NOT NULL", "IN"};
  constexpr size_t kLongestCondition = 512 * kKilobyte;
  const Comparison comparison = filter.comparison;
  std::string test = kSymbols[static_cast<size_t>(comparison)];
  if (comparison == Comparison::kIsNull || comparison == Comparison::kIsNotNull) {
    return column.key.empty() ? Condition{} : Condition{column.sql + " " + test, Support::kExact};
  }
  const bool is_list = comparison == Comparison::kIn;
  bool uses_index =
      !column.indexed.empty() && (is_list || comparison == Comparison::kEqual || column.indexed_has_order);
  std::vector<std::string> literals;
  for (const Value& value : filter.operands()) {
    // A server may order the strings of a jsonb in another way.
    if (value.type().is_json() && !is_list && comparison > Comparison::kNotEqual) return {};
    std::optional<std::string> literal = dialect.literal(value);
    if (!literal) return {};
    literals.push_back(*std::move(literal));
    uses_index = uses_index && dialect.meets_index(value);
  }
  test += is_list ? fmt::format(" ({})", fmt::join(literals, ", ")) : " " + literals[0];
  if (test.size() > kLongestCondition || (column.key.empty() && !uses_index)) return {};
  if (column.key.empty()) return {column.indexed + " " + test, Support::kLoose};
  return {(uses_index ? column.indexed + " " + test + " AND " : "") + column.key + " " + test, Support::kExact};
}

SqlTable::SqlTable(std::shared_ptr<const Server> server, const Place& place, const std::vector<Column>& declared,
                   const Caller& caller)
    : server_(std::move(server)), cancellation_(caller.cancellation), place_(place) {
  Lease lease(server_, cancellation_);
  lease.run([&](Connection& connection) {
    dialect_ = connection.dialect();
    relation_ = connection.describe(place);
  });
  lease.release();
  for (const SqlColumn& source : relation_.columns) source_names_.push_back(source.column.name);
  std::vector<std::string> distinct = source_names_;
  make_names_unique(distinct);
  if (distinct != source_names_) {
    throw server_->named(
        Error(SqlState::kDuplicateColumn, "the query gives two columns of one name").hint("Give each an alias."));
  }
  if (!declared.empty()) keep_declared(declared, source_names_);
  settle_facts();
}

void SqlTable::settle_facts() {
  note_indexes();
  select_ = under_alias("t");
  for (const SqlColumn& source : relation_.columns) facts_.columns.push_back(source.column);
  facts_.estimated_rows = relation_.estimated_rows;
}

SqlTable::SqlTable(std::shared_ptr<const Server> server, std::shared_ptr<const Dialect> dialect, Place place,
                   Relation relation, std::vector<std::string> source_names)
    : server_(std::move(server)),
      cancellation_(std::make_shared<Cancellation>()),
      dialect_(std::move(dialect)),
      place_(std::move(place)),
      relation_(std::move(relation)),
      source_names_(std::move(source_names)) {}

SqlTable::SqlTable(std::shared_ptr<const Table> table, Select select, double estimated_rows)
    : sources_{std::move(table)}, select_(std::move(select)) {
  const SqlTable& whole = *sources_[0]->remote();
  server_ = whole.server_;
  cancellation_ = whole.cancellation_;
  dialect_ = whole.dialect_;
  relation_.split = whole.relation_.split;
  facts_ = whole.facts_;
  facts_.estimated_rows = estimated_rows;
}

SqlTable::SqlTable(std::shared_ptr<const Server> server, std::shared_ptr<const Dialect> dialect,
                   std::vector<std::shared_ptr<const Table>> sources, Select select, Placement placement,
                   double estimated_rows)
    : server_(std::move(server)),
      cancellation_(sources[0]->sendable()->cancellation_),
      dialect_(std::move(dialect)),
      sources_(std::move(sources)),
      select_(std::move(select)),
      placement_(std::move(placement)) {
  for (const SqlColumn& source : select_.columns) facts_.columns.push_back(source.column);
  facts_.estimated_rows = estimated_rows;
}

ChangeTarget SqlTable::to_change(bool locks_rows) const {
  const auto table = std::make_shared<SqlTable>(server_, dialect_, place_, relation_, source_names_);
  ChangeTarget target{table, source_names_.size(),
                      relation_.row_id.empty() ? facts_.primary_key : std::vector<size_t>()};
  for (const std::vector<std::string>& names : relation_.unique_keys) {
    std::vector<size_t> key;
    for (const std::string& name : names) {
      const size_t position = std::ranges::find(source_names_, name) - source_names_.begin();
      if (position < source_names_.size() && !relation_.columns[position].fetched) key.push_back(position);
    }
    if (key.size() == names.size()) target.unique_keys.push_back(std::move(key));
  }
  for (const SqlColumn& column : relation_.row_id) {
    target.identity.push_back(table->source_names_.size());
    table->source_names_.push_back(column.column.name);
    table->relation_.columns.push_back(column);
  }
  const Product product = dialect_->traits.product;
  if (product == Product::kTrino) target.identity.clear();
  table->locks_rows_ = locks_rows && relation_.row_id.empty() && product != Product::kTrino;
  if (table->locks_rows_) table->relation_.split.reset();
  table->cancellation_ = cancellation_;
  table->settle_facts();
  return target;
}

void SqlTable::keep_declared(const std::vector<Column>& declared, std::vector<std::string>& names) {
  const std::string source = fmt::format(
      "{} of server \"{}\"", place_.query.empty() ? "table \"" + place_.table + '"' : "the query", server_->name());
  std::vector<SqlColumn> kept;
  std::vector<std::string> kept_names;
  for (const Column& column : declared) {
    const size_t position = find_column(column.name, names, source);
    SqlColumn& found = kept.emplace_back(relation_.columns[position]);
    kept_names.push_back(names[position]);
    const Type own = found.column.type;
    if (own != column.type && !(own.id == TypeId::kVarchar && column.type.id == TypeId::kText)) {
      found = found.whole_text.empty() ? SqlColumn{.sql = found.sql, .fetched = own}
                                       : SqlColumn{.sql = found.whole_text, .fetched = TypeId::kText};
    }
    found.column = column;
  }
  relation_.columns = std::move(kept);
  names = std::move(kept_names);
}

void SqlTable::note_indexes() {
  for (const Index& index : relation_.indexes) {
    Ordering ordering;
    std::vector<size_t> key;
    bool is_ordered = true;
    for (const auto& [name, descending] : index.columns) {
      const size_t position = std::find(source_names_.begin(), source_names_.end(), name) - source_names_.begin();
      if (position == source_names_.size() || relation_.columns[position].fetched) break;
      SqlColumn& column = relation_.columns[position];
      column.leads_index |= key.empty();
      key.push_back(position);
      // Only then is the index's order Tenon's.
      is_ordered =
          is_ordered && column.key_sorts && (column.key == "@" || (!column.key.empty() && column.indexed_has_order));
      if (is_ordered) ordering.push_back({position, descending});
    }
    if (index.is_primary && key.size() == index.columns.size()) facts_.primary_key = key;
    for (int direction = 0; direction < 2 && !ordering.empty(); ++direction) {
      facts_.orderings.push_back(ordering);
      for (OrderedColumn& column : ordering) column.descending = !column.descending;
    }
  }
}

Select SqlTable::under_alias(const std::string& alias) const {
  Select select{.from = place_.sql(*dialect_) + " " + alias, .columns = relation_.columns, .alias = alias};
  for (size_t i = 0; i < select.columns.size(); ++i) {
    SqlColumn& column = select.columns[i];
    for (std::string* form : {&column.sql, &column.key, &column.indexed})
      *form = with_reference(*form, alias + "." + dialect_->name(source_names_[i]));
  }
  return select;
}

Support SqlTable::support(const Filter& filter) const {
  return can_skip_by(filter.column) ? condition_for(*dialect_, select_.columns[filter.column], filter).support
                                    : Support::kNone;
}

bool SqlTable::can_skip_by(size_t column) const {
  return !select_.unfiltered.contains(column) &&
         !(select_.columns[column].key.empty() && select_.columns[column].indexed.empty());
}

bool SqlTable::takes_key_lists() const { return remote::takes_key_lists(*dialect_); }

bool SqlTable::supports(const KeyList& list) const {
  return !key_list_condition(*dialect_, select_.columns, list).empty();
}

Select SqlTable::narrowed(const ScanRequest& request, size_t most_keys) const {
  Select select = select_;
  for (const KeyList& list : request.key_lists) {
    const size_t shown = std::min(list.keys.size, most_keys);
    select.where.push_back(key_list_condition(*dialect_, select.columns, {list.columns, list.keys.slice(0, shown)}));
    if (shown < list.keys.size) select.where.back() += fmt::format(" /* and {} more keys */", list.keys.size - shown);
  }
  for (const Filter& filter : request.filters)
    select.where.push_back(condition_for(*dialect_, select.columns[filter.column], filter).sql);
  for (const auto& [position, descending] : request.ordering) {
    const SqlColumn& column = select.columns[position];
    select.tail += (select.tail.empty() ? " ORDER BY " : ", ") +
                   (column.indexed_has_order ? column.indexed : column.key) + (descending ? " DESC" : "");
  }
  // SQLite has one writer at a time, and an unknown server is asked for a level that keeps what has been read.
  if (const Product product = dialect_->traits.product;
      locks_rows_ && (product == Product::kPostgres || product == Product::kMysql))
    select.tail += " FOR UPDATE";
  return select;
}

std::string SqlTable::statement(const ScanRequest& request) const {
  constexpr size_t kShownKeys = 10;
  return narrowed(request, kShownKeys).sql(*dialect_, request.columns);
}

std::unique_ptr<Scan> SqlTable::scan(const ScanRequest& request, MemoryAccount& memory) const {
  constexpr double kRowsForConnection = 100'000;
  const Select select = narrowed(request);
  ScanJob job{server_, request.cancellation ? request.cancellation : cancellation_, {}, request.max_readers};
  for (const size_t column : request.columns) job.columns.push_back(select.columns[column]);
  job.exports_snapshots = dialect_->traits.product == Product::kPostgres;
  if (locks_rows_) job.use = ServerUse::kWrite;
  // Each part would search an index for the same keys.
  const bool looks_up = !request.key_lists.empty() ||
                        std::any_of(request.filters.begin(), request.filters.end(),
                                    [](const Filter& filter) { return filter.comparison == Comparison::kIn; });
  if (relation_.split && select.tail.empty() && !looks_up) {
    job.split_table = relation_.split->table;
    job.most_connections = static_cast<size_t>(
        std::clamp(facts_.estimated_rows / kRowsForConnection, 1.0,
                   static_cast<double>(std::min(request.max_readers, server_->login().parallel_connections))));
  }
  job.statements = [this, select, columns = request.columns](size_t count) {
    if (count == 1) return std::vector{select.sql(*dialect_, columns)};
    std::vector<std::string> statements;
    for (const std::string& range : relation_.split->conditions(select.alias, count)) {
      Select part = select;
      part.where.push_back(range);
      statements.push_back(part.sql(*dialect_, columns));
    }
    return statements;
  };
  return make_scan(std::move(job), memory);
}

Links SqlTable::links() const {
  Links links;
  if (!place_.query.empty()) return links;
  Lease lease(server_, cancellation_);
  lease.run([&](Connection& connection) { links = connection.links(place_); });
  lease.release();
  links.column_names = source_names_;
  return links;
}

const Counts& SqlTable::counts() const {
  static RecentAnswers<Counts, 256> recent;
  if (!relation_.has_counts) return counts_;
  std::call_once(counted_, [&] {
    counts_ = recent.get(server_->pool_key() + place_.sql(*dialect_), [&] {
      Counts fetched;
      Lease lease(server_, cancellation_);
      lease.run([&](Connection& connection) { fetched = connection.counts(place_); });
      lease.release();
      return fetched;
    });
  });
  return counts_;
}

double SqlTable::estimated_rows() const { return counts().rows.value_or(facts_.estimated_rows); }

DistinctBounds SqlTable::distinct_values(size_t column) const {
  const std::map<std::string, double>& known = counts().distinct_values;
  const auto found = known.empty() ? known.end() : known.find(source_names_[column]);
  if (column + relation_.row_id.size() == source_names_.size() && !relation_.row_id.empty() &&
      source_names_[column] == relation_.row_id[0].column.name)
    return {estimated_rows(), estimated_rows()};
  return found == known.end() ? DistinctBounds() : DistinctBounds{found->second, found->second};
}

ColumnSummary SqlTable::summary(size_t column) const {
  const std::map<std::string, double>& known = counts().null_shares;
  const auto found = known.empty() ? known.end() : known.find(source_names_[column]);
  return found == known.end() ? ColumnSummary() : ColumnSummary{.nulls = found->second * estimated_rows()};
}

Vector SqlTable::sample(size_t column) const {
  if (!sources_.empty() && !select_.alias.empty()) return sources_[0]->sample(column);
  std::call_once(sampled_, [&] {
    if (relation_.sampling) sample_ = fetch_sample();
  });
  return sampled_column(sample_, column);
}

Batch SqlTable::fetch_sample() const {
  static RecentAnswers<Batch, 16> recent;
  Select select = select_;
  std::string types;
  for (SqlColumn& column : select.columns) {
    const Type& type = column.column.type;
    const Type fetched = column.fetched.value_or(type);
    if (type.is_json()) {
      // A part of one would be no JSON.
      column.sql = fmt::format("CASE WHEN {} IS NOT NULL THEN '0' END", column.sql);
    } else if (type.is_basic() && (fetched.is_string() || fetched.id == TypeId::kBytea)) {
      column.sql = fmt::format("substr({}, 1, 100)", column.sql);
    }
    types += column.column.type.name();
  }
  const std::string sql = sample_statement(select, relation_, *dialect_);
  return recent.get(server_->pool_key() + types + sql, [&] {
    try {
      return fetch_first_rows({server_, cancellation_, select.columns}, sql);
    } catch (const Error& error) {
      // The user may have no right to some column, or it may hold a bad value. The statement may not need it.
      if (error.state() == SqlState::kQueryCanceled) throw;
      return Batch();
    }
  });
}

}  // namespace tenon::connectors::remote
