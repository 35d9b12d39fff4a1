#include "engine/pg_catalog/object_names.h"

#include <fmt/format.h>
#include "core/names.h"
#include "core/parse.h"
#include "engine/pg_catalog/rows.h"
#include "vector/cast.h"
#include "wire/type_oid.h"

namespace tenon::engine {
namespace {

sql::QualifiedName read_object_name(std::string_view written) {
  std::string_view rest = written;
  std::vector<std::string> parts = take_dotted_names(rest).value_or(std::vector<std::string>());
  if (parts.size() == 3 && parts[0] == sql::kCatalogName) parts.erase(parts.begin());
  if (!rest.empty() || parts.empty() || parts.size() > 2) throw Error(SqlState::kInvalidName, "invalid name syntax");
  return {parts.size() == 2 ? parts[0] : "", parts.back()};
}

Oid find_declared_type(const Objects& objects, std::string_view written) {
  const bool is_array = written.ends_with("[]");
  const sql::QualifiedName name = read_object_name(written.substr(0, written.size() - (is_array ? 2 : 0)));
  for (const std::string& schema : name.schema.empty() ? objects.search_path() : std::vector{name.schema}) {
    if (const auto found = objects.types().find({schema, name.name}); found != objects.types().end())
      return is_array ? found->second.detail().array_oid : found->second.oid();
  }
  return 0;
}

Oid find_type(const Objects& objects, std::string_view written) {
  std::string name = ascii_lower(trim_blanks(written));
  if (name.starts_with("pg_catalog.")) name.erase(0, kPgCatalog.size() + 1);
  const bool is_array = name.ends_with("[]") || name.starts_with('_');
  if (is_array) name = name.starts_with('_') ? name.substr(1) : name.substr(0, name.size() - 2);
  if (const size_t open = name.find('('); open != std::string::npos) name.erase(open, name.find(')') - open + 1);
  const std::optional<Type> type = name == "name" ? std::nullopt : type_from_name(name);
  for (const wire::KnownType& known : wire::known_types()) {
    if (type ? known.oid == wire::to_postgres(*type).oid : name == known.name || name == enquote(known.name, '"')) {
      return is_array ? known.array_oid : known.oid;
    }
  }
  return objects.types().empty() ? 0 : find_declared_type(objects, trim_blanks(written));
}

std::string column_list(const std::vector<Key::Part>& columns) {
  std::string list;
  for (const Key::Part& column : columns) list += (list.empty() ? "" : ", ") + quote_name(column.name);
  return list;
}

const OidTable& names_of_kind(const Objects& objects, TypeId kind) {
  if (kind == TypeId::kRegproc) return pg_rows::type_functions();
  return kind == TypeId::kRegrole ? objects.roles() : objects.schemas();
}

}  // namespace

Oid find_object(const Objects& objects, TypeId kind, std::string_view written) {
  if (kind == TypeId::kRegtype) return find_type(objects, written);
  const sql::QualifiedName name = read_object_name(written);
  if (kind == TypeId::kRegclass) return objects.find_class(name);
  if (!name.schema.empty() && (kind != TypeId::kRegproc || name.schema != kPgCatalog)) return 0;
  return names_of_kind(objects, kind).oid_of(name.name);
}

Oid require_object(const Objects& objects, TypeId kind, std::string_view written) {
  if (written == "-") return 0;
  if (!written.empty() && std::ranges::all_of(written, is_digit))
    return cast(Value::text(written), TypeId::kOid).get<int64_t>();
  if (const Oid oid = find_object(objects, kind, written)) return oid;
  switch (kind) {
    case TypeId::kRegclass: throw Error(SqlState::kUndefinedTable, "relation \"{}\" does not exist", written);
    case TypeId::kRegnamespace: throw Error(SqlState::kInvalidSchemaName, "schema \"{}\" does not exist", written);
    case TypeId::kRegproc: throw not_supported(fmt::format("the function \"{}\" as a regproc", written));
    default:
      throw Error(SqlState::kUndefinedObject, "{} \"{}\" does not exist", kind == TypeId::kRegrole ? "role" : "type",
                  written);
  }
}

std::optional<std::string> object_name(const Objects& objects, TypeId kind, Oid oid) {
  if (kind == TypeId::kRegtype) return format_type(objects, oid, std::nullopt);
  if (kind == TypeId::kRegclass) return objects.exists(oid) ? std::optional(objects.class_name(oid)) : std::nullopt;
  const std::string* name = names_of_kind(objects, kind).name_of(oid);
  return name != nullptr ? std::optional(quote_name(*name)) : std::nullopt;
}

Value object_name_value(const Objects& objects, TypeId kind, Oid oid) {
  return Value::text(
      make_object_name(oid, oid == 0 ? "-" : object_name(objects, kind, oid).value_or(std::to_string(oid))), kind);
}

std::optional<std::string> format_type(const Objects& objects, Oid type, std::optional<int32_t> modifier) {
  for (const auto& [name, declared] : objects.types()) {
    const bool is_array = static_cast<Oid>(declared.detail().array_oid) == type;
    if (!is_array && static_cast<Oid>(declared.oid()) != type) continue;
    return (objects.is_visible_type(name) ? "" : quote_name(name.schema) + ".") + quote_name(name.name) +
           (is_array ? "[]" : "");
  }
  for (const wire::KnownType& known : wire::known_types()) {
    if (type != 0 && static_cast<Oid>(known.array_oid) == type)
      return *format_type(objects, known.oid, modifier) + "[]";
    if (static_cast<Oid>(known.oid) != type) continue;
    if (known.oid != wire::to_postgres(known.type).oid) return quote_name(known.name);
    if (modifier.value_or(-1) >= 0 && known.type.operations().spelled != nullptr) {
      // An interval's modifier has its fields above its precision.
      const bool is_interval = known.type.id == TypeId::kInterval;
      return type_from_name(known.name,
                            is_interval ? std::vector{*modifier >> 16, *modifier & 0xffff} : std::vector{*modifier})
          ->name();
    }
    if (modifier.value_or(-1) >= 0) return wire::from_postgres(known.oid, *modifier).name();
    // Plain "character" would mean one character.
    return std::string(modifier && known.type.id == TypeId::kChar ? known.name : known.type.base_name());
  }
  return std::nullopt;
}

std::string index_definition(const Objects& objects, Oid oid, const IndexObject& index, int32_t column, bool pretty) {
  if (column != 0)
    return column > 0 && static_cast<size_t>(column) <= index.parts.size() ? index.parts[column - 1].sql : "";
  std::vector<std::string_view> parts;
  for (const IndexObject::Part& part : index.parts) parts.emplace_back(part.sql);
  const catalog::RelationName& table = objects.classes().at(index.table).name;
  return fmt::format("CREATE {}INDEX {} ON {} USING btree ({}){}{}", index.is_unique ? "UNIQUE " : "",
                     quote_name(objects.classes().at(oid).name.name),
                     pretty ? objects.class_name(index.table) : quote_name(table.schema) + "." + quote_name(table.name),
                     fmt::join(parts, ", "), index.predicate.empty() ? "" : " WHERE ", index.predicate);
}

std::string constraint_definition(const Objects& objects, const ConstraintObject& constraint) {
  const Key& key = constraint.key;
  if (!constraint.check.empty()) return fmt::format("CHECK ({})", constraint.check);
  if (!key.reference)
    return fmt::format("{} ({})", key.is_primary ? "PRIMARY KEY" : "UNIQUE", column_list(key.columns));
  const auto rule = [](std::string_view event, const std::string& action) {
    return action == "NO ACTION" ? "" : fmt::format(" ON {} {}", event, action);
  };
  return fmt::format("FOREIGN KEY ({}) REFERENCES {}({}){}{}{}", column_list(key.columns),
                     objects.class_name(constraint.referenced_table), column_list(key.reference->columns),
                     key.reference->matches_fully ? " MATCH FULL" : "", rule("UPDATE", key.reference->update_rule),
                     rule("DELETE", key.reference->delete_rule));
}

}  // namespace tenon::engine
