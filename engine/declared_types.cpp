// CREATE, ALTER and DROP of types and collations, which share their names.
#include "core/names.h"
#include "engine/definitions.h"
#include "types/enums/enum.h"

namespace tenon::engine {
namespace {

using DeclaredType = std::pair<const catalog::RelationName, Type>;

const DeclaredType* find_on_path(const catalog::Snapshot& catalog, const sql::QualifiedName& name,
                                 const std::vector<std::string>& search_path,
                                 const std::function<bool(std::string_view)>& may_use = nullptr) {
  for (const std::string& schema : name.schema.empty() ? search_path : std::vector{name.schema}) {
    const DeclaredType* found = catalog.find_type(schema, name.name);
    if (found != nullptr && (!may_use || may_use(schema))) return found;
  }
  return nullptr;
}

Error no_such(std::string_view kind, const sql::QualifiedName& name) {
  return {SqlState::kUndefinedObject, "{} \"{}\" does not exist", kind, name.to_string()};
}

uint32_t existing_label(const Type& type, const std::string& label) {
  if (const std::optional<uint32_t> number = find_enum_label(type, label)) return *number;
  throw Error(SqlState::kInvalidParameterValue, "\"{}\" is not an existing enum label", label);
}

Type altered_enum(const Type& type, const sql::AlterEnum& alter) {
  if (!alter.old_label) {
    const std::vector<uint32_t>& ranks = type.detail().ranks;
    return with_enum_label(
        type, alter.label,
        alter.neighbour ? ranks[existing_label(type, *alter.neighbour)] + (alter.is_after ? 1 : 0) : ranks.size());
  }
  return with_enum_label_renamed(type, existing_label(type, *alter.old_label), alter.label);
}

bool holds(const Type& type, const Type& wanted) {
  return type.oid() == wanted.oid() ||
         std::ranges::any_of(type.children(), [&](const Type& child) { return holds(child, wanted); });
}

// A table keeps its expressions as texts, so a default that is the label follows it, and any other use is refused.
void rename_label_in_tables(catalog::Contents& contents, const Type& type, const sql::AlterEnum& alter) {
  const std::string old_literal = enquote(*alter.old_label, '\'');
  const auto relations = contents.relations;
  for (const auto& [name, relation] : relations) {
    if (relation->table() == nullptr) continue;
    catalog::Table table = *relation->table();
    const auto is_held = [&](const Column& column) { return holds(column.type, type); };
    if (std::ranges::none_of(table.columns, is_held)) continue;
    const auto require_no_mention = [&](const catalog::StoredExpression& expression) {
      if (expression.sql.find(old_literal.substr(1, old_literal.size() - 2)) == std::string::npos) return;
      throw not_supported("renaming a label that a check, an index or a computed default names")
          .detail("Table \"{}\" has {}.", relation->name.name, expression.sql)
          .hint("Drop that first, and add it again afterwards.");
    };
    for (size_t i = 0; i < table.columns.size(); ++i) {
      catalog::StoredExpression& value = table.defaults[i].value;
      const bool is_label = value.sql == old_literal || value.sql.starts_with(old_literal + "::");
      if (is_label && table.columns[i].type.oid() == type.oid()) {
        value.sql = enquote(alter.label, '\'');
      } else if (is_held(table.columns[i]) || table.defaults[i].kind == catalog::ColumnDefault::Kind::kGenerated) {
        require_no_mention(value);
      }
    }
    for (const catalog::Check& check : table.checks) require_no_mention(check.condition);
    for (const catalog::Index& index : table.indexes) {
      std::ranges::for_each(index.parts, require_no_mention);
      require_no_mention(index.predicate);
    }
    catalog::Relation changed = *relation;
    changed.definition = std::move(table);
    if (changed != *relation) contents.put(std::move(changed));
  }
}

}  // namespace

std::optional<Type> NameLookup::find_type(const sql::QualifiedName& name, const std::vector<std::string>& search_path,
                                          const catalog::View* within) {
  const DeclaredType* found = find_on_path(
      catalog(), name, search_path, [&](std::string_view schema) { return within != nullptr || may_use(schema); });
  return found != nullptr ? std::optional(found->second) : std::nullopt;
}

catalog::RelationName locate_type(NameLookup& names, const sql::QualifiedName& name, std::string_view kind) {
  const DeclaredType* found = find_on_path(names.catalog(), name, names.session().settings.search_path);
  if (found == nullptr || catalog::declared_kind(found->second) != kind) throw no_such(kind, name);
  return found->first;
}

std::string define(NameLookup& names, const sql::CreateType& create) {
  names.rights().require_administrator("define a type");
  const catalog::RelationName name = names.place_for(create.name, false);
  const std::string_view kind = catalog::declared_kind(create.type);
  if (name.schema == kTempSchema) throw not_supported(fmt::format("a temporary {}", kind));
  if (names.is_taken(name)) throw Error(SqlState::kDuplicateObject, "type \"{}\" already exists", name.name);
  names.change_catalog([&](catalog::Change& change) {
    if (create.if_not_exists && change.find_type(name.schema, name.name) != nullptr) {
      names.session().notices.push_back(fmt::format("{} \"{}\" already exists, skipping", kind, name.name));
    } else {
      change.add_type(name, create.type);
    }
  });
  return create.type.id == TypeId::kCollatedText ? "CREATE COLLATION" : "CREATE TYPE";
}

std::string define(NameLookup& names, const sql::AlterEnum& alter) {
  names.rights().require_administrator("define a type");
  Type altered;
  names.change_catalog([&](catalog::Change& change) {
    const DeclaredType* found = find_on_path(change, alter.name, names.session().settings.search_path);
    if (found == nullptr) throw no_such("type", alter.name);
    const auto& [name, type] = *found;
    if (type.id != TypeId::kEnum) throw Error(SqlState::kWrongObjectType, "{} is not an enum", name.name);
    if (alter.if_not_exists && find_enum_label(type, alter.label)) {
      names.session().notices.push_back(fmt::format("enum label \"{}\" already exists, skipping", alter.label));
    } else {
      altered = altered_enum(type, alter);
      change.change_enum(name, altered);
      if (alter.old_label) rename_label_in_tables(change.edit(), altered, alter);
    }
  });
  if (alter.old_label)
    names.change(true, [&](catalog::Contents& contents) { rename_label_in_tables(contents, altered, alter); });
  return "ALTER TYPE";
}

void drop_types(NameLookup& names, const sql::Drop& request) {
  names.rights().require_administrator("drop a type");
  SessionState& session = names.session();
  names.change_catalog([&](catalog::Change& change) {
    std::set<catalog::RelationName> dropped;
    for (const sql::QualifiedName& name : request.names) {
      const DeclaredType* found = find_on_path(change, name, session.settings.search_path);
      const std::string_view kind = request.kind == sql::Drop::Kind::kCollation ? "collation" : "type";
      if (found == nullptr || catalog::declared_kind(found->second) != kind) {
        if (!request.if_exists) throw no_such(kind, name);
        session.notices.push_back(fmt::format("{} \"{}\" does not exist, skipping", kind, name.to_string()));
        continue;
      }
      dropped.insert(found->first);
      for (const auto& [table, relation] : names.temporary().relations) {
        if (relation->table() == nullptr) continue;
        for (const Column& column : relation->table()->columns)
          catalog::require_no_use(found->second, column.type, "table " + table.name, request.dependents);
      }
    }
    change.drop_types(dropped, request.dependents);
  });
}

}  // namespace tenon::engine
