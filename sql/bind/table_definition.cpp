// CREATE and ALTER of tables, materialized views, indexes and sequences.
#include "sql/bind/binder.h"
#include "sql/text/expression_text.h"
#include "types/collations/collation.h"

#define CONSTRAINT(name) PG_QUERY__CONSTR_TYPE__CONSTR_##name
#define ALTERATION(name) PG_QUERY__ALTER_TABLE_TYPE__AT_##name

namespace tenon::sql {
namespace {

using DefaultKind = catalog::ColumnDefault::Kind;

DefaultKind identity_kind(char when) {
  return when == 'a' ? DefaultKind::kIdentityAlways : DefaultKind::kIdentityByDefault;
}

class EditBinder {
 public:
  EditBinder(Binder& binder, const Statement& statement) : binder_(binder), cutter_(statement) {}

  // A constraint may name a later column, and a foreign key a later key of its own table.
  std::vector<TableEdit> of_elements(NodeList elements) {
    for (const Ast* element : elements) located(location_of(*element), [&] { add_element(*element); });
    std::ranges::stable_sort(edits_, {}, [](const TableEdit& edit) {
      const bool is_column = std::holds_alternative<AddColumn>(edit) || std::holds_alternative<CopyColumns>(edit);
      return is_column ? 0 : (std::holds_alternative<AddForeignKey>(edit) ? 2 : 1);
    });
    return std::move(edits_);
  }

  std::vector<TableEdit> of_commands(NodeList commands) {
    for (const Ast* command : commands) add_command(*command->alter_table_cmd);
    return std::move(edits_);
  }

 private:
  void add_element(const Ast& element) {
    if (element.node_case == PG_NODE(COLUMN_DEF)) return add_column(*element.column_def, false);
    if (element.node_case == PG_NODE(CONSTRAINT)) return add_constraint(*element.constraint, {});
    // PostgreSQL's CREATE_TABLE_LIKE_ bits. The others are for what Tenon has none of.
    const auto includes = [&](int bit) { return (element.table_like_clause->options >> bit & 1) != 0; };
    edits_.emplace_back(CopyColumns{binder_.qualified(*element.table_like_clause->relation), includes(2), includes(3),
                                    includes(4), includes(5), includes(6)});
  }

  [[nodiscard]] std::optional<TypeId> serial_type(const PgQuery__TypeName& type) const {
    static const std::map<std::string, TypeId> kSerials{
        {"smallserial", TypeId::kSmallint}, {"serial2", TypeId::kSmallint}, {"serial", TypeId::kInteger},
        {"serial4", TypeId::kInteger},      {"bigserial", TypeId::kBigint}, {"serial8", TypeId::kBigint}};
    const auto found = kSerials.find(binder_.names(PG_LIST(type, names)).back());
    if (found == kSerials.end() || type.n_names > 1) return std::nullopt;
    refuse(type.n_array_bounds + type.n_typmods > 0, "an array of serial, or a serial with modifiers");
    return found->second;
  }

  Type column_type(const PgQuery__ColumnDef& definition) {
    const Type type = bind_type(binder_, *definition.type_name);
    return definition.coll_clause != nullptr ? collated(type, bind_collation(binder_, *definition.coll_clause)) : type;
  }

  DefaultClause default_clause(const PgQuery__Constraint& constraint, std::span<const int> stops) {
    if (constraint.contype == CONSTRAINT(IDENTITY)) {
      return {identity_kind(*constraint.generated_when), "",
              bind_sequence_options(binder_, PG_LIST(constraint, options))};
    }
    return {constraint.contype == CONSTRAINT(GENERATED) ? DefaultKind::kGenerated : DefaultKind::kPlain,
            cutter_.cut(*constraint.raw_expr, stops)};
  }

