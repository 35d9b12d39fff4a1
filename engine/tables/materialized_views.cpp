#include "engine/tables/materialized_views.h"

#include <fmt/format.h>

#include "core/deferred_refusal.h"
#include "core/names.h"
#include "core/random_id.h"
#include "engine/caches.h"
#include "engine/definitions.h"
#include "engine/tables/table_editor.h"
#include "engine/tables/table_writer.h"
#include "engine/transaction/commands.h"
#include "engine/write/inner_statement.h"
#include "sql/bind/scope.h"
#include "sql/text/table_name.h"
#include "vector/cast.h"

namespace tenon::engine {
namespace {

enum class Extent : uint8_t { kNoRows, kPastWatermark, kAllRows };

// The rows are kept for the view's owner to read, so its query must learn and do nothing that the owner could not.
class AsOwner {
 public:
  AsOwner(SessionState& session, const catalog::Access& access, const std::string& owner)
      : login_(session.login), role_(session.settings.role), own_(login_.user, login_.role_id, role_) {
    role_.clear();
    if (!owner.empty()) std::tie(login_.user, login_.role_id) = std::pair(owner, access.role(owner).id);
  }
  ~AsOwner() { std::tie(login_.user, login_.role_id, role_) = std::move(own_); }
  AsOwner(const AsOwner&) = delete;
  AsOwner& operator=(const AsOwner&) = delete;

 private:
  Login& login_;
  std::string& role_;
  std::tuple<std::string, std::optional<int64_t>, std::string> own_;
};

class Refresher {
 public:
  Refresher(NameLookup& names, const Located& view) : names_(names), view_(view), inner_(names) {
    source_ = inner_.lend({.name = {"", view.name.name}, .view = *view.relation->query(), .is_stored = true});
  }

  // Counts the rows that it fetched.
  uint64_t run(Extent extent) {
    const int64_t start = micros_now();
    const bool is_populated = TableWriter(names_, view_, true).state().refresh.is_populated;
    names_.refresh();
    uint64_t count = 0;
    if (extent == Extent::kNoRows || names_.session().is_rehearsing) {
      TableWriter(names_, view_, true).erase_all();
    } else {
      const AsOwner owner(names_.session(), names_.catalog().contents().access, view_.relation->query()->owner);
      const std::vector<Column> columns = inner_.bind("TABLE " + source_).plan.result_columns();
      const bool has_same_columns =
          std::ranges::equal(columns, view_.table()->columns,
                             [](const Column& a, const Column& b) { return a.name == b.name && a.type == b.type; });
      // A policy may have come to hide rows that lie before the watermark.
      const bool may_keep_rows = is_populated && has_same_columns && !inner_.meets_policies();
      const std::optional<uint64_t> fetched =
          extent == Extent::kPastWatermark && may_keep_rows ? fetch_past_watermark() : std::nullopt;
      if (!fetched) TableWriter(names_, view_, true).erase_all();
      if (!has_same_columns) take_columns(columns);
      count = fetched ? *fetched : inner_.write(fmt::format("INSERT INTO {} TABLE {}", sql_name(view_.name), source_));
    }
    names_.refresh();
    const TableWriter writer(names_, view_, true);
    catalog::TableState state = writer.state();
    const bool has_rows = extent != Extent::kNoRows;
    state.refresh = {has_rows, has_rows ? start : 0, start, has_rows ? micros_now() - start : 0};
    writer.put(std::move(state));
    return count;
  }

 private:
  // A file may have come to need wider types, and no value is to be rounded to the old ones.
  void take_columns(const std::vector<Column>& columns) {
    const catalog::Table& old = *view_.table();
    catalog::Table table = old;
    table.columns = columns;
    table.defaults.assign(columns.size(), {});
    const auto position_of = [&](const std::string& name) {
      const auto found = std::ranges::find(columns, name, &Column::name);
      if (found == columns.end())
        throw Error(SqlState::kUndefinedColumn, "the query of \"{}\" no longer has column \"{}\"", view_.name.name,
                    name);
      return static_cast<size_t>(found - columns.begin());
    };
    for (catalog::Index& index : table.indexes) {
      for (size_t& column : index.columns) column = position_of(old.columns[column].name);
    }
    for (const Column& column : old.columns) {
      if (!column.nullable) table.columns[position_of(column.name)].nullable = false;
    }
    view_ = TableEditor(names_, view_, std::move(table)).store();
  }

