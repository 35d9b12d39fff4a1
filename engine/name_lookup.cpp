#include "engine/name_lookup.h"

#include <utility>

#include "connectors/files/wrapper.h"
#include "core/names.h"
#include "engine/activity_views.h"
#include "engine/caches.h"
#include "engine/concealment.h"
#include "engine/information_schema.h"
#include "engine/pg_catalog/functions.h"
#include "engine/pg_catalog/late_table.h"
#include "engine/pg_catalog/rows.h"
#include "engine/scorecards.h"
#include "engine/session_settings.h"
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

sql::FoundRelation read_catalog_table(const CatalogTable& table, CatalogFunctions& functions) {
  sql::FoundRelation found{.name = {std::string(kPgCatalog), std::string(table.name)},
                           .table_oid = Cell(table.oid).as(TypeId::kOid),
                           .row_test = table.name == "pg_class" ? functions.existence_test() : nullptr};
  if (table.name != "pg_attribute") {
    found.table =
        make_system_table(table.heading, table.rows != nullptr ? table.rows(*functions.objects()) : CellRows());
    return found;
  }
  // A table's columns are known only to its source, and clients mostly ask for those of one table.
  const auto late = std::make_shared<LateTable>(make_system_table(table.heading, {}));
  found.table = late;
  found.fill = [late, &table, objects = functions.objects()](const sql::FoundRelation::Wanted& wanted) {
    late->fill(make_system_table(table.heading, pg_rows::wanted_attributes(*objects, wanted)));
  };
  return found;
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
  if (!rights_) rights_ = Rights::of_login(catalog().contents().access, session_.login);
  return *rights_;
}

std::shared_ptr<const catalog::Snapshot> NameLookup::change_catalog(const std::function<void(catalog::Change&)>& edit) {
  static_cast<void>(rights());  // `edit` may ask for them, but must not call the Catalog
  auto changed = session_.database->catalog().change(session_.working_directory, edit);
  session_.database->recent_tables().forget();
  session_.has_left_mark = true;
  return changed;
}

void NameLookup::require_administrator(std::string_view action, const catalog::View* within) {
  if (within != nullptr) return Rights::of_owner(catalog().contents().access, *within).require_administrator(action);
  if (session_.login.role_id) rights().require_administrator(action);
}

Error NameLookup::concealed(const Error& error) { return conceal(error, {session_.settings.tracing}); }

bool NameLookup::may_use(std::string_view schema) {
  if (!session_.login.role_id || schema == kTempSchema) return true;
  const std::string* spelled = catalog().find_schema(schema);
  return spelled == nullptr || rights().has(*spelled, catalog::Privilege::kUsage);
}

bool NameLookup::may_see_behind(const Located& relation) {
  return relation.stored == nullptr || rights().owns(*relation.stored);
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
  if (relation.view() == nullptr) return find(name, {}).table->describe().columns;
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
  if (!catalog_) catalog_ = session_.database->catalog().snapshot();
  return *catalog_;
}