  void add_column(const PgQuery__ColumnDef& definition, bool if_not_exists) {
    refuse(definition.n_fdwoptions > 0 || *definition.compression != '\0', "COMPRESSION or OPTIONS on a column");
    refuse(definition.type_name == nullptr, "a column without a type");
    const std::optional<TypeId> serial = serial_type(*definition.type_name);
    AddColumn add{{binder_.name(definition.colname), serial ? *serial : column_type(definition)}, {}, if_not_exists};
    if (serial) add.given.sequence.emplace();
    std::vector<int> stops{definition.coll_clause != nullptr ? definition.coll_clause->location : -1};
    for (const Ast* node : PG_LIST(definition, constraints)) stops.push_back(node->constraint->location);
    const size_t position = edits_.size();
    bool may_be_null = false;
    for (const Ast* node : PG_LIST(definition, constraints)) {
      const PgQuery__Constraint& constraint = *node->constraint;
      const PgQuery__ConstrType kind = constraint.contype;
      if (kind == CONSTRAINT(DEFAULT) || kind == CONSTRAINT(IDENTITY) || kind == CONSTRAINT(GENERATED)) {
        if (add.given.sequence || !add.given.sql.empty()) {
          throw Error(SqlState::kSyntaxError, "multiple default values specified for column \"{}\"", add.column.name)
              .at(constraint.location);
        }
        add.given = default_clause(constraint, stops);
      } else if (kind == CONSTRAINT(NOTNULL) || kind == CONSTRAINT(NULL)) {
        kind == CONSTRAINT(NULL) ? may_be_null = true : add.column.nullable = false;
      } else {
        located(constraint.location, [&] { add_constraint(constraint, {add.column.name}); });
      }
    }
    if (add.given.sequence) add.column.nullable = false;
    if (may_be_null && !add.column.nullable)
      throw Error(SqlState::kSyntaxError, "conflicting NULL/NOT NULL declarations for column \"{}\"", add.column.name);
    refuse(if_not_exists && edits_.size() > position, "a key or a CHECK in ADD COLUMN IF NOT EXISTS");
    edits_.emplace(edits_.begin() + static_cast<ptrdiff_t>(position), std::move(add));
  }

  // `columns` has the one that it stands beside, if it does.
  void add_constraint(const PgQuery__Constraint& constraint, std::vector<std::string> columns) {
    const PgQuery__ConstrType kind = constraint.contype;
    if (kind == CONSTRAINT(ATTR_NOT_DEFERRABLE) || kind == CONSTRAINT(ATTR_IMMEDIATE)) return;
    refuse(constraint.deferrable != 0 || kind == CONSTRAINT(ATTR_DEFERRABLE) || kind == CONSTRAINT(ATTR_DEFERRED),
           "a DEFERRABLE constraint");
    refuse(constraint.skip_validation != 0, "NOT VALID");
    const std::string name = binder_.name(constraint.conname);
    if (kind == CONSTRAINT(CHECK)) return void(edits_.emplace_back(AddCheck{name, cutter_.cut(*constraint.raw_expr)}));
    if (kind == CONSTRAINT(FOREIGN)) {
      using Action = catalog::ForeignKey::Action;
      refuse(constraint.n_fk_del_set_cols > 0, "a list of columns after SET NULL or SET DEFAULT");
      const QualifiedName table = binder_.qualified(*constraint.pktable);
      edits_.emplace_back(AddForeignKey{{name,
                                         columns.empty() ? binder_.names(PG_LIST(constraint, fk_attrs)) : columns,
                                         {table.schema, table.name},
                                         binder_.names(PG_LIST(constraint, pk_attrs)),
                                         static_cast<Action>(*constraint.fk_upd_action),
                                         static_cast<Action>(*constraint.fk_del_action),
                                         *constraint.fk_matchtype == 'f'}});
      return;
    }
    refuse(kind != CONSTRAINT(PRIMARY) && kind != CONSTRAINT(UNIQUE),
           fmt::format("a constraint of kind {}", enum_words(pg_query__constr_type__descriptor, kind)));
    refuse(constraint.nulls_not_distinct != 0 || constraint.n_including > 0 || constraint.n_options > 0 ||
               *constraint.indexspace != '\0' || *constraint.indexname != '\0',
           "a clause after a key's columns");
    if (columns.empty()) columns = binder_.names(PG_LIST(constraint, keys));
    edits_.emplace_back(AddIndex{name, std::move(columns), true, kind == CONSTRAINT(PRIMARY)});
  }

  AlterIdentity altered_identity(const std::string& column, NodeList options) {
    AlterIdentity alter{column};
    std::vector<Ast*> of_sequence;
    for (Ast* option : options) {
      if (std::string_view(option->def_elem->defname) == "generated") {
        alter.kind = identity_kind(static_cast<char>(option->def_elem->arg->integer->ival));
      } else {
        of_sequence.push_back(option);
      }
    }
    alter.options = bind_sequence_options(binder_, of_sequence);
    return alter;
  }

