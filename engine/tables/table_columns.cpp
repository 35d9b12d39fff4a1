// The edits of a table's columns.
#include "core/names.h"
#include "engine/definitions.h"
#include "engine/renaming.h"
#include "engine/tables/sequences.h"
#include "engine/tables/table_editor.h"
#include "engine/tables/table_writer.h"
#include "engine/write/foreign_keys.h"
#include "engine/write/inner_statement.h"
#include "sql/bind/scope.h"
#include "sql/text/column_mentions.h"
#include "types/rows/composite.h"

namespace tenon::engine {
namespace {

using Generation = catalog::ColumnDefault::Kind;

constexpr size_t kMostTableColumns = 32'767;

bool names_column(const catalog::StoredExpression& expression, const std::string& column) {
  return !expression.sql.empty() && std::ranges::count(sql::columns_named_in(expression.sql), column) > 0;
}

bool holds_object_names(const Type& type) {
  return type.is_object_name() || std::ranges::any_of(type.children(), holds_object_names);
}

void require_storable(const Type& type, bool is_temporary) {
  if (!is_temporary && holds_object_names(type))
    throw not_supported(fmt::format("type {} in a stored table", type.base_name())).hint("Cast it to text, or to oid.");
}

Error not_fitting(const std::string& column, const std::string& table, std::string_view problem) {
  return {SqlState::kObjectNotInPrerequisiteState, "column \"{}\" of relation \"{}\" {}", column, table, problem};
}

}  // namespace

std::optional<Located> TableEditor::sequence_of(const std::string& column) const {
  const std::vector<Located> all = sequences_of(names_, name_);
  const auto found =
      std::ranges::find(all, column, [](const Located& own) { return own.relation->sequence()->column; });
  return found != all.end() ? std::optional(*found) : std::nullopt;
}

void TableEditor::set_default(size_t column, const sql::DefaultClause& given) {
  catalog::ColumnDefault& own = table_.defaults[column] = {given.kind};
  if (!given.sequence) {
    if (!given.sql.empty()) own.value = checked_for(column, given.sql);
    return;
  }
  const auto& [name, type, nullable] = table_.columns[column];
  if (!type.is_integer())
    throw Error(SqlState::kInvalidParameterValue, "identity column type must be smallint, integer, or bigint");
  if (given.sequence->owned_by || given.sequence->type)
    throw Error(SqlState::kSyntaxError, "conflicting or redundant options");
  sql::SequenceOptions options = *given.sequence;
  options.type = type.id;
  catalog::Sequence sequence = make_sequence(names_, nullptr, options, is_temporary_);
  std::tie(sequence.owner, sequence.table, sequence.column) = std::tie(table_.owner, name_, name);
  const catalog::RelationName sequence_name{
      name_.schema, free_name(options.name.empty() ? fmt::format("{}_{}_seq", name_.name, name) : options.name)};
  if (!options.name.empty() && sequence_name.name != options.name)
    throw Error(SqlState::kDuplicateTable, "relation \"{}\" already exists", options.name);
  names_.change(is_temporary_, [&](catalog::Contents& contents) {
    contents.put({sequence_name, sequence});
    catalog::grant_defaults(contents, sequence_name);
  });
  const bool is_plain = name_.schema == catalog::kPublicSchema || is_temporary_;
  const std::string spelled = (is_plain ? "" : quote_name(name_.schema) + ".") + quote_name(sequence_name.name);
  own.value = {fmt::format("nextval({}::regclass)", enquote(spelled, '\'')), {name_.schema}, {sequence_name}};
}

void TableEditor::operator()(const sql::AddColumn& add) {
  if (std::ranges::count(table_.columns, add.column.name, &Column::name) > 0) {
    if (add.if_not_exists) return notice(fmt::format("column \"{}\" already exists, skipping", add.column.name));
    throw Error(SqlState::kDuplicateColumn, "column \"{}\" specified more than once", add.column.name);
  }
  if (table_.columns.size() == kMostTableColumns)
    throw Error(SqlState::kTooManyColumns, "tables can have at most {} columns", kMostTableColumns);
  require_storable(add.column.type, is_temporary_);
  const std::shared_ptr<const connectors::Table> old_rows = rows();
  table_.columns.push_back(add.column);
  table_.defaults.emplace_back();
  // In a new table, a generated column may read a later one.
  if (add.given.kind == Generation::kGenerated && !contents().states.contains(table_.id)) {
    table_.defaults.back() = {add.given.kind, {add.given.sql}};
    return;
  }
  set_default(table_.columns.size() - 1, add.given);
  rewrite(old_rows);
  if (contents().states.contains(table_.id)) widen_row_type(add);
}

void TableEditor::widen_row_type(const sql::AddColumn& added) {
  std::vector<Type> fields;
  std::vector<std::string> field_names;
  for (const Column& column : table_.columns) {
    fields.push_back(column.type);
    field_names.push_back(column.name);
  }
  const Type wider = make_composite_type(name_.name, Type::row_of(fields, field_names));
  fields.pop_back();
  field_names.pop_back();
  const Type before = make_composite_type(name_.name, Type::row_of(fields, field_names));
  for (const Located& user : names_.all()) {
    for (size_t i = 0; user.table() != nullptr && user.relation->query() == nullptr && i < user.table()->columns.size();
         ++i) {
      const Column& column = user.table()->columns[i];
      if (column.type != before) continue;
      if (added.given.sequence || !(added.given.sql.empty() || equal_ignoring_case(added.given.sql, "null")))
        throw not_supported(fmt::format("a default for a new column of a table whose rows are the type of {}.{}",
                                        user.name.name, column.name));
      const std::string value = enquote(column.name, '"');
      const std::string row =
          fmt::format("CASE WHEN {0} IS DISTINCT FROM NULL THEN ROW({1}{2}NULL)::{3} END", value,
                      sql_list(field_names, "(" + value + ")."), fields.empty() ? "" : ", ", sql_name(name_));
      define(names_, sql::AlterTable{{user.name.schema, user.name.name}, {sql::SetType{column.name, wider, row}}});
    }
  }
}

void TableEditor::check_generated_columns() {
  for (size_t i = 0; i < table_.columns.size(); ++i) {
    if (table_.defaults[i].kind == Generation::kGenerated)
      table_.defaults[i].value = checked_for(i, table_.defaults[i].value.sql);
  }
}

void TableEditor::operator()(const sql::CopyColumns& copy) {
  const Located source = names_.locate(copy.table, names_.session().settings.search_path);
  if (!source.is_temporary) names_.rights().require(*source.relation, catalog::Privilege::kSelect);
  const std::vector<Column> columns = names_.columns_of(source);
  const catalog::Table* other = source.table();
  const size_t first = table_.columns.size();
  for (const Column& column : columns)
    (*this)(sql::AddColumn{{column.name, column.type, column.nullable || source.view() != nullptr}});
  if (other == nullptr) return;
  for (size_t i = 0; i < columns.size(); ++i) {
    const catalog::ColumnDefault& given = other->defaults[i];
    if (given.is_identity() && copy.has_identities) {
      const catalog::Sequence::Options& old =
          names_.exactly(given.value.sequences.at(0))->relation->sequence()->options;
      set_default(first + i,
                  {given.kind, "",
                   sql::SequenceOptions{{}, old.start, old.increment, old.least, old.greatest, {}, old.cycles}});
    } else if (!given.is_identity() &&
               (given.kind == Generation::kGenerated ? copy.has_generated : copy.has_defaults)) {
      // The user needs the rights to the sequences that it names.
      Settings& settings = names_.session().settings;
      const auto restore = [path = settings.search_path](Settings* own) { own->search_path = path; };
      const std::unique_ptr<Settings, decltype(restore)> restorer(&settings, restore);
      settings.search_path = given.value.search_path;
      set_default(first + i, {given.kind, given.value.sql});
    }
  }
  for (size_t i = 0; i < other->checks.size() && copy.has_checks; ++i)
    (*this)(sql::AddCheck{other->checks[i].name, other->checks[i].condition.sql});
  for (size_t i = 0; i < other->indexes.size() && copy.has_indexes; ++i) {
    const catalog::Index& index = other->indexes[i];
    sql::AddIndex add{"",
                      column_names(*other, index.columns),
                      index.is_unique,
                      index.is_primary,
                      index.is_constraint,
                      false,
                      {},
                      index.predicate.sql};
    for (const catalog::StoredExpression& part : index.parts) add.parts.push_back(part.sql);
    (*this)(add);
  }
}

void TableEditor::operator()(const sql::DropColumn& drop) {
  if (drop.if_exists && sql::matching(table_.columns, drop.column).empty())
    return notice(fmt::format("column \"{}\" of relation \"{}\" does not exist, skipping", drop.column, name_.name));
  const std::string name = table_.columns[find_column(drop.column)].name;
  const std::string dropped = fmt::format("column {} of table {}", name, name_.name);
  const auto require_cascade = [&](const std::string& dependent) {
    if (drop.dependents == catalog::Dependents::kRestrict) throw catalog::still_needed(dropped, dependent);
  };
  for (size_t i = table_.columns.size(); i-- > 0;) {
    if (i >= table_.columns.size() || table_.defaults[i].kind != Generation::kGenerated ||
        !names_column(table_.defaults[i].value, name))
      continue;
    require_cascade("column " + table_.columns[i].name);
    (*this)(sql::DropColumn{table_.columns[i].name, false, drop.dependents});
  }
  const size_t column = find_column(name);
  keeping_views(dropped, drop.dependents, [&] {
    const std::shared_ptr<const connectors::Table> old_rows = rows();
    std::erase_if(table_.foreign_keys,
                  [&](const catalog::ForeignKey& key) { return std::ranges::count(key.columns, name) > 0; });
    edit_references([&](const catalog::RelationName& from, const catalog::ForeignKey& key) {
      if (std::ranges::count(key.referenced, name) == 0) return true;
      require_cascade(fmt::format("constraint {} on table {}", key.name, from.name));
      return false;
    });
    std::erase_if(table_.checks, [&](const catalog::Check& check) { return names_column(check.condition, name); });
    std::erase_if(table_.indexes,
                  [&](const catalog::Index& index) { return std::ranges::count(index.columns, column) > 0; });
    for (catalog::Index& index : table_.indexes) {
      for (size_t& position : index.columns) position -= position > column ? 1 : 0;
    }
    table_.columns.erase(table_.columns.begin() + static_cast<ptrdiff_t>(column));
    table_.defaults.erase(table_.defaults.begin() + static_cast<ptrdiff_t>(column));
    rewrite(old_rows);
    while (const std::optional<Located> sequence = sequence_of(name))
      drop_relations(names_, {*sequence}, drop.dependents);
  });
}

void TableEditor::operator()(const sql::SetDefault& set) {
  const size_t column = find_column(set.column);
  const catalog::ColumnDefault& old = table_.defaults[column];
  if (old.kind != Generation::kPlain)
    throw Error(SqlState::kSyntaxError, "column \"{}\" of relation \"{}\" is an identity or a generated column",
                set.column, name_.name);
  if (set.given.sequence && !old.value.sql.empty())
    throw not_fitting(set.column, name_.name, "already has a default value");
  if (set.given.sequence && table_.columns[column].nullable)
    throw not_fitting(set.column, name_.name, "must be declared NOT NULL before identity can be added");
  set_default(column, set.given);
}

void TableEditor::operator()(const sql::DropGeneration& drop) {
  catalog::ColumnDefault& given = table_.defaults[find_column(drop.column)];
  if (drop.is_identity ? !given.is_identity() : given.kind != Generation::kGenerated) {
    const Error error = not_fitting(
        drop.column, name_.name, drop.is_identity ? "is not an identity column" : "is not a stored generated column");
    return drop.if_exists ? notice(error.message() + ", skipping") : throw error;
  }
  const catalog::ColumnDefault old = std::exchange(given, {});
  store();
  if (drop.is_identity)
    drop_relations(names_, {names_.exactly(old.value.sequences.at(0)).value()}, catalog::Dependents::kRestrict);
}

void TableEditor::operator()(const sql::AlterIdentity& alter) {
  catalog::ColumnDefault& given = table_.defaults[find_column(alter.column)];
  if (!given.is_identity()) throw not_fitting(alter.column, name_.name, "is not an identity column");
  given.kind = alter.kind.value_or(given.kind);
  const catalog::RelationName& sequence = given.value.sequences.at(0);
  define(names_, sql::DefineSequence{{sequence.schema, sequence.name}, alter.options, false});
}

void TableEditor::operator()(const sql::SetNullable& set) {
  const size_t column = find_column(set.column);
  const catalog::Index* key = table_.primary_key();
  if (set.is_nullable &&
      ((key != nullptr && std::ranges::count(key->columns, column) > 0) || table_.defaults[column].is_identity()))
    throw Error(SqlState::kInvalidTableDefinition, "column \"{}\" is in a primary key, or is an identity column",
                set.column);
  Column& own = table_.columns[column];
  if (const auto old_rows = own.nullable && !set.is_nullable ? rows() : nullptr) {
    InnerStatement inner(names_);
    if (!inner
             .first_row(fmt::format("SELECT 1 FROM {} WHERE {} IS NOT DISTINCT FROM NULL", inner.lend(old_rows),
                                    enquote(own.name, '"')))
             .empty())
      throw Error(SqlState::kNotNullViolation, "column \"{}\" of relation \"{}\" contains null values", own.name,
                  name_.name);
  }
  own.nullable = set.is_nullable;
}

void TableEditor::operator()(const sql::SetType& set) {
  const size_t column = find_column(set.column);
  const std::string name = table_.columns[column].name;
  require_storable(set.type, is_temporary_);
  const std::string value =
      checked(set.sql.empty() ? enquote(name, '"') : set.sql, {"USING", Column{name, set.type}}).sql;
  keeping_views("changing the type of a column", std::nullopt, [&] {
    const std::shared_ptr<const connectors::Table> old_rows = rows();
    table_.columns[column].type = set.type;
    for (const catalog::Index& index : table_.indexes) {
      if (std::ranges::count(index.columns, column) > 0) expression::require_comparable(set.type);
    }
    if (const catalog::ColumnDefault& given = table_.defaults[column]; given.is_identity()) {
      if (!set.type.is_integer())
        throw Error(SqlState::kInvalidParameterValue, "identity column type must be smallint, integer, or bigint");
      (*this)(sql::AlterIdentity{name, {}, {.type = set.type.id}});
    }
    rewrite(old_rows, {{column, value}});
    // What reads the column must still fit it.
    static_cast<void>(InnerStatement(names_).bind(fmt::format("INSERT INTO {} DEFAULT VALUES", sql_name(name_))));
    for (const catalog::ForeignKey& key : table_.foreign_keys) check_references(names_, {name_, key}, 0);
    for (const Reference& reference : references_to(contents(), name_)) check_references(names_, reference, 0);
  });
}

void TableEditor::operator()(const sql::RenamePart& rename) {
  if (!rename.is_column) return rename_constraint(rename);
  const size_t column = find_column(rename.old_name);
  const std::string old = table_.columns[column].name;
  if (std::ranges::count(table_.columns, rename.new_name, &Column::name) > 0)
    throw Error(SqlState::kDuplicateColumn, "column \"{}\" of relation \"{}\" already exists", rename.new_name,
                name_.name);
  rename_column(names_, store(), old, rename.new_name, [&] {
    if (std::optional<catalog::Materialization>& view = table_.materialization) {
      view->query = with_column_renamed(names_, store(), old, rename.new_name);
      if (view->watermark == old) view->watermark = rename.new_name;
    }
    const auto new_name = [&](const std::string& name) { return name == old ? rename.new_name : name; };
    const auto respell = [&](catalog::StoredExpression& expression) {
      if (!expression.sql.empty()) expression.sql = sql::with_columns_renamed(expression.sql, new_name);
    };
    for (catalog::ColumnDefault& given : table_.defaults) respell(given.value);
    for (catalog::Check& check : table_.checks) respell(check.condition);
    for (catalog::Index& index : table_.indexes) {
      std::ranges::for_each(index.parts, respell);
      respell(index.predicate);
    }
    for (catalog::ForeignKey& key : table_.foreign_keys) std::ranges::replace(key.columns, old, rename.new_name);
    edit_references([&](const catalog::RelationName& /*from*/, catalog::ForeignKey& key) {
      std::ranges::replace(key.referenced, old, rename.new_name);
      return true;
    });
    while (const std::optional<Located> own = sequence_of(old)) {
      catalog::Sequence sequence = *own->relation->sequence();
      sequence.column = rename.new_name;
      names_.change(is_temporary_, [&](catalog::Contents& contents) { contents.put({own->name, sequence}); });
    }
    table_.columns[column].name = rename.new_name;
    store();
  });
}

}  // namespace tenon::engine