  std::string lend_own_rows() { return inner_.lend(names_.find({view_.name.schema, view_.name.name}, {}).table); }

  // Nothing if it has no watermark, or no row to take one from.
  std::optional<uint64_t> fetch_past_watermark() {
    // A row may come later with the very watermark that has been seen, so those rows are fetched again. If they are
    // many, they are first counted.
    constexpr int64_t kMostTies = 10'000;
    const catalog::Table& table = *view_.table();
    if (table.materialization->watermark.empty()) return std::nullopt;
    const std::string mark = enquote(table.materialization->watermark, '"');
    const std::string own = lend_own_rows();
    const std::vector<Value> newest = inner_.first_row(fmt::format("SELECT {0} FROM {1} ORDER BY {0} DESC", mark, own));
    if (newest.empty()) return std::nullopt;
    const auto ties_in = [&](const std::string& rows) {
      return inner_.first_row(fmt::format("SELECT count(*) FROM {} WHERE {} = $1", rows, mark), newest)[0]
          .get<int64_t>();
    };
    if (newest[0].type().id == TypeId::kDate || ties_in(own) <= kMostTies) return fetch(mark, ">=", newest);
    const uint64_t later = fetch(mark, ">", newest);
    names_.refresh();
    const bool has_same_ties = ties_in(source_) == ties_in(lend_own_rows());
    return later + (has_same_ties ? 0 : fetch(mark, "=", newest));
  }

  // Those rows take the place of all with their keys or, without a key, of all with such a watermark.
  uint64_t fetch(const std::string& mark, std::string_view comparison, std::span<const Value> bound) {
    const catalog::Table& table = *view_.table();
    const std::string condition = fmt::format("{} {} $1", mark, comparison);
    const catalog::Index* key = table.primary_key();
    const std::vector<std::string> keys =
        key != nullptr ? column_names(table, key->columns) : std::vector<std::string>();
    const std::string replaced =
        key != nullptr ? fmt::format("({0}) IN (SELECT {0} FROM fetched)", sql_list(keys)) : condition;
    return inner_.write(fmt::format("WITH fetched AS (SELECT * FROM {1} WHERE {2}), gone AS (DELETE FROM {0} WHERE "
                                    "{3}) INSERT INTO {0} TABLE fetched",
                                    sql_name(view_.name), source_, condition, replaced),
                        bound);
  }