  void add_command(const PgQuery__AlterTableCmd& command) {
    const std::string name = binder_.name(command.name);
    const bool may_skip = command.missing_ok != 0;
    const auto add = [&](TableEdit edit) { edits_.push_back(std::move(edit)); };
    switch (command.subtype) {
      case ALTERATION(AddColumn): return add_column(*command.def->column_def, may_skip);
      case ALTERATION(AddConstraint): return add_constraint(*command.def->constraint, {});
      case ALTERATION(DropColumn): return add(DropColumn{name, may_skip, dependents_of(command.behavior)});
      case ALTERATION(DropConstraint): return add(DropConstraint{name, may_skip, dependents_of(command.behavior)});
      case ALTERATION(ColumnDefault):
        return add(SetDefault{name, {.sql = command.def != nullptr ? cutter_.cut(*command.def) : ""}});
      case ALTERATION(AddIdentity): return add(SetDefault{name, default_clause(*command.def->constraint, {})});
      case ALTERATION(SetIdentity): return add(altered_identity(name, PG_LIST(*command.def->list, items)));
      case ALTERATION(DropIdentity): return add(DropGeneration{name, true, may_skip});
      case ALTERATION(DropExpression): return add(DropGeneration{name, false, may_skip});
      case ALTERATION(DropNotNull): return add(SetNullable{name, true});
      case ALTERATION(SetNotNull): return add(SetNullable{name, false});
      case ALTERATION(ChangeOwner): return add(SetOwner{bind_owner(binder_, *command.newowner)});
      case ALTERATION(EnableRowSecurity): return add(SetRowSecurity{.is_enabled = true});
      case ALTERATION(DisableRowSecurity): return add(SetRowSecurity{.is_enabled = false});
      case ALTERATION(ForceRowSecurity): return add(SetRowSecurity{.is_forced = true});
      case ALTERATION(NoForceRowSecurity): return add(SetRowSecurity{.is_forced = false});
      case ALTERATION(GenericOptions): return add(bind_option_edit(binder_, PG_LIST(*command.def->list, items)));
      case ALTERATION(AlterColumnType): {
        const PgQuery__ColumnDef& column = *command.def->column_def;
        return add(
            SetType{name, column_type(column), column.raw_default != nullptr ? cutter_.cut(*column.raw_default) : ""});
      }
      default: throw not_supported("ALTER … " + enum_words(pg_query__alter_table_type__descriptor, command.subtype));
    }
  }