std::optional<Located> NameLookup::find_in(std::string_view schema, std::string_view name) {
  const auto exact = session_.relations.find({std::string(schema), std::string(name)});
  if (exact != session_.relations.end()) return Located{exact->first, &exact->second};
  const catalog::Relation* stored = schema == kTempSchema ? nullptr : catalog().find_relation(schema, name);
  if (stored != nullptr && stored->name.name == name) return Located{stored->name, nullptr, stored};
  std::vector<Located> found;
  if (stored != nullptr) found.push_back({stored->name, nullptr, stored});
  for (const auto& spelling : session_.relations.index().spellings_of({std::string(schema), std::string(name)})) {
    if (session_.relations.contains(spelling)) found.push_back({spelling, &session_.relations.at(spelling)});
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
  for (const auto& [name, own] : session_.relations) {
    if (may_use(name.schema)) relations.push_back({name, &own});
  }
  for (const auto& [name, stored] : catalog().contents().relations) {
    if (may_use(name.schema) && rights().may_read(*stored)) relations.push_back({name, nullptr, stored.get()});
  }
  return relations;
}

std::set<std::string> NameLookup::schemas() {
  std::set<std::string> usable = catalog().contents().schemas;
  for (const auto& entry : session_.relations) usable.insert(entry.first.schema);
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

Located NameLookup::locate_session_table(const sql::QualifiedName& name, std::string_view action) {
  Located found = locate(name, session_.settings.search_path);
  if (found.own != nullptr && found.own->table) {
    with_current_enums(*found.own->table).use_settings(session_.settings, session_.working_directory);
    return found;
  }
  if (found.stored != nullptr) rights().require_administrator("write a target");
  throw not_supported(fmt::format("{} a {}", action, found.view() != nullptr ? "view" : "foreign table"));
}

std::optional<sql::FoundRelation> NameLookup::find_system(const sql::QualifiedName& name) {
  const catalog::RelationName lower{ascii_lower(name.schema), ascii_lower(name.name)};
  if (lower.schema == kInformationSchema) return read_information_schema(*this, lower.name);
  if (lower.schema == kSystemSchema) {
    if (auto view = read_activity_view(*this, lower.name)) return {{lower, std::move(view)}};
    if (auto view = read_scorecard_view(*this, lower.name)) return {{lower, std::move(view)}};
    if (auto view = read_system_view(session_, lower.name)) return {{lower, std::move(view)}};
  }
  if (!lower.schema.empty() && name.schema != kPgCatalog) return std::nullopt;
  const CatalogTable* table = find_catalog_table(lower.name);
  if (table == nullptr && !lower.schema.empty()) throw not_supported(fmt::format("pg_catalog.{}", lower.name));
  if (table == nullptr) return std::nullopt;
  return read_catalog_table(*table, functions());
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

sql::FoundRelation NameLookup::read_stored(const catalog::Relation& relation, const Rights& reader) {
  const catalog::View* view = relation.view();
  if (!reader.may_read(relation)) {
    throw Error(SqlState::kInsufficientPrivilege, "permission denied for {} {}", view != nullptr ? "view" : "table",
                relation.name.name);
  }
  // A foreign table that is defined by a query hides its SQL as a view does.
  const bool is_opaque = (view != nullptr || relation.table()->options.contains("query")) && !rights().owns(relation);
  reads_opaque_view_ |= is_opaque;
  try {
    if (view == nullptr) return {.name = relation.name, .table = open(relation), .is_stored = true};
  } catch (const Error& error) {
    throw is_opaque ? concealed(error) : error;
  }
  return {.name = relation.name, .view = *view, .is_stored = true, .is_opaque = is_opaque};
}

sql::FoundRelation NameLookup::find(const sql::QualifiedName& name, const std::vector<std::string>& search_path,
                                    const catalog::View* within) {
  std::optional<sql::FoundRelation> system = name.schema.empty() ? std::nullopt : find_system(name);
  if (system) return *std::move(system);
  if (const catalog::Relation* read = within != nullptr ? find_read_by(*within, name) : nullptr) {
    return read_stored(*read, Rights::of_owner(catalog().contents().access, *within));
  }
  if (within != nullptr || !try_locate(name, search_path)) system = find_system(name);
  if (system) return *std::move(system);
  if (within != nullptr) throw Error(SqlState::kUndefinedTable, "relation \"{}\" does not exist", name.to_string());
  const Located found = locate(name, search_path);
  if (found.stored != nullptr) return read_stored(*found.stored, rights());
  if (const catalog::View* view = found.view()) return {found.name, nullptr, *view};
  return {found.name, with_current_enums(*found.own->table).snapshot()};
}

std::shared_ptr<const connectors::Table> NameLookup::open(const catalog::Relation& table) {
  const std::string& wrapper = catalog().server(table.table()->server).wrapper;
  if (takes_recent_tables_)
    return session_.database->recent_tables().open(wrapper, catalog().definition_of(table), caller());
  std::shared_ptr<const connectors::Table> opened = open(wrapper, catalog().definition_of(table));
  if (wrapper == connectors::kFilesWrapper) pin_header(table);
  return opened;
}

// For a table that an older release stored, or whose file could not be read when it was made.
void NameLookup::pin_header(const catalog::Relation& relation) {
  const auto names = connectors::files::read_header_names(catalog().definition_of(relation), caller());
  if (!names) return;
  catalog::ForeignTable pinned = *relation.table();
  pinned.header_names = *names;
  session_.database->catalog().amend(relation, {relation.name, std::move(pinned)});
}

void NameLookup::pin_view(const catalog::RelationName& view, catalog::ColumnPins pins) {
  const catalog::Relation& relation = *catalog().contents().relations.at(view);
  catalog::View pinned = *relation.view();
  pinned.pins = std::move(pins);
  session_.database->catalog().amend(relation, {view, std::move(pinned)});
}

std::shared_ptr<const connectors::Table> NameLookup::open(std::string_view wrapper,
                                                          const connectors::TableDefinition& definition,
                                                          bool is_scanned) {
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

sql::FoundRelation NameLookup::find_to_write(const sql::QualifiedName& name, bool inserts) {
  if (const Located target = locate(name, session_.settings.search_path);
      inserts && target.stored != nullptr && target.view() == nullptr) {
    rights().require_administrator("write a target");
    sql::FoundRelation found{.name = target.name, .table = open(*target.stored), .is_foreign_target = true};
    found.guessed_columns = connectors::find_wrapper(catalog().server(target.stored->table()->server).wrapper)
                                .guessed_columns(*found.table);
    return found;
  }
  const Located found = locate_session_table(name, inserts ? "writing to" : "UPDATE or DELETE on");
  return {found.name, found.own->table->snapshot_with_row_ids(), std::nullopt, found.own->table->defaults()};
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
    // The catalog's own error would name the nearest schema, which may be hidden.
    if (catalog().find_schema(name.schema) == nullptr && !rights().is_administrator()) {
      throw Error(SqlState::kInvalidSchemaName, "schema \"{}\" does not exist", name.schema);
    }
    rights().require(catalog().schema(name.schema), catalog::Privilege::kUsage);
    return {catalog().schema(name.schema), name.name};
  }
  for (const std::string& schema : session_.settings.search_path) {
    if (schema == kTempSchema) return {schema, name.name};
    if (const std::string* found = catalog().find_schema(schema); found != nullptr && may_use(schema))
      return {*found, name.name};
  }
  throw Error(SqlState::kInvalidSchemaName, "no schema has been selected to create in");
}

bool NameLookup::is_taken(const catalog::RelationName& name) {
  return session_.relations.contains(name) || catalog().contents().relations.contains(name);
}

sql::BindOptions NameLookup::bind_options(std::span<const Value> parameters) {
  const Settings& settings = session_.settings;
  const expression::Context context{settings.timezone, micros_now(),
                                    settings.search_path.empty() ? "" : settings.search_path[0], &functions()};
  return {*this,
          settings,
          session_.working_directory,
          std::make_shared<expression::Context>(context),
          parameters,
          nullptr,
          session_.database->initial_settings().case_sensitive_joins};
}

}  // namespace tenon::engine
