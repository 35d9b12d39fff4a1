// The edits of a table's keys, checks and foreign keys.
#include <fmt/format.h>

#include "core/names.h"
#include "engine/tables/table_editor.h"
#include "engine/tables/table_writer.h"
#include "engine/write/foreign_keys.h"
#include "engine/write/inner_statement.h"
#include "sql/bind/scope.h"
#include "sql/text/column_mentions.h"

namespace tenon::engine {
namespace {

Error taken_constraint(const std::string& name, const std::string& table) {
  return {SqlState::kDuplicateObject, "constraint \"{}\" for relation \"{}\" already exists", name, table};
}

Error missing_constraint(const std::string& name, const std::string& table) {
  return {SqlState::kUndefinedObject, "constraint \"{}\" of relation \"{}\" does not exist", name, table};
}

std::vector<size_t> key_positions(const catalog::Table& table, std::span<const std::string> names) {
  std::vector<size_t> positions;
  for (const std::string& name : names) {
    const std::vector<size_t> found = sql::matching(table.columns, name);
    if (found.size() != 1)
      throw sql::with_nearest(Error(SqlState::kUndefinedColumn, "column \"{}\" named in key does not exist", name),
                              name, table.columns);
    expression::require_comparable(table.columns[positions.emplace_back(found[0])].type);
  }
  return positions;
}

bool has_unique_key(const catalog::Table& table, std::span<const std::string> columns) {
  return std::ranges::any_of(table.indexes, [&](const catalog::Index& index) {
    return index.is_plain_key() && std::ranges::is_permutation(column_names(table, index.columns), columns);
  });
}

}  // namespace

void TableEditor::operator()(const sql::AddIndex& add) {
  catalog::Index index{add.name, {}, add.is_unique, add.is_primary, add.is_constraint};
  std::set<size_t> read;
  const auto checked_part = [&](const std::string& sql, bool is_predicate) {
    catalog::StoredExpression part = checked(sql, {"an index", std::nullopt, is_predicate, true, true});
    for (const std::string& column : sql::columns_named_in(part.sql)) read.insert(table_.position_of(column));
    return part;
  };
  for (const std::string& part : add.parts) index.parts.push_back(checked_part(part, false));
  if (!add.predicate.empty()) index.predicate = checked_part(add.predicate, true);
  index.columns = add.parts.empty() ? key_positions(table_, add.columns) : std::vector(read.begin(), read.end());
  const std::vector<std::string> columns = add.parts.empty() ? column_names(table_, index.columns) : add.columns;
  if (add.is_constraint && std::set(columns.begin(), columns.end()).size() < columns.size())
    throw Error(SqlState::kDuplicateColumn, "a column appears twice in a key");
  if (add.is_primary && table_.primary_key() != nullptr)
    throw Error(SqlState::kInvalidTableDefinition, "multiple primary keys for table \"{}\" are not allowed",
                name_.name);
  if (index.name.empty()) {
    index.name = free_name(add.is_primary ? name_.name + "_pkey"
                                          : fmt::format("{}_{}_{}", name_.name, fmt::join(columns, "_"),
                                                        add.is_constraint ? "key" : "idx"));
  } else if (has_constraint(index.name) || index.name == name_.name || names_.is_taken({name_.schema, index.name})) {
    if (add.if_not_exists) return notice(fmt::format("\"{}\" already exists, skipping", index.name));
    throw Error(SqlState::kDuplicateTable, "relation \"{}\" already exists", index.name);
  }
  for (size_t i = 0; i < columns.size() && add.is_primary; ++i) (*this)(sql::SetNullable{columns[i], false});
  if (index.is_unique && has_rows()) TableWriter(names_, store(), true).check_new_index(index);
  table_.indexes.push_back(std::move(index));
}

void TableEditor::operator()(const sql::AddCheck& add) {
  if (has_constraint(add.name)) throw taken_constraint(add.name, name_.name);
  catalog::Check check{add.name, checked(add.sql, {"check constraints", std::nullopt, true})};
  const std::vector<std::string> columns = sql::columns_named_in(check.condition.sql);
  if (check.name.empty()) check.name = free_name(name_.name + (columns.size() == 1 ? "_" + columns[0] : "") + "_check");
  if (const std::shared_ptr<const connectors::Table> old_rows = rows()) {
    InnerStatement inner(names_);
    if (!inner.first_row(fmt::format("SELECT 1 FROM {} WHERE NOT ({}\n)", inner.lend(old_rows), check.condition.sql))
             .empty())
      throw Error(SqlState::kCheckViolation, "check constraint \"{}\" of relation \"{}\" is violated by some row",
                  check.name, name_.name);
  }
  // As in PostgreSQL, a row meets them in the order of their names.
  table_.checks.insert(std::ranges::upper_bound(table_.checks, check.name, {}, &catalog::Check::name), check);
}

void TableEditor::operator()(const sql::AddForeignKey& add) {
  catalog::ForeignKey key = add.key;
  if (has_constraint(key.name)) throw taken_constraint(key.name, name_.name);
  store();
  const Located parent = names_.locate({key.table.schema, key.table.name}, names_.session().settings.search_path);
  if (parent.table() == nullptr || parent.relation->query() != nullptr)
    throw Error(SqlState::kWrongObjectType, "referenced relation \"{}\" is not a stored or temporary table",
                parent.name.name);
  if (parent.is_temporary != is_temporary_)
    throw Error(SqlState::kInvalidTableDefinition, "a foreign key cannot join a temporary table and a stored one");
  // It would keep the table's writers from deleting its rows.
  if (!is_temporary_) names_.rights().require_owner(*parent.relation);
  const catalog::Table& other = *parent.table();
  if (table_.on_commit != other.on_commit && other.on_commit != catalog::Table::OnCommit::kPreserveRows)
    throw not_supported("a foreign key to a table with another ON COMMIT");
  if (key.referenced.empty() && other.primary_key() == nullptr)
    throw Error(SqlState::kUndefinedObject, "there is no primary key for referenced table \"{}\"", parent.name.name);
  const std::vector<size_t> own = key_positions(table_, key.columns);
  const std::vector<size_t> referenced =
      key.referenced.empty() ? other.primary_key()->columns : key_positions(other, key.referenced);
  key = {key.name,      column_names(table_, own), parent.name, column_names(other, referenced), key.on_update,
         key.on_delete, key.matches_fully};
  if (own.size() != referenced.size())
    throw Error(SqlState::kInvalidForeignKey, "number of referencing and referenced columns for foreign key disagree");
  if (!has_unique_key(other, key.referenced))
    throw Error(SqlState::kInvalidForeignKey,
                "there is no unique constraint matching given keys for referenced table \"{}\"", parent.name.name);
  if (key.name.empty()) key.name = free_name(fmt::format("{}_{}_fkey", name_.name, fmt::join(key.columns, "_")));
  for (size_t i = 0; i < own.size(); ++i) {
    const std::array types{table_.columns[own[i]].type, other.columns[referenced[i]].type};
    if (expression::to_comparable({expression::make_column(0, types[0]), expression::make_column(1, types[1])},
                                  names_.bind_options().context))
      continue;
    throw Error(SqlState::kDatatypeMismatch, "foreign key constraint \"{}\" cannot be implemented", key.name)
        .detail("Key columns \"{}\" and \"{}\" are of incompatible types: {} and {}.", key.columns[i],
                key.referenced[i], types[0].base_name(), types[1].base_name());
  }
  // No writer of that table may go on without knowing of the key.
  const TableWriter lock(names_, parent, true);
  table_.foreign_keys.push_back(key);
  store();
  if (has_rows()) check_references(names_, {name_, key}, 0);
}

void TableEditor::operator()(const sql::DropConstraint& drop) {
  const auto is_named = [&](const auto& each) { return each.name == drop.name; };
  if (!drop.is_index && std::erase_if(table_.checks, is_named) + std::erase_if(table_.foreign_keys, is_named) > 0)
    return;
  const auto index = std::ranges::find_if(table_.indexes, is_named);
  if (index == table_.indexes.end() || !(index->is_constraint || drop.is_index)) {
    const Error error = missing_constraint(drop.name, name_.name);
    return drop.if_exists ? notice(error.message() + ", skipping") : throw error;
  }
  if (drop.is_index && index->is_constraint) {
    throw Error(SqlState::kDependentObjectsStillExist, "cannot drop index {}: a constraint of table {} needs it",
                drop.name, name_.name)
        .hint("Use ALTER TABLE … DROP CONSTRAINT.");
  }
  table_.indexes.erase(index);
  edit_references([&](const catalog::RelationName& from, const catalog::ForeignKey& key) {
    if (has_unique_key(table_, key.referenced)) return true;
    if (drop.dependents == catalog::Dependents::kCascade) return false;
    throw catalog::still_needed(fmt::format("{} of table {}", drop.name, name_.name),
                                fmt::format("constraint {} on table {}", key.name, from.name));
  });
}

void TableEditor::rename_constraint(const sql::RenamePart& rename) {
  if (!has_constraint(rename.old_name)) throw missing_constraint(rename.old_name, name_.name);
  const bool is_index = std::ranges::count(table_.indexes, rename.old_name, &catalog::Index::name) > 0;
  if (has_constraint(rename.new_name) || (is_index && names_.is_taken({name_.schema, rename.new_name})))
    throw taken_constraint(rename.new_name, name_.name);
  const auto rename_in = [&](auto& list) {
    for (auto& each : list) each.name = each.name == rename.old_name ? rename.new_name : each.name;
  };
  rename_in(table_.indexes);
  rename_in(table_.checks);
  rename_in(table_.foreign_keys);
  names_.change(is_temporary_, [&](catalog::Contents& contents) {
    for (const auto kind : {catalog::Subject::Kind::kConstraint, catalog::Subject::Kind::kIndex})
      catalog::rename_attached_part(contents, {name_, kind, rename.old_name}, rename.new_name);
  });
}

}  // namespace tenon::engine
