// Enums, composite types and collations.
#include <random>

#include "catalog/change.h"
#include "core/names.h"
#include "wire/type_oid.h"

namespace tenon::catalog {
namespace {

// `relation` may be const.
auto declared_columns(auto& relation) {
  using Columns = decltype(std::span(std::get<Table>(relation.definition).columns));
  if (auto* table = std::get_if<Table>(&relation.definition)) return Columns(table->columns);
  auto* foreign = std::get_if<ForeignTable>(&relation.definition);
  return foreign != nullptr ? Columns(foreign->columns) : Columns();
}

}  // namespace

const std::pair<const RelationName, Type>* Snapshot::find_type(std::string_view schema, std::string_view name) const {
  const std::string* spelled = contents_.types.empty() ? nullptr : find_schema(schema);
  if (spelled == nullptr) return nullptr;
  auto found = contents_.types.find({*spelled, std::string(name)});
  if (found == contents_.types.end()) {
    found = std::ranges::find_if(contents_.types, [&](const auto& each) {
      return each.first.schema == *spelled && equal_ignoring_case(each.first.name, name);
    });
  }
  return found != contents_.types.end() ? &*found : nullptr;
}

Type Snapshot::with_current_enums(const Type& type) const {
  if (type.id == TypeId::kEnum) {
    const auto current =
        std::ranges::find_if(contents_.types, [&](const auto& each) { return each.second.oid() == type.oid(); });
    return current != contents_.types.end() && current->second.id == TypeId::kEnum &&
                   current->second.detail().names.size() >= type.detail().names.size()
               ? current->second
               : type;
  }
  if (type.children().empty() || contents_.types.empty()) return type;
  TypeDetail detail = type.detail();
  for (Type& child : detail.children) child = with_current_enums(child);
  return {type.id, std::move(detail)};
}

std::string_view declared_kind(const Type& type) { return type.id == TypeId::kCollatedText ? "collation" : "type"; }

void require_no_use(const Type& dropped, const Type& type, std::string_view user, Dependents dependents) {
  for (const Type& child : type.children()) require_no_use(dropped, child, user, dependents);
  const std::string& collation = dropped.detail().collation.name;
  if (collation.empty() ? type.oid() != dropped.oid() : type.detail().collation.name != collation) return;
  if (dependents == Dependents::kCascade)
    throw not_supported(fmt::format("dropping a column of {} with its type", user)).hint("Drop the {} first.", user);
  throw Error(SqlState::kDependentObjectsStillExist, "cannot drop {} {} because other objects depend on it",
              declared_kind(dropped), collation.empty() ? dropped.base_name() : collation)
      .detail("The {} depends on it.", user);
}

void Change::add_type(const RelationName& name, const Type& type) {
  const RelationName spelled{schema(name.schema), name.name};
  if (contents_.types.contains(spelled) || contents_.relations.contains(spelled))
    throw Error(SqlState::kDuplicateObject, "a type or a collation \"{}\" already exists", name.name);
  // Another session's table may outlive a type, and must not take a later one of that name for it.
  TypeDetail detail = type.detail();
  std::random_device random;
  do {
    detail.oid = wire::kFirstDeclaredOid + static_cast<int32_t>(random() % (wire::kFirstDeclaredOid / 2)) * 2;
  } while (std::ranges::any_of(contents_.types, [&](const auto& each) { return each.second.oid() == detail.oid; }));
  detail.array_oid = detail.oid + 1;
  contents_.types[spelled] = {type.id, std::move(detail)};
}

void Change::change_enum(const RelationName& name, Type type) {
  contents_.types.at(name) = std::move(type);
  for (auto& [other_name, other] : contents_.types) other = with_current_enums(other);
  const auto relations = contents_.relations;
  for (const auto& [table_name, relation] : relations) {
    Relation changed = *relation;
    for (Column& column : declared_columns(changed)) column.type = with_current_enums(column.type);
    if (changed != *relation) contents_.put(std::move(changed));
  }
}

void Change::drop_types(const std::set<RelationName>& names, Dependents dependents) {
  std::vector<Type> dropped;
  for (const RelationName& name : names) dropped.push_back(contents_.types.extract(name).mapped());
  for (const RelationName& name : names) contents_.comments.erase({name, Subject::Kind::kType});
  for (const Type& type : dropped) {
    for (const auto& [name, other] : contents_.types) require_no_use(type, other, "type " + name.name, dependents);
    for (const auto& [name, relation] : contents_.relations) {
      for (const Column& column : declared_columns(*relation))
        require_no_use(type, column.type, fmt::format("{} {}", relation->kind(), name.name), dependents);
    }
  }
}

}  // namespace tenon::catalog