  Binder& binder_;
  ExpressionCutter cutter_;
  std::vector<TableEdit> edits_;
};

template <typename Clause>
CreateTable start_table(Binder& binder, const PgQuery__RangeVar& name, const Clause& clause, const char* tablespace,
                        PgQuery__OnCommitAction on_commit) {
  using enum catalog::Table::OnCommit;
  refuse(*tablespace != '\0' || *clause.access_method != '\0', "TABLESPACE or USING on a table");
  CreateTable table{.name = binder.qualified(name),
                    .temporary = is_temporary(name),
                    .options = bind_plain_options(binder, PG_LIST(clause, options))};
  if (on_commit == PG_QUERY__ON_COMMIT_ACTION__ONCOMMIT_DELETE_ROWS) table.on_commit = kDeleteRows;
  if (on_commit == PG_QUERY__ON_COMMIT_ACTION__ONCOMMIT_DROP) table.on_commit = kDrop;
  return table;
}

CreateTable bind_create_table(Binder& binder, const Statement& statement, const PgQuery__CreateStmt& create) {
  refuse(create.n_inh_relations > 0 || create.partspec != nullptr || create.of_typename != nullptr,
         "INHERITS, PARTITION or OF");
  CreateTable table = start_table(binder, *create.relation, create, create.tablespacename, create.oncommit);
  table.if_not_exists = create.if_not_exists != 0;
  table.edits = EditBinder(binder, statement).of_elements(PG_LIST(create, table_elts));
  return table;
}

// WITH DATA and WITH NO DATA are no part of the query.
std::string without_data_clause(std::string sql) {
  std::vector<Token> tokens = tokens_of(sql);
  const auto take = [&](PgQuery__Token kind) {
    if (tokens.empty() || tokens.back().kind != kind) return false;
    tokens.pop_back();
    return true;
  };
  take(PG_QUERY__TOKEN__ASCII_59);
  if (!take(PG_QUERY__TOKEN__DATA_P)) return sql;
  take(PG_QUERY__TOKEN__NO);
  if (tokens.back().kind == PG_QUERY__TOKEN__WITH) sql.resize(tokens.back().start);
  return sql;
}

CreateTable bind_create_table_as(Binder& binder, const Statement& statement, const PgQuery__IntoClause& into,
                                 const Ast& query, bool is_view) {
  CreateTable table = start_table(binder, *into.rel, into, into.table_space_name, into.on_commit);
  table.has_data = into.skip_data == 0;
  std::vector<Column> columns;
  if (is_view) {
    CreateView view =
        bind_stored_query(binder, statement, *into.rel, as_select(query), PG_LIST(into, col_names), table.options);
    view.view.sql = without_data_clause(std::move(view.view.sql));
    table.query = std::move(view.view);
    columns = std::move(view.columns);
  } else {
    const std::vector<std::string> aliases = binder.names(PG_LIST(into, col_names));
    Query& rows = table.rows.emplace(bind_rows(binder, query));
    if (rows.is_write) throw Error(SqlState::kWrongObjectType, "prepared statement is not a SELECT");
    std::vector<std::string>& names = rows.plan.result_names;
    if (aliases.size() > names.size()) throw Error(SqlState::kSyntaxError, "too many column names were specified");
    std::ranges::copy(aliases, names.begin());
    make_names_unique(names);
    // A "char" of pg_catalog is stored as the text that it is.
    cast_result(binder, rows.plan, [](const Type& type) { return type.id == TypeId::kText ? Type(type.id) : type; });
    columns = rows.plan.result_columns();
  }
  for (Column& column : columns) table.edits.emplace_back(AddColumn{std::move(column)});
  return table;
}

CreateForeignTable bind_create_foreign_table(Binder& binder, const Statement& statement) {
  const PgQuery__CreateForeignTableStmt& create = *statement.tree().create_foreign_table_stmt;
  const CreateTable base = bind_create_table(binder, statement, *create.base_stmt);
  CreateForeignTable foreign{base.name,
                             {binder.name(create.servername), bind_plain_options(binder, PG_LIST(create, options))},
                             base.if_not_exists};
  for (const TableEdit& edit : base.edits) {
    const auto* add = std::get_if<AddColumn>(&edit);
    refuse(add == nullptr, "a key, a CHECK or LIKE on a foreign table");
    refuse(add->column.type.is_object_name(), fmt::format("type {} in a foreign table", add->column.type.base_name()));
    refuse(add->given.sequence || !(add->given.sql.empty() || equal_ignoring_case(add->given.sql, "null")),
           "DEFAULT on a foreign table");
    foreign.table.columns.push_back(add->column);
  }
  return foreign;
}

AlterTable bind_create_index(Binder& binder, const Statement& statement) {
  const PgQuery__IndexStmt& create = *statement.tree().index_stmt;
  refuse(create.n_index_including_params > 0 || create.n_options > 0 || create.nulls_not_distinct != 0 ||
             *create.table_space != '\0',
         "a clause after an index's columns");
  AddIndex index{binder.name(create.idxname), {}, create.unique != 0, false, false, create.if_not_exists != 0};
  ExpressionCutter cutter(statement);
  for (const Ast* node : PG_LIST(create, index_params)) {
    const PgQuery__IndexElem& part = *node->index_elem;
    refuse_other_equality(binder, part);
    index.columns.push_back(part.expr != nullptr ? result_name(binder, *part.expr) : binder.name(part.name));
    index.parts.push_back(part.expr != nullptr ? cutter.cut_index_part(index.parts.size(), *part.expr)
                                               : quote_name(index.columns.back()));
  }
  if (create.where_clause != nullptr) index.predicate = cutter.cut(*create.where_clause);
  const auto is_column = [](const Ast* node) { return node->index_elem->expr == nullptr; };
  if (index.predicate.empty() && std::ranges::all_of(PG_LIST(create, index_params), is_column)) index.parts.clear();
  return {binder.qualified(*create.relation), {std::move(index)}, "CREATE INDEX"};
}

// Empty for any other kind of object.
std::string alter_tag(PgQuery__ObjectType kind) {
  switch (kind) {
    case PG_QUERY__OBJECT_TYPE__OBJECT_TABLE:
    case PG_QUERY__OBJECT_TYPE__OBJECT_TABCONSTRAINT: return "ALTER TABLE";
    case PG_QUERY__OBJECT_TYPE__OBJECT_VIEW: return "ALTER VIEW";
    case PG_QUERY__OBJECT_TYPE__OBJECT_MATVIEW: return "ALTER MATERIALIZED VIEW";
    case PG_QUERY__OBJECT_TYPE__OBJECT_SEQUENCE: return "ALTER SEQUENCE";
    case PG_QUERY__OBJECT_TYPE__OBJECT_FOREIGN_TABLE: return "ALTER FOREIGN TABLE";
    default: return "";
  }
}

std::optional<Command> bind_alteration(Binder& binder, const Statement& statement) {
  const Ast& node = statement.tree();
  const auto altering = [&](const auto& alter, PgQuery__ObjectType kind, const auto& edits) -> std::optional<Command> {
    if (alter_tag(kind).empty()) return std::nullopt;
    return AlterTable{binder.qualified(*alter.relation), edits(), alter_tag(kind), alter.missing_ok != 0};
  };
  if (node.node_case == PG_NODE(ALTER_TABLE_STMT)) {
    const PgQuery__AlterTableStmt& alter = *node.alter_table_stmt;
    return altering(alter, alter.objtype,
                    [&] { return EditBinder(binder, statement).of_commands(PG_LIST(alter, cmds)); });
  }
  if (node.node_case == PG_NODE(ALTER_OBJECT_SCHEMA_STMT)) {
    const PgQuery__AlterObjectSchemaStmt& move = *node.alter_object_schema_stmt;
    return altering(move, move.object_type, [&] {
      return std::vector<TableEdit>{RenameTable{{binder.name(move.newschema), ""}}};
    });
  }
  const PgQuery__RenameStmt& rename = *node.rename_stmt;
  const bool is_column = rename.rename_type == PG_QUERY__OBJECT_TYPE__OBJECT_COLUMN;
  return altering(rename, is_column ? rename.relation_type : rename.rename_type, [&]() -> std::vector<TableEdit> {
    if (*rename.subname == '\0') return {RenameTable{{"", binder.name(rename.newname)}}};
    return {RenamePart{is_column, binder.name(rename.subname), binder.name(rename.newname)}};
  });
}

}  // namespace

// Nothing but equality matters to an index of Tenon's, and these leave that as it is.
void refuse_other_equality(Binder& binder, const PgQuery__IndexElem& part) {
  const std::string collation = part.n_collation > 0 ? binder.names(PG_LIST(part, collation)).back() : "C";
  const std::string operators = part.n_opclass > 0 ? binder.names(PG_LIST(part, opclass)).back() : "_pattern_ops";
  refuse((collation != "C" && collation != "POSIX") || !operators.ends_with("_pattern_ops") || part.n_opclassopts > 0,
         "this collation or operator class in an index");
}

std::optional<Command> bind_table_definition(Binder& binder, const Statement& statement) {
  const Ast& node = statement.tree();
  switch (node.node_case) {
    case PG_NODE(CREATE_STMT): return bind_create_table(binder, statement, *node.create_stmt);
    case PG_NODE(CREATE_FOREIGN_TABLE_STMT): return bind_create_foreign_table(binder, statement);
    case PG_NODE(INDEX_STMT): return bind_create_index(binder, statement);
    case PG_NODE(ALTER_TABLE_STMT):
    case PG_NODE(ALTER_OBJECT_SCHEMA_STMT):
    case PG_NODE(RENAME_STMT): return bind_alteration(binder, statement);
    case PG_NODE(CREATE_TABLE_AS_STMT): {
      const PgQuery__CreateTableAsStmt& create = *node.create_table_as_stmt;
      CreateTable table = bind_create_table_as(binder, statement, *create.into, *create.query,
                                               create.objtype == PG_QUERY__OBJECT_TYPE__OBJECT_MATVIEW);
      table.if_not_exists = create.if_not_exists != 0;
      return table;
    }
    case PG_NODE(SELECT_STMT): {
      if (node.select_stmt->into_clause == nullptr) return std::nullopt;
      PgQuery__SelectStmt select = *node.select_stmt;
      select.into_clause = nullptr;
      Ast query = node;
      query.select_stmt = &select;
      return bind_create_table_as(binder, statement, *node.select_stmt->into_clause, query, false);
    }
    case PG_NODE(REFRESH_MAT_VIEW_STMT): {
      const PgQuery__RefreshMatViewStmt& refresh = *node.refresh_mat_view_stmt;
      if (refresh.concurrent != 0 && refresh.skip_data != 0)
        throw Error(SqlState::kSyntaxError, "CONCURRENTLY and WITH NO DATA options cannot be used together");
      return RefreshView{binder.qualified(*refresh.relation), refresh.skip_data == 0};
    }
    case PG_NODE(CREATE_SEQ_STMT): {
      const PgQuery__CreateSeqStmt& create = *node.create_seq_stmt;
      return DefineSequence{binder.qualified(*create.sequence), bind_sequence_options(binder, PG_LIST(create, options)),
                            true, is_temporary(*create.sequence), create.if_not_exists != 0};
    }
    case PG_NODE(ALTER_SEQ_STMT): {
      const PgQuery__AlterSeqStmt& alter = *node.alter_seq_stmt;
      return DefineSequence{binder.qualified(*alter.sequence), bind_sequence_options(binder, PG_LIST(alter, options)),
                            false, false, alter.missing_ok != 0};
    }
    default: return std::nullopt;
  }
}

}  // namespace tenon::sql
