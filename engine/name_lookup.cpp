#include "engine/name_lookup.h"

#include <utility>

#include "catalog/user_mappings.h"
#include "connectors/files/wrapper.h"
#include "core/names.h"
#include "engine/activity_views.h"
#include "engine/caches.h"
#include "engine/concealment.h"
#include "engine/definitions.h"
#include "engine/expected_files.h"
#include "engine/lineage.h"
#include "engine/pg_catalog/functions.h"
#include "engine/scorecards.h"
#include "engine/session_settings.h"
#include "engine/tables/table_views.h"
#include "formats/registry.h"

namespace tenon::engine {
namespace {

std::shared_ptr<const connectors::Table> with_notes_told(std::shared_ptr<const connectors::Table> table,
                                                         SessionState& session) {
  for (const std::string& told : table->describe().notes) {
    // A note names a file and quotes a row.
    const std::string note =
        is_administrator(session) ? told : "a part of a source, such as its totals or notes, is left out";
    if (std::count(session.notices.begin(), session.notices.end(), note) == 0) session.notices.push_back(note);
  }
  return table;
}

}  // namespace

bool is_system_schema(std::string_view schema) {
  return schema == kInformationSchema || schema == kPgCatalog || schema == kSystemSchema;
}

NameLookup::NameLookup(SessionState& session, OpenedTables& opened) : session_(session), opened_(opened) {}

NameLookup::~NameLookup() = default;

CatalogFunctions& NameLookup::functions() {
  if (!functions_) functions_ = std::make_unique<CatalogFunctions>(*this);
  return *functions_;
}

const Rights& NameLookup::rights() {
  if (rights_) return *rights_;
  newest_ = session_.transaction.catalog_for_rights();
  rights_ = std::make_shared<const Rights>(
      Rights::of_login(newest_->contents().access, session_.login, session_.settings.role));
  return *rights_;
}

Rights NameLookup::rights_within(const catalog::View* within) {
  return within != nullptr ? Rights::of_role(rights().access(), within->owner) : rights();
}

std::string NameLookup::current_user() { return session_.has_role() ? rights().role() : session_.login.user; }

std::string NameLookup::session_user() {
  return session_.login.role_id ? role_of_login(rights().access(), session_.login)->name : session_.login.user;
}

void NameLookup::refresh() {
  earlier_.insert(earlier_.end(), {std::exchange(catalog_, nullptr), std::exchange(temporary_, nullptr)});
}

void NameLookup::release() {
  refresh();
  refresh_rights();
  earlier_.clear();
  pin_.reset();
}

void NameLookup::change_catalog(const std::function<void(catalog::Change&)>& edit, bool goes_with_server) {
  if (!goes_with_server) session_.transaction.write_to_store();
  session_.transaction.change_catalog(edit);
  session_.database->recent_tables().forget();
  refresh();
  refresh_rights();  // grants may have moved to a new name
}

void NameLookup::refresh_rights() {
  earlier_.insert(earlier_.end(), {std::exchange(rights_, nullptr), std::exchange(newest_, nullptr)});
}

void NameLookup::change(bool is_temporary, const std::function<void(catalog::Contents&)>& edit) {
  if (!is_temporary) return change_catalog([&](catalog::Change& change) { edit(change.edit()); });
  session_.transaction.change_temporary(edit);
  refresh();
}

void NameLookup::require_administrator(std::string_view action, const catalog::View* within) {
  if (within != nullptr || session_.has_role()) rights_within(within).require_administrator(action);
}

Error NameLookup::concealed(const Error& error) { return conceal(error, {session_.settings.tracing}); }

bool NameLookup::may_use(std::string_view schema) {
  if (!session_.has_role() || schema == kTempSchema) return true;
  const std::string* spelled = catalog().find_schema(schema);
  return spelled == nullptr || rights().has(*spelled, catalog::Privilege::kUsage);
}

bool NameLookup::may_see_behind(const Located& relation) {
  return relation.is_temporary || rights().owns(*relation.relation);
}

void NameLookup::with_recent_tables(const std::function<void()>& list) {
  const bool before = std::exchange(takes_recent_tables_, true);
  try {
    list();
  } catch (...) {
    takes_recent_tables_ = before;
    throw;
  }
  takes_recent_tables_ = before;
}

std::vector<Column> NameLookup::columns_of(const Located& relation) {
  const sql::QualifiedName name{relation.name.schema, relation.name.name};
  const bool before = reads_opaque_view_;
  const auto restore = [before](bool* flag) { *flag = before; };
  const std::unique_ptr<bool, decltype(restore)> restorer(&reads_opaque_view_, restore);
  if (relation.table() != nullptr) return definition_of(relation)->columns;
  if (relation.relation->foreign() != nullptr) return open(*relation.relation)->describe().columns;
  if (relation.view() == nullptr) return read_own(relation).table->describe().columns;
  if (!relation.is_temporary && !rights().may_read(*relation.relation))
    return sql::describe_view(as_found_view(*relation.relation), bind_options());
  const auto statement = sql::parse(fmt::format("TABLE {}.{}", enquote(name.schema, '"'), enquote(name.name, '"')));
  const sql::Command command = sql::bind(*statement, bind_options());
  return std::get<sql::Query>(command).plan.result_columns();
}

void NameLookup::note_left_out(const Located& relation, const Error& error) {
  if (error.state() == SqlState::kQueryCanceled) throw error;
  session_.notices.push_back(fmt::format("\"{}\" is left out: {}", relation.name.name,
                                         may_see_behind(relation) ? error.message() : "its source cannot be read"));
}

const catalog::Snapshot& NameLookup::catalog() {
  if (!catalog_) {
    catalog_ = session_.transaction.catalog();
    earlier_.push_back(std::exchange(pin_, session_.transaction.pin()));
  }
  return *catalog_;
}

const catalog::Contents& NameLookup::temporary() {
  if (!temporary_) temporary_ = session_.transaction.temporary();
  return *temporary_;
}

std::vector<std::shared_ptr<const void>> NameLookup::snapshots() {
  static_cast<void>(rights());
  std::vector<std::shared_ptr<const void>> all{newest_};
  if (&catalog() != newest_.get()) all.push_back(catalog_);
  if (temporary().relations.size() > 0) all.push_back(temporary_);
  return all;
}

std::optional<Located> NameLookup::exactly(const catalog::RelationName& name) {
  if (const catalog::Relation* own = temporary().find(name)) return Located{name, own, true};
  const catalog::Relation* stored = catalog().contents().find(name);
  return stored != nullptr ? std::optional(Located{name, stored}) : std::nullopt;
}

std::vector<Located> NameLookup::readers_of(const catalog::RelationName& name) {
  std::vector<Located> readers;
  for (const catalog::Contents* contents : {&temporary(), &catalog().contents()}) {
    for (const catalog::RelationName& reader : contents->index.readers_of(name))
      readers.push_back({reader, contents->find(reader), contents == &temporary()});
  }
  return readers;
}

std::optional<Located> NameLookup::find_in(std::string_view schema, std::string_view name) {
  const catalog::RelationName written{std::string(schema), std::string(name)};
  if (const catalog::Relation* own = temporary().find(written)) return Located{written, own, true};
  const catalog::Relation* stored = schema == kTempSchema ? nullptr : catalog().find_relation(schema, name);
  if (stored != nullptr && stored->name.name == name) return Located{stored->name, stored};
  std::vector<Located> found;
  if (stored != nullptr) found.push_back({stored->name, stored});
  for (const auto& spelling : temporary().index.spellings_of(written)) {
    if (const catalog::Relation* own = temporary().find(spelling)) found.push_back({spelling, own, true});
  }
  if (found.size() > 1) {
    throw Error(SqlState::kAmbiguousAlias, "table reference \"{}\" is ambiguous", name)
        .hint("Write it in double quotes, as it is spelt.");
  }
  return found.empty() ? std::nullopt : std::optional(found[0]);
}

std::optional<Located> NameLookup::try_locate(const sql::QualifiedName& name,
                                              const std::vector<std::string>& search_path) {
  if (!name.schema.empty()) {
    if (!may_use(name.schema)) rights().require(catalog().schema(name.schema), catalog::Privilege::kUsage);
    return find_in(name.schema, name.name);
  }
  std::optional<Located> found = find_in(kTempSchema, name.name);
  for (size_t i = 0; i < search_path.size() && !found; ++i) {
    if (may_use(search_path[i])) found = find_in(search_path[i], name.name);
  }
  return found;
}

std::vector<Located> NameLookup::all() {
  std::vector<Located> relations;
  for (const auto& [name, own] : temporary().relations) {
    if (may_use(name.schema)) relations.push_back({name, own.get(), true});
  }
  for (const auto& [name, stored] : catalog().contents().relations) {
    if (may_use(name.schema) && rights().may_see(*stored)) relations.push_back({name, stored.get()});
  }
  return relations;
}

std::set<std::string> NameLookup::schemas() {
  std::set<std::string> usable = catalog().contents().schemas;
  for (const auto& entry : temporary().relations) usable.insert(entry.first.schema);
  std::erase_if(usable, [&](const std::string& schema) { return !may_use(schema); });
  return usable;
}

Located NameLookup::locate(const sql::QualifiedName& name, const std::vector<std::string>& search_path) {
  if (std::optional<Located> found = try_locate(name, search_path)) return *found;
  const std::vector<Located> relations = all();
  std::vector<std::string> names;
  names.reserve(relations.size());
  for (const Located& relation : relations) names.push_back(relation.name.name);
  Error error(SqlState::kUndefinedTable, "relation \"{}\" does not exist", name.to_string());
  if (const std::optional<std::string> nearest = nearest_name(name.name, names)) {
    const catalog::RelationName& meant =
        relations[std::find(names.begin(), names.end(), *nearest) - names.begin()].name;
    const bool bare = name.schema.empty() && try_locate({"", meant.name}, search_path);
    throw std::move(error).hint("Perhaps you meant \"{}\".",
                                sql::QualifiedName{bare ? "" : meant.schema, meant.name}.to_string());
  }
  const bool like_file =
      std::filesystem::path(name.to_string()).has_extension() && connectors::format_by_extension(name.to_string());
  throw like_file ? std::move(error).hint("Write a file's path in single quotes.") : error;
}

std::optional<sql::FoundRelation> NameLookup::find_system(const sql::QualifiedName& name) {
  const catalog::RelationName lower{ascii_lower(name.schema), ascii_lower(name.name)};
  if (const auto lent = lent_.find(name.name); lent != lent_.end() && name.schema == kLentSchema) return lent->second;
  if (lower.schema == kSystemSchema) {
    if (lower.name == "lineage") return read_lineage(*this);
    if (auto view = read_table_view(*this, lower.name)) return {{lower, std::move(view)}};
    if (auto view = read_activity_view(*this, lower.name)) return {{lower, std::move(view)}};
    if (auto view = read_scorecard_view(*this, lower.name)) return {{lower, std::move(view)}};
    if (auto view = read_system_view(session_, lower.name)) return {{lower, std::move(view)}};
  }
  if (!lower.schema.empty() &&
      (!is_system_schema(lower.schema) || (lower.schema == kPgCatalog && name.schema != kPgCatalog)))
    return std::nullopt;
  return functions().read({lower.schema.empty() ? std::string(kPgCatalog) : lower.schema, lower.name},
                          !lower.schema.empty() && lower.schema != kSystemSchema);
}

// Only what the view read when it was made counts, so that nobody can put another relation in its place.
const catalog::Relation* NameLookup::find_read_by(const catalog::View& view, const sql::QualifiedName& name) {
  for (const std::string& schema : name.schema.empty() ? view.search_path : std::vector{name.schema}) {
    for (const bool exact : {true, false}) {
      const auto matches = [&](const std::string& a, const std::string& b) {
        return exact ? a == b : equal_ignoring_case(a, b);
      };
      const catalog::RelationName* found = nullptr;
      for (const catalog::RelationName& read : view.reads) {
        const bool is_better = found == nullptr || read.schema == schema;
        if (is_better && equal_ignoring_case(read.schema, schema) && matches(read.name, name.name)) found = &read;
      }
      if (found == nullptr) continue;
      if (const auto stored = catalog().contents().relations.find(*found);
          stored != catalog().contents().relations.end()) {
        return stored->second.get();
      }
    }
  }
  return nullptr;
}

// Rights go by the newest catalog, where the name may have come to mean something else than in the statement's.
void NameLookup::require_unreplaced(const catalog::Relation& relation, const Rights& reader) {
  static_cast<void>(rights());
  const catalog::Relation* newest = newest_->contents().find(relation.name);
  if (newest == &relation || newest == nullptr || reader.owns(relation)) return;
  if (newest->definition.index() != relation.definition.index()) throw concurrent_change(relation.name.name);
  if (const catalog::Table* table = relation.table()) {
    const bool goes_by_columns = reader.is_bound_by_policies(relation) || !reader.may_read(relation);
    if (table->id != newest->table()->id || (goes_by_columns && table->columns != newest->table()->columns))
      throw concurrent_change(relation.name.name);
  } else if (const catalog::ForeignTable* foreign = relation.foreign()) {
    if (foreign->server != newest->foreign()->server || foreign->options != newest->foreign()->options)
      throw concurrent_change(relation.name.name);
  } else if (relation.view() != nullptr && relation.view()->sql != newest->view()->sql) {
    throw concurrent_change(relation.name.name);
  }
}

std::shared_ptr<const sql::RowPolicies> NameLookup::policies_on(const catalog::Relation& relation,
                                                                const Rights& reader) {
  require_unreplaced(relation, reader);
  std::shared_ptr<const sql::RowPolicies> policies = reader.policies_on(relation);
  if (!policies) return nullptr;
  if (!session_.settings.row_security) {
    throw Error(SqlState::kInsufficientPrivilege,
                "query would be affected by row-level security policy for table \"{}\"", relation.name.name);
  }
  meets_policies_ = true;
  reads_opaque_view_ |= !rights().is_administrator();
  return policies;
}

sql::FoundRelation NameLookup::as_found_view(const catalog::Relation& view) {
  const bool is_opaque = !rights().owns(view);
  reads_opaque_view_ |= is_opaque;
  return {.name = view.name, .view = *view.view(), .is_stored = true, .is_opaque = is_opaque};
}

sql::FoundRelation NameLookup::read_stored(const catalog::Relation& relation, const Rights& reader) {
  reader.require_on_any_column(relation, catalog::Privilege::kSelect);
  if (reader.would_pass_policies(relation, catalog().contents())) {
    throw Error(SqlState::kInsufficientPrivilege, "permission denied for materialized view {}", relation.name.name)
        .detail("It may hold rows that a policy hides from you.")
        .hint("Its owner can ENABLE ROW LEVEL SECURITY on it, and give it policies of its own.");
  }
  const sql::ColumnRights readable = reader.column_rights(relation, catalog::Privilege::kSelect);
  const std::shared_ptr<const sql::RowPolicies> policies = policies_on(relation, reader);
  sql::FoundRelation found;
  if (const catalog::ForeignTable* foreign = relation.foreign()) {
    const connectors::TableDefinition definition = catalog().definition_of(relation, reader.access(), reader.role());
    // One that is defined by a query hides its SQL as a view does. And a source's error may quote any row or value.
    const bool is_opaque = ((foreign->options.contains("query") || readable.refusal) && !rights().owns(relation)) ||
                           (policies && !rights().is_administrator());
    reads_opaque_view_ |= is_opaque;
    try {
      found = {.name = relation.name, .table = open(relation, definition), .is_stored = true};
    } catch (const Error& error) {
      throw is_opaque ? concealed(error) : error;
    }
    found.is_personal = catalog::has_mappings(reader.access(), foreign->server);
  } else {
    found = relation.view() != nullptr ? as_found_view(relation) : read_own({relation.name, &relation});
  }
  found.readable = readable;
  found.policies = policies;
  return found;
}

sql::FoundRelation NameLookup::find(const sql::QualifiedName& name, const std::vector<std::string>& search_path,
                                    const catalog::View* within) {
  std::optional<sql::FoundRelation> system = name.schema.empty() ? std::nullopt : find_system(name);
  if (system) return *std::move(system);
  if (const catalog::Relation* read = within != nullptr ? find_read_by(*within, name) : nullptr)
    return read_stored(*read, rights_within(within));
  if (within != nullptr || !try_locate(name, search_path)) system = find_system(name);
  if (system) return *std::move(system);
  if (within != nullptr) throw Error(SqlState::kUndefinedTable, "relation \"{}\" does not exist", name.to_string());
  const Located found = locate(name, search_path);
  return found.is_temporary ? read_own(found) : read_stored(*found.relation, rights());
}

connectors::TableDefinition NameLookup::source_of(const catalog::Relation& table) {
  const auto written = writing_roles_.find(table.name);
  return catalog().definition_of(table, rights().access(),
                                 written != writing_roles_.end() ? written->second : rights().role());
}

std::shared_ptr<const connectors::Table> NameLookup::open(const catalog::Relation& table,
                                                          const connectors::TableDefinition& definition) {
  const std::string& wrapper = catalog().server(table.foreign()->server).wrapper;
  if (takes_recent_tables_) return session_.database->recent_tables().open(wrapper, definition, caller());
  std::shared_ptr<const connectors::Table> opened = open(wrapper, definition);
  if (wrapper == connectors::kFilesWrapper) pin_header(table, definition);
  return opened;
}

// For a table that an older release stored, or whose file could not be read when it was made.
void NameLookup::pin_header(const catalog::Relation& relation, const connectors::TableDefinition& definition) {
  const auto names = connectors::files::read_header_names(definition, caller());
  if (!names) return;
  catalog::ForeignTable pinned = *relation.foreign();
  pinned.header_names = *names;
  session_.database->catalog().amend(relation, {relation.name, std::move(pinned)});
}

void NameLookup::pin_view(const catalog::RelationName& view, catalog::ColumnPins pins) {
  const catalog::Relation& relation = *catalog().contents().relations.at(view);
  if (relation.view() == nullptr) return;
  catalog::View pinned = *relation.view();
  pinned.pins = std::move(pins);
  session_.database->catalog().amend(relation, {view, std::move(pinned)});
}

std::shared_ptr<const connectors::Table> NameLookup::open(std::string_view wrapper,
                                                          const connectors::TableDefinition& definition,
                                                          bool is_scanned) {
  if (wrapper == connectors::kFilesWrapper && connectors::files::is_remote(definition)) {
    if (const sql::Statement* statement = opened_.take_statement()) expect_remote_files(*this, *statement);
  }
  std::shared_ptr<const connectors::Table> table =
      with_notes_told(opened_.open(wrapper, definition, is_scanned), session_);
  if (shape_ != nullptr) {
    shape_->sources.insert(std::make_shared<const ViewShape::Source>(
        ViewShape::Source{std::string(wrapper), definition, table->describe().columns}));
  }
  return table;
}

std::vector<Column> NameLookup::view_columns(const catalog::RelationName& view,
                                             const std::function<std::vector<Column>()>& bind) {
  ViewShapes& shapes = session_.view_shapes;
  if (std::exchange(shapes.epoch, catalog().epoch()) != catalog().epoch()) shapes.by_name.clear();
  const auto is_unchanged = [&](const std::shared_ptr<const ViewShape::Source>& source) {
    try {
      return opened_.open(source->wrapper, source->definition)->describe().columns == source->columns;
    } catch (const Error&) {
      return false;  // binding meets the same fault, and conceals it if it must
    }
  };
  auto known = shapes.by_name.find(view);
  if (known == shapes.by_name.end() || !std::ranges::all_of(known->second.sources, is_unchanged)) {
    ViewShape shape;
    ViewShape* outer = std::exchange(shape_, &shape);
    try {
      shape.columns = bind();
    } catch (...) {
      shape_ = outer;
      throw;
    }
    shape_ = outer;
    known = shapes.by_name.insert_or_assign(view, std::move(shape)).first;
  }
  if (shape_ != nullptr) shape_->sources.insert(known->second.sources.begin(), known->second.sources.end());
  return known->second.columns;
}

std::shared_ptr<const connectors::Table> NameLookup::open_file(const connectors::TableDefinition& definition,
                                                               bool is_scanned) {
  return open(connectors::kFilesWrapper, definition, is_scanned);
}

const sql::Prepare& NameLookup::find_prepared(const std::string& name) {
  const auto found = session_.prepared.find(name);
  if (found == session_.prepared.end())
    throw Error(SqlState::kInvalidStatementName, "prepared statement \"{}\" does not exist", name);
  return found->second;
}

sql::FoundRelation NameLookup::find_failing_rows(const std::string& scorecard, const std::string& rule) {
  return {.name = {"", rule}, .view = failing_rows_view(*this, scorecard, rule)};
}

std::filesystem::path NameLookup::lookup_directory(const std::optional<std::string>& named) {
  return engine::lookup_directory(session_, named, true);
}

catalog::RelationName NameLookup::place_for(const sql::QualifiedName& name, bool temporary) {
  if (name.schema == kTempSchema || (temporary && name.schema.empty())) return {std::string(kTempSchema), name.name};
  if (temporary)
    throw Error(SqlState::kInvalidTableDefinition, "cannot create temporary relation in non-temporary schema");
  if (!name.schema.empty()) {
    const std::string schema = named_schema(*this, name.schema);
    rights().require(schema, catalog::Privilege::kUsage);
    return {schema, name.name};
  }
  for (const std::string& schema : session_.settings.search_path) {
    if (schema == kTempSchema) return {schema, name.name};
    if (const std::string* found = catalog().find_schema(schema); found != nullptr && may_use(schema))
      return {*found, name.name};
  }
  throw Error(SqlState::kInvalidSchemaName, "no schema has been selected to create in");
}

bool NameLookup::is_taken(const catalog::RelationName& name) {
  return exactly(name) || temporary().find_indexed(name.schema, name.name) != nullptr ||
         catalog().contents().find_indexed(name.schema, name.name) != nullptr;
}

sql::BindOptions NameLookup::bind_options(std::span<const Value> parameters, const Settings* given) {
  const Settings& settings = given != nullptr ? *given : session_.settings;
  const expression::Context context{settings.timezone, session_.transaction.start_time(),
                                    settings.search_path.empty() ? "" : settings.search_path[0], &functions(),
                                    std::max(statement_time_, session_.transaction.start_time())};
  return {*this,
          settings,
          session_.working_directory,
          std::make_shared<expression::Context>(context),
          parameters,
          nullptr,
          session_.database->initial_settings().case_sensitive_joins,
          session_.booleans_are_bits};
}

}  // namespace tenon::engine
