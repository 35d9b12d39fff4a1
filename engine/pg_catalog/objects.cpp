#include "engine/pg_catalog/objects.h"

#include <utility>

#include <fmt/format.h>
#include "core/names.h"
#include "engine/pg_catalog/stored_texts.h"
#include "engine/pg_catalog/tables.h"
#include "engine/tables/table_writer.h"
#include "sql/text/column_mentions.h"

namespace tenon::engine {

Objects::Objects(NameLookup& names)
    : names_(names),
      snapshots_(names.snapshots()),
      catalog_(names.catalog()),
      temporary_(names.temporary()),
      rights_(names.rights()),
      user_(names.current_user()),
      listing_(Listing::of(names)),
      recent_tables_(names.session().database->recent_tables()),
      caller_(names.caller()) {}

Oid Objects::find_class(const sql::QualifiedName& name) const {
  const std::vector<std::string> schemas = name.schema.empty() ? listing_->implied_path() : std::vector{name.schema};
  for (const std::string& schema : schemas) {
    const auto exact = listing_->class_oids.find({schema, name.name});
    if (exact != listing_->class_oids.end() && exists(exact->second)) return exact->second;
  }
  for (const std::string& schema : schemas) {
    for (const auto& [known, oid] : listing_->class_oids) {
      if (equal_ignoring_case(known.name, name.name) && equal_ignoring_case(known.schema, schema) && exists(oid))
        return oid;
    }
  }
  return 0;
}

const catalog::RowSecurity& Objects::row_security_of(const ClassObject& object) const {
  [[clang::no_destroy]] static const catalog::RowSecurity kNone;
  const auto& all = contents_of(object).access.row_security;
  const auto found = object.relation != nullptr ? all.find(object.name) : all.end();
  return found != all.end() ? found->second : kNone;
}

std::string Objects::class_name(Oid oid) const {
  const ClassObject& object = classes().at(oid);
  return (object.is_visible ? "" : quote_name(object.name.schema) + ".") + quote_name(object.name.name);
}

bool Objects::is_visible_type(const catalog::RelationName& type) const {
  const auto first = std::ranges::find_if(search_path(), [&](const std::string& schema) {
    return types().contains({schema, type.name});
  });
  return first != search_path().end() && *first == type.schema;
}

std::shared_ptr<const connectors::Table> Objects::source_of(const catalog::Relation& foreign_table) const {
  return recent_tables_.open(catalog_.server(foreign_table.foreign()->server).wrapper,
                             catalog_.definition_of(foreign_table, rights_.access(), rights_.role()), caller_);
}

std::optional<std::string> Objects::column_name(Oid oid, int32_t number) const {
  const auto name_in = [&](const std::vector<Column>& columns) {
    return number > 0 && number <= std::ssize(columns) ? std::optional(columns[number - 1].name) : std::nullopt;
  };
  const ClassObject& object = classes().at(oid);
  if (described_.contains(oid)) return name_in(described_.at(oid));
  if (object.table() != nullptr) return name_in(object.table()->columns);
  if (object.relation->view() != nullptr)
    throw not_supported("asking by its number for a column of a view that the query does not list");
  return object.relation->foreign() != nullptr ? name_in(source_of(*object.relation)->describe().columns)
                                               : std::nullopt;
}

std::shared_ptr<const connectors::Table> Objects::keyed_table(const ClassObject& index) const {
  try {
    const std::shared_ptr<const connectors::Table> table = source_of(*classes().at(index.indexed_table).relation);
    return table->describe().primary_key.empty() ? nullptr : table;
  } catch (const Error& error) {
    if (error.state() == SqlState::kQueryCanceled) throw;
    return nullptr;  // pg_attribute tells why
  }
}

bool Objects::exists(Oid class_oid) const {
  const auto found = classes().find(class_oid);
  if (found == classes().end()) return false;
  const ClassObject& object = found->second;
  return object.kind != 'i' || classes().at(object.indexed_table).table() != nullptr || keyed_table(object) != nullptr;
}

std::optional<IndexObject> Objects::index(Oid oid) const {
  const ClassObject& object = classes().at(oid);
  const catalog::Table* table = classes().at(object.indexed_table).table();
  if (table == nullptr) {
    const std::shared_ptr<const connectors::Table> source = keyed_table(object);
    if (!source) return std::nullopt;
    IndexObject key{object.indexed_table, {}, true, true};
    for (const size_t column : source->describe().primary_key)
      key.parts.push_back({column + 1, quote_name(source->describe().columns[column].name)});
    return key;
  }
  const catalog::Index& stored = *std::ranges::find(table->indexes, object.name.name, &catalog::Index::name);
  IndexObject index{object.indexed_table, {}, stored.is_unique, stored.is_primary, shown_text(*this, stored.predicate)};
  for (std::string& part : index_parts(*table, stored)) {
    const auto column =
        std::ranges::find(table->columns, part, [](const Column& each) { return quote_name(each.name); });
    const bool is_column = column != table->columns.end();
    index.parts.push_back({is_column ? static_cast<size_t>(column - table->columns.begin()) + 1 : 0,
                           is_column ? std::move(part) : shown_text(*this, stored.parts[index.parts.size()])});
  }
  return index;
}

const std::map<Oid, IndexObject>& Objects::indexes() {
  if (indexes_) return *indexes_;
  std::map<Oid, IndexObject> all;
  for (const auto& entry : listing_->index_oids) {
    if (std::optional<IndexObject> found = index(entry.second)) all.emplace(entry.second, *std::move(found));
  }
  return indexes_.emplace(std::move(all));
}

const std::map<Oid, ConstraintObject>& Objects::constraints() {
  if (constraints_) return *constraints_;
  std::vector<Key> keys;
  names_.with_recent_tables([&] { keys = list_keys(names_, names_.all()); });
  constraints_.emplace();
  OidTable oids;
  for (Key& key : keys) {
    const Oid table = listing_->class_oids.at(key.table);
    const Oid referenced = key.reference ? listing_->class_oids.at(key.reference->table) : 0;
    const Oid index = listing_->index_oids.at(key.reference ? std::pair(referenced, key.reference->key_name)
                                                            : std::pair(table, key.name));
    const Oid oid = oids.add(oid_key(key.table) + '\0' + key.name);
    constraints_->emplace(oid, ConstraintObject{std::move(key), table, referenced, index});
  }
  for (const auto& [oid, object] : classes()) {
    const catalog::Table* table = object.table();
    for (size_t i = 0; table != nullptr && i < table->checks.size(); ++i) {
      const catalog::Check& check = table->checks[i];
      Key key{object.name, check.name};
      for (const std::string& column : sql::columns_named_in(check.condition.sql))
        key.columns.push_back({table->position_of(column), column});
      constraints_->emplace(oids.add(oid_key(object.name) + '\0' + check.name),
                            ConstraintObject{std::move(key), oid, 0, 0, shown_text(*this, check.condition)});
    }
  }
  return *constraints_;
}

std::vector<Column> Objects::columns_of(Oid oid, bool is_fresh) {
  const ClassObject& object = classes().at(oid);
  std::vector<Column> columns;
  if (object.kind == 'i') {
    const std::optional<IndexObject> own = index(oid);
    const std::vector<Column> all = own ? columns_of(own->table) : std::vector<Column>();
    for (size_t i = 0; !all.empty() && i < own->parts.size(); ++i) {
      const size_t number = own->parts[i].number;
      columns.push_back(number > 0 ? all.at(number - 1) : Column{"expr", TypeId::kText});
      columns.back().nullable = true;
    }
    return columns;
  }
  if (object.kind == 'c') {
    const TypeDetail& fields = types().at(object.name).detail();
    for (size_t i = 0; i < fields.children.size(); ++i) columns.push_back({fields.names[i], fields.children[i]});
    return columns;
  }
  if (object.relation == nullptr) return columns_of_heading(find_catalog_table(object.name)->heading);
  // A view may read this very listing, and only its own columns are wanted of that.
  if (std::exchange(is_describing_, true)) return {};
  std::optional<Error> failure;
  try {
    const auto describe = [&] { columns = names_.columns_of(object.located()); };
    is_fresh ? describe() : names_.with_recent_tables(describe);
  } catch (const Error& error) {
    failure = error;
  }
  is_describing_ = false;
  if (failure) names_.note_left_out(object.located(), *failure);
  if (object.table() == nullptr) described_[oid] = columns;
  return columns;
}

}  // namespace tenon::engine
