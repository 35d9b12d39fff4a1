// The part of a NameLookup that opens stored and temporary tables, and tables that are to be written.
#include "engine/name_lookup.h"
#include "engine/system_table.h"
#include "engine/write/foreign_keys.h"
#include "io/scratch_file.h"

namespace tenon::engine {
namespace {

// A materialized view that was made or refreshed WITH NO DATA. Other views can still be built on it.
class UnpopulatedView final : public connectors::Table {
 public:
  UnpopulatedView(std::string name, std::vector<Column> columns)
      : name_(std::move(name)), facts_{std::move(columns), 1} {}

  [[nodiscard]] const connectors::TableFacts& describe() const override { return facts_; }
  [[nodiscard]] Vector sample(size_t /*column*/) const override { return {}; }
  [[nodiscard]] std::unique_ptr<connectors::Scan> scan(const connectors::ScanRequest& /*request*/,
                                                       MemoryAccount& /*memory*/) const override {
    throw Error(SqlState::kObjectNotInPrerequisiteState, "materialized view \"{}\" has not been populated", name_)
        .hint("Use the REFRESH MATERIALIZED VIEW command.");
  }

 private:
  std::string name_;
  connectors::TableFacts facts_;
};

}  // namespace

std::shared_ptr<const catalog::Table> NameLookup::definition_of(const Located& table) {
  const auto is_basic = [](const Column& column) { return column.type.is_basic(); };
  if (!table.is_temporary || std::ranges::all_of(table.table()->columns, is_basic)) {
    const catalog::Contents& contents = contents_of(table);
    if (contents.find(table.name) == table.relation) return {contents.relations.at(table.name), table.table()};
  }
  const auto current = std::make_shared<catalog::Table>(*table.table());
  for (Column& column : current->columns) column.type = catalog().with_current_enums(column.type);
  return current;
}

std::shared_ptr<const connectors::Table> NameLookup::rows_of(const Located& table, bool has_row_ids) {
  const catalog::TableState& state = contents_of(table).state_of(*table.table());
  if (!state.refresh.is_populated && !has_row_ids)
    return std::make_shared<UnpopulatedView>(table.name.name, table.table()->columns);
  const std::shared_ptr<const catalog::TableState>& key = contents_of(table).states.at(state.id);
  std::shared_ptr<const connectors::Table>& rows = stored_rows_[{key, table.relation, has_row_ids}];
  if (rows == nullptr) {
    rows = std::make_shared<storage::StoredTable>(definition_of(table)->shape(), state.rows, has_row_ids,
                                                  table.is_temporary ? nullptr : pin_);
  }
  return rows;
}

sql::FoundRelation NameLookup::read_own(const Located& relation) {
  if (const catalog::View* view = relation.view()) return {relation.name, nullptr, *view};
  if (const catalog::Sequence* sequence = relation.relation->sequence()) {
    const storage::Counter::State state = sequence->counter->current_state();
    return {relation.name,
            make_system_table("last_value:int8 log_cnt:int8=0 is_called:bool", {{state.last, state.is_called}})};
  }
  sql::FoundRelation found{relation.name, rows_of(relation, false)};
  for (size_t i = 0; i < relation.table()->defaults.size(); ++i) {
    if (relation.table()->defaults[i].kind == catalog::ColumnDefault::Kind::kGenerated)
      found.generated_columns.push_back(i);
  }
  return found;
}

sql::WriteTarget NameLookup::find_to_write(const sql::QualifiedName& name, const std::set<catalog::Privilege>& needed,
                                           const catalog::View* within) {
  using enum catalog::Privilege;
  const catalog::RelationName spelled{name.schema, name.name};
  const Located target = within != nullptr
                             ? Located{spelled, catalog().contents().find(spelled)}
                             : (is_trusted_ ? exactly(spelled).value() : locate(name, session_.settings.search_path));
  if (target.relation == nullptr) throw Error(SqlState::kWrongObjectType, "cannot change \"{}\"", name.to_string());
  const catalog::Relation& relation = *target.relation;
  const Rights writer = rights_within(within);
  sql::WriteTarget found{target.name};
  found.hides_values = !target.is_temporary && (!writer.may_read(relation) || writer.is_bound_by_policies(relation));
  if (!target.is_temporary && !is_trusted_) {
    for (const catalog::Privilege privilege : needed) writer.require_on_any_column(relation, privilege);
    found.rights = {writer.column_rights(relation, kSelect), writer.column_rights(relation, kInsert),
                    writer.column_rights(relation, kUpdate)};
    found.policies = policies_on(relation, writer);
  }
  if (relation.foreign() != nullptr) {
    if (writing_roles_.try_emplace(target.name, writer.role()).first->second != writer.role())
      throw not_supported("writing to a foreign table with the rights of two roles in one statement");
    // A server's error may quote the row that it is about.
    reads_opaque_view_ |=
        (found.hides_values || relation.foreign()->options.contains("query")) && !rights().owns(relation);
    const connectors::Wrapper& wrapper = connectors::find_wrapper(catalog().server(relation.foreign()->server).wrapper);
    const std::shared_ptr<const connectors::Table> table = open(relation);
    found.rows = wrapper.to_change(table, !leaves_writes_to_servers_);
    found.read_back = wrapper.to_change(table, false).table;
    found.guessed_columns = wrapper.guessed_columns(*table);
    found.takes_conflict = leaves_writes_to_servers_;
    return found;
  }
  if (relation.view() != nullptr) {
    found.view = target.is_temporary ? read_own(target) : as_found_view(relation);
    return found;
  }
  if (relation.table() == nullptr || (relation.query() != nullptr && !is_trusted_))
    throw Error(SqlState::kWrongObjectType, "cannot change {} \"{}\"", relation.kind(), relation.name.name);
  found.definition = definition_of(target);
  const size_t width = found.definition->columns.size();
  found.rows = {rows_of(target, true), width, {width}};
  found.referenced_columns = referenced_columns(contents_of(target), relation);
  return found;
}

FileName NameLookup::receive_copy(size_t column_count, bool is_binary) {
  if (session_.copy_streams == nullptr) throw not_supported("COPY FROM STDIN through this interface");
  if (!copy_input_) {
    const auto input = std::make_shared<ScratchFile>(FileName{"", "STDIN"}, caller());
    session_.copy_streams->receive({column_count, is_binary}, [&](std::string_view bytes) { input->append(bytes); });
    copy_input_ = input->finish();
  }
  return *copy_input_;
}

}  // namespace tenon::engine
