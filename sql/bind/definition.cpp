// IMPORT, DROP, and CREATE of all but tables.
#include <fmt/format.h>

#include "sql/bind/binder.h"
#include "sql/bind/write/check_option.h"
#include "types/enums/enum.h"
#include "types/rows/composite.h"

#define OBJECT(name) PG_QUERY__OBJECT_TYPE__OBJECT_##name

namespace tenon::sql {
namespace {

CreateView bind_create_view(Binder& binder, const PgQuery__ViewStmt& create, const Statement& statement);

// A view is stored as text, so the WITH that CREATE RECURSIVE VIEW stands for is written out.
CreateView bind_recursive_view(Binder& binder, const PgQuery__ViewStmt& create, const Statement& statement) {
  std::vector<std::string> columns = binder.names(PG_LIST(create, aliases));
  for (std::string& column : columns) column = enquote(column, '"');
  const QualifiedName name = binder.qualified(*create.view);
  std::string query = statement.text().substr(statement.grammar_text().query_start);
  if (const Token last = tokens_of(query).back(); last.kind == PG_QUERY__TOKEN__ASCII_59) query.resize(last.start);
  const std::string text =
      fmt::format("CREATE VIEW {0} ({1}) AS WITH RECURSIVE {0} ({1}) AS ({2}\n) SELECT {1} FROM {0}",
                  enquote(name.name, '"'), fmt::join(columns, ", "), query);
  try {
    const std::shared_ptr<const Statement> plain = parse(text);
    Binder own(*plain, binder.options);
    CreateView view = bind_create_view(own, *plain->tree().view_stmt, *plain);
    return {name, std::move(view.view), create.replace != 0, is_temporary(*create.view), std::move(view.columns)};
  } catch (Error& error) {
    error.set_offset(create.view->location);
    throw;
  }
}

CreateView bind_create_view(Binder& binder, const PgQuery__ViewStmt& create, const Statement& statement) {
  connectors::Options options = bind_plain_options(binder, PG_LIST(create, options));
  // Every view is one, to whoever may not see behind it.
  if (connectors::find_option(options, "security_barrier") == "true") options.erase("security_barrier");
  for (const auto& [name, value] : options) refuse(name != "directory", fmt::format("the option {} of a view", name));
  const PgQuery__SelectStmt& select = as_select(*create.query);
  if (select.with_clause != nullptr && select.with_clause->location < 0) {
    refuse(!options.empty(), "WITH (…) on a recursive view");
    return bind_recursive_view(binder, create, statement);
  }
  CreateView view = bind_stored_query(binder, statement, *create.view, select, PG_LIST(create, aliases), options);
  view.replace = create.replace != 0;
  if (create.with_check_option != PG_QUERY__VIEW_CHECK_OPTION__NO_CHECK_OPTION)
    add_check_option(binder, create, view.view);
  return view;
}

AlterServer bind_alter_server(Binder& binder, const PgQuery__AlterForeignServerStmt& alter) {
  refuse(alter.has_version != 0, "VERSION on a server");
  return {binder.name(alter.servername), bind_option_edit(binder, PG_LIST(alter, options))};
}

ImportSchema bind_import(Binder& binder, const PgQuery__ImportForeignSchemaStmt& import) {
  refuse(import.n_options > 0, "OPTIONS on IMPORT FOREIGN SCHEMA");
  ImportSchema result{binder.name(import.server_name), binder.name(import.remote_schema),
                      binder.name(import.local_schema)};
  for (const Ast* table : PG_LIST(import, table_list)) result.listed.push_back(binder.name(table->range_var->relname));
  result.only_listed = import.list_type == PG_QUERY__IMPORT_FOREIGN_SCHEMA_TYPE__FDW_IMPORT_SCHEMA_LIMIT_TO;
  return result;
}

CreateType bind_create_enum(Binder& binder, const PgQuery__CreateEnumStmt& create) {
  const QualifiedName name = binder.qualified(binder.names(PG_LIST(create, type_name)));
  std::vector<std::string> labels;
  for (const Ast* label : PG_LIST(create, vals)) labels.emplace_back(label->string->sval);
  return {name, make_enum_type(name.name, std::move(labels))};
}

AlterEnum bind_alter_enum(Binder& binder, const PgQuery__AlterEnumStmt& alter, std::string_view text) {
  const auto given = [](const char* label) {
    return *label != '\0' ? std::optional<std::string>(label) : std::nullopt;
  };
  // The parser's tree does not tell an empty label from none.
  refuse(*alter.old_val == '\0' && *alter.new_val_neighbor == '\0' &&
             std::ranges::count(text, '\'') > 2 + 2 * std::ranges::count(std::string_view(alter.new_val), '\'') &&
             text.find("''") != std::string_view::npos,
         "naming the empty label of an enum in ALTER TYPE");
  return {binder.qualified(binder.names(PG_LIST(alter, type_name))),
          alter.new_val,
          given(alter.old_val),
          given(alter.new_val_neighbor),
          alter.new_val_is_after != 0,
          alter.skip_if_new_val_exists != 0};
}

Drop bind_drop(Binder& binder, const PgQuery__DropStmt& drop) {
  static const std::map<PgQuery__ObjectType, Drop::Kind> kKinds{{OBJECT(TABLE), Drop::Kind::kTable},
                                                                {OBJECT(FOREIGN_TABLE), Drop::Kind::kForeignTable},
                                                                {OBJECT(VIEW), Drop::Kind::kView},
                                                                {OBJECT(INDEX), Drop::Kind::kIndex},
                                                                {OBJECT(SCHEMA), Drop::Kind::kSchema},
                                                                {OBJECT(FOREIGN_SERVER), Drop::Kind::kServer},
                                                                {OBJECT(MATVIEW), Drop::Kind::kMaterializedView},
                                                                {OBJECT(SEQUENCE), Drop::Kind::kSequence},
                                                                {OBJECT(TYPE), Drop::Kind::kType},
                                                                {OBJECT(COLLATION), Drop::Kind::kCollation}};
  const auto kind = kKinds.find(drop.remove_type);
  refuse(kind == kKinds.end(), "DROP " + enum_words(pg_query__object_type__descriptor, drop.remove_type));
  Drop result{kind->second, {}, drop.missing_ok != 0, dependents_of(drop.behavior)};
  for (Ast* const& object : PG_LIST(drop, objects)) {
    NodeList parts = object->node_case == PG_NODE(LIST) ? PG_LIST(*object->list, items) : NodeList(&object, 1);
    if (object->node_case == PG_NODE(TYPE_NAME)) {
      refuse(object->type_name->n_array_bounds + object->type_name->n_typmods > 0,
             "DROP of an array type, or of one with modifiers");
      parts = PG_LIST(*object->type_name, names);
    }
    result.names.push_back(binder.qualified(binder.names(parts)));
  }
  return result;
}

}  // namespace

std::string enum_words(const ProtobufCEnumDescriptor& descriptor, int value) {
  std::string name = protobuf_c_enum_descriptor_get_value(&descriptor, value)->name;
  std::replace(name.begin(), name.end(), '_', ' ');
  return name.substr(name.find(' ') + 1);
}

catalog::OptionEdit bind_option_edit(Binder& binder, NodeList options) {
  catalog::OptionEdit edit{.added = bind_plain_options(binder, options)};
  for (const Ast* node : options) {
    const std::string name = binder.name(node->def_elem->defname);
    const bool drops = node->def_elem->defaction == PG_QUERY__DEF_ELEM_ACTION__DEFELEM_DROP;
    if (drops || node->def_elem->defaction == PG_QUERY__DEF_ELEM_ACTION__DEFELEM_SET) edit.removed.push_back(name);
    if (drops) edit.added.erase(name);
  }
  return edit;
}

CreateView bind_stored_query(Binder& binder, const Statement& statement, const PgQuery__RangeVar& name,
                             const PgQuery__SelectStmt& select, NodeList aliases, connectors::Options& options) {
  CreateView view{binder.qualified(name), {}, false, is_temporary(name)};
  // The text is stored, so it cannot hold parameters.
  BindOptions without_parameters = binder.options;
  without_parameters.parameters = {};
  without_parameters.parameter_types = nullptr;
  Binder own(statement, without_parameters);
  if (const auto directory = options.extract("directory")) {
    binder.require_administrator("name a directory");
    view.view.base_directory = binder.options.working_directory / directory.mapped();
    own.base_directory = &view.view.base_directory;
  }
  own.reads = &view.view.reads;
  own.pins = Pins::recording(statement.grammar_text(), statement.grammar_text().query_start, view.view.pins);
  own.only_describes = true;
  view.view.column_names = binder.names(aliases);
  Table table = bind_view_query(own, select, view.view.column_names);
  rename_columns(own, table.names, aliases, view.name.name);
  for (size_t i = 0; i < table.ids.size(); ++i)
    view.columns.push_back({table.names[i], own.plan.columns.type(table.ids[i])});
  view.view.sql = statement.text().substr(statement.grammar_text().query_start);
  view.view.search_path = *binder.search_path;
  return view;
}

std::optional<Command> bind_definition(Binder& binder, const Statement& statement) {
  const Ast& node = statement.tree();
  switch (node.node_case) {
    case PG_NODE(VIEW_STMT): return bind_create_view(binder, *node.view_stmt, statement);
    case PG_NODE(IMPORT_FOREIGN_SCHEMA_STMT): return bind_import(binder, *node.import_foreign_schema_stmt);
    case PG_NODE(CREATE_ENUM_STMT): return bind_create_enum(binder, *node.create_enum_stmt);
    case PG_NODE(ALTER_ENUM_STMT): return bind_alter_enum(binder, *node.alter_enum_stmt, statement.text());
    case PG_NODE(COMPOSITE_TYPE_STMT): {
      const PgQuery__CompositeTypeStmt& create = *node.composite_type_stmt;
      const QualifiedName name = binder.qualified(*create.typevar);
      return CreateType{name, make_composite_type(name.name, bind_field_list(binder, PG_LIST(create, coldeflist)))};
    }
    case PG_NODE(DEFINE_STMT):
      refuse(node.define_stmt->kind != OBJECT(COLLATION),
             "this form of CREATE " + enum_words(pg_query__object_type__descriptor, node.define_stmt->kind));
      return bind_create_collation(binder, *node.define_stmt);
    case PG_NODE(CREATE_EXTENSION_STMT): return bind_create_extension(binder, *node.create_extension_stmt);
    case PG_NODE(DROP_STMT): return bind_drop(binder, *node.drop_stmt);
    case PG_NODE(CREATE_SCHEMA_STMT): {
      const PgQuery__CreateSchemaStmt& create = *node.create_schema_stmt;
      refuse(create.n_schema_elts > 0, "CREATE SCHEMA with statements");
      if (create.authrole == nullptr) return CreateSchema{binder.name(create.schemaname), create.if_not_exists != 0};
      return CreateSchema{
          *create.schemaname != '\0' ? binder.name(create.schemaname) : bind_role(binder, *create.authrole),
          create.if_not_exists != 0, bind_owner(binder, *create.authrole)};
    }
    case PG_NODE(ALTER_FOREIGN_SERVER_STMT): return bind_alter_server(binder, *node.alter_foreign_server_stmt);
    case PG_NODE(CREATE_FOREIGN_SERVER_STMT): {
      const PgQuery__CreateForeignServerStmt& create = *node.create_foreign_server_stmt;
      refuse(*create.servertype != '\0' || *create.version != '\0', "TYPE or VERSION on a server");
      return CreateServer{{binder.name(create.servername), binder.name(create.fdwname),
                           bind_plain_options(binder, PG_LIST(create, options))},
                          create.if_not_exists != 0};
    }
    default: return std::nullopt;
  }
}

}  // namespace tenon::sql