  NameLookup& names_;
  Located view_;
  InnerStatement inner_;
  std::string source_;
};

// It is stored at once, since the transaction that met it is about to be rolled back.
void record_failure(SessionState& session, storage::TableId table, const Error& error) {
  try {
    const auto uncancelled = std::make_shared<StatementContext>(
        StatementContext::current()->memory, std::make_shared<Cancellation>(), session.settings, nullptr);
    const StatementScope scope(*uncancelled);
    const DeferredRefusal deferred;
    session.database->catalog().change(session.working_directory, [&](catalog::Change& change) {
      if (!change.contents().states.contains(table)) return;
      catalog::TableState state = *change.contents().states.at(table);
      state.refresh.tried = micros_now();
      state.refresh.error = error.message();
      change.edit().put(std::move(state));
    });
  } catch (const std::exception&) {
    // The first error is the one to report.
  }
}

void refresh(NameLookup& names, const sql::QualifiedName& name, Extent extent) {
  require_writable(names.session());
  const Located view = locate_to_alter(names, name, false).value();
  if (view.table() == nullptr || !view.table()->materialization)
    throw Error(SqlState::kWrongObjectType, "\"{}\" is not a materialized view", view.name.name);
  try {
    Refresher(names, view).run(extent);
  } catch (const std::exception&) {
    if (const Error error = current_error(); error.state() != SqlState::kSerializationFailure)
      record_failure(names.session(), view.table()->id, error);
    throw;
  }
}

int64_t micros_between_refreshes(NameLookup& names, const std::string& text) {
  constexpr double kMostSeconds = 1e10;
  const std::vector<Value> given{Value::text(text, TypeId::kUnknown)};
  const auto seconds =
      InnerStatement(names).first_row("SELECT extract(epoch FROM $1::interval)::float8", given)[0].get<double>();
  if (seconds < 1 || seconds > kMostSeconds)
    throw connectors::bad_option("refresh_every", text, "an interval of at least a second, such as '5 min'");
  return static_cast<int64_t>(seconds * 1e6);
}

}  // namespace

std::string create_materialized_view(NameLookup& names, const sql::CreateTable& create) {
  connectors::check_option_names(create.options, {"refresh_every", "watermark", "key"}, "a materialized view");
  const std::optional<Located> place = place_new_relation(names, create.name, create.temporary, create.if_not_exists);
  if (!place) return "CREATE MATERIALIZED VIEW";
  catalog::Materialization made{*create.query};
  std::erase_if(made.query.reads, [](const catalog::RelationName& read) { return is_system_schema(read.schema); });
  if (place->is_temporary ||
      std::ranges::any_of(made.query.reads, [&](const auto& read) { return names.temporary().find(read) != nullptr; }))
    throw Error(SqlState::kFeatureNotSupported,
                "materialized views must not be temporary, or use temporary tables or views");
  made.query.owner = owner_of_new(names, false);
  made.query.base_directory = directory_of(made.query, names.session().working_directory);
  if (const auto every = connectors::find_option(create.options, "refresh_every"))
    made.refresh_micros = micros_between_refreshes(names, *every);

  std::vector<Column> columns;
  for (const sql::TableEdit& edit : create.edits) columns.push_back(std::get<sql::AddColumn>(edit).column);
  const std::optional<std::string> watermark = connectors::find_option(create.options, "watermark");
  const std::vector<size_t> marked = sql::matching(columns, sql::unquoted_name(watermark.value_or("")));
  if (watermark && marked.size() != 1) {
    throw sql::with_nearest(
        Error(SqlState::kUndefinedColumn, "the watermark \"{}\" is not a column of the view", *watermark), *watermark,
        columns);
  }
  if (watermark) made.watermark = columns[marked[0]].name;
  if (watermark) expression::require_comparable(columns[marked[0]].type);
  TableEditor editor(names, *place, {.id = random_id(), .materialization = made});
  for (const sql::TableEdit& edit : create.edits) editor.apply(edit);
  // A row without one would never be fetched again.
  if (watermark) editor.apply(sql::SetNullable{made.watermark, false});
  if (const std::optional<std::string> key = connectors::find_option(create.options, "key")) {
    sql::AddIndex index{.is_primary = true};
    for (const std::string_view column : sql::split_outside_quotes(*key, ','))
      index.columns.push_back(sql::unquoted_name(column));
    editor.apply(index);
  }
  const uint64_t count = Refresher(names, editor.store()).run(create.has_data ? Extent::kAllRows : Extent::kNoRows);
  return create.has_data ? fmt::format("SELECT {}", count) : "CREATE MATERIALIZED VIEW";
}

std::string define(NameLookup& names, const sql::RefreshView& request) {
  refresh(names, request.name, request.has_data ? Extent::kPastWatermark : Extent::kNoRows);
  return "REFRESH MATERIALIZED VIEW";
}

bool call_rebuild(NameLookup& names, const sql::Call& call) {
  if (call.name.schema != kSystemSchema || call.name.name != "rebuild" || call.arguments.size() != 1) return false;
  const std::vector<std::string_view> parts = sql::split_outside_quotes(call.arguments[0], '.');
  if (parts.size() > 2) throw Error(SqlState::kInvalidName, "\"{}\" is not the name of a view", call.arguments[0]);
  refresh(names, {parts.size() > 1 ? sql::unquoted_name(parts[0]) : "", sql::unquoted_name(parts.back())},
          Extent::kAllRows);
  return true;
}

}  // namespace tenon::engine
