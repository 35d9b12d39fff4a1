// COLLATE's names, CREATE COLLATION, and the extensions whose functions are built in.
#include "types/collations/collation.h"

#include "core/names.h"
#include "sql/bind/binder.h"

namespace tenon::sql {
namespace {

Collation find_collation(Binder& binder, NodeList names) {
  const QualifiedName name = binder.qualified(binder.names(names));
  const std::optional<Type> text = binder.options.relations.find_type(name, *binder.search_path, binder.stored_view);
  return text && text->id == TypeId::kCollatedText ? text->detail().collation : collation_named(name.name);
}

Collation described_collation(Binder& binder, NodeList definition) {
  if (definition.size() == 1 && definition[0]->def_elem->arg != nullptr &&
      definition[0]->def_elem->arg->node_case == PG_NODE(LIST))
    return find_collation(binder, PG_LIST(*definition[0]->def_elem->arg->list, items));
  Collation collation;
  bool is_icu = false;
  for (const auto& [option, value] : bind_plain_options(binder, definition)) {
    if (option == "provider") {
      is_icu = equal_ignoring_case(value, "icu");
    } else if (option == "locale") {
      collation.locale = value.empty() ? "und" : value;
    } else if (option != "deterministic") {
      throw not_supported(fmt::format("the collation attribute \"{}\"", option));
    } else if (parse_boolean(value, collation.is_deterministic) != Parsed::kOk) {
      throw Error(SqlState::kSyntaxError, "deterministic requires a Boolean value");
    }
  }
  if (!is_icu) throw not_supported("a collation of the C library").hint("Write provider = icu.");
  if (collation.locale.empty())
    throw Error(SqlState::kInvalidObjectDefinition, "parameter \"locale\" must be specified");
  check_locale(collation.locale);
  return collation;
}

}  // namespace

Collation bind_collation(Binder& binder, const PgQuery__CollateClause& collate) {
  Collation collation = find_collation(binder, PG_LIST(collate, collname));
  collation.is_explicit = false;
  return collation;
}

CreateType bind_create_collation(Binder& binder, const PgQuery__DefineStmt& create) {
  const QualifiedName name = binder.qualified(binder.names(PG_LIST(create, defnames)));
  Collation collation = described_collation(binder, PG_LIST(create, definition));
  collation.name = name.name;
  collation.is_explicit = true;
  return {name, collated(TypeId::kText, collation), create.if_not_exists != 0};
}

CreateExtension bind_create_extension(Binder& binder, const PgQuery__CreateExtensionStmt& create) {
  const std::string name = binder.name(create.extname);
  refuse(name != "fuzzystrmatch" && name != "pg_trgm" && name != "unaccent", fmt::format("the extension {}", name));
  refuse(create.n_options > 0, "CREATE EXTENSION with options");
  return {};
}

}  // namespace tenon::sql
