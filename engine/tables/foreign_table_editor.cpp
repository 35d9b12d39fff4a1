#include "engine/tables/foreign_table_editor.h"

#include <fmt/format.h>

#include "connectors/files/wrapper.h"
#include "core/names.h"
#include "engine/definitions.h"
#include "engine/readers.h"
#include "engine/renaming.h"
#include "sql/bind/scope.h"
#include "sql/text/table_name.h"

namespace tenon::engine {
namespace {

class ForeignTableEditor {
 public:
  ForeignTableEditor(NameLookup& names, const Located& table)
      : names_(names), name_(table.name), table_(*table.relation->foreign()) {}

  void operator()(const catalog::OptionEdit& edit) {
    const std::string option(connectors::files::kHeaderNamesOption);
    if (std::ranges::count(edit.removed, option) > 0 && !table_.header_names.empty())
      table_.options.emplace(option, std::exchange(table_.header_names, {}));
    // It may no longer be the table that was made, and DROP TABLE must not drop another.
    for (const std::string_view place : {connectors::kTableNameOption, connectors::kSchemaNameOption}) {
      if (edit.added.contains(place) || std::ranges::count(edit.removed, place) > 0) table_.is_made_here = false;
    }
    store(edit);
  }

  void operator()(const sql::AddColumn& add) {
    if (add.given.sequence || !(add.given.sql.empty() || equal_ignoring_case(add.given.sql, "null")))
      throw not_supported("DEFAULT on a foreign table");
    if (add.column.type.is_object_name())
      throw not_supported(fmt::format("type {} in a foreign table", add.column.type.base_name()));
    declare_columns();
    if (std::ranges::count(table_.columns, add.column.name, &Column::name) > 0) {
      const Error error(SqlState::kDuplicateColumn, "column \"{}\" of relation \"{}\" already exists", add.column.name,
                        name_.name);
      return add.if_not_exists ? notice(error.message() + ", skipping") : throw error;
    }
    table_.columns.push_back(add.column);
    edit_header_names([&](std::vector<std::string>& header) { header.push_back(enquote(add.column.name, '"')); });
    store();
  }

  void operator()(const sql::DropColumn& drop) {
    declare_columns();
    if (drop.if_exists && sql::matching(table_.columns, drop.column).empty())
      return notice(fmt::format("column \"{}\" of relation \"{}\" does not exist, skipping", drop.column, name_.name));
    const auto column = find_column(drop.column);
    const std::string name = column->name;
    if (table_.columns.size() == 1) throw not_supported("dropping the last column of a foreign table");
    keep_readers(names_, name_, fmt::format("column {} of foreign table {}", name, name_.name), drop.dependents, [&] {
      edit_header_names([&](std::vector<std::string>& header) {
        if (header.size() == table_.columns.size()) header.erase(header.begin() + (column - table_.columns.begin()));
      });
      table_.columns.erase(column);
      store();
      names_.change(false, [&](catalog::Contents& contents) {
        catalog::rename_attached_part(contents, {name_, catalog::Subject::Kind::kColumn, name}, "");
      });
    });
  }

  void operator()(const sql::SetType& set) {
    if (!set.sql.empty()) throw not_supported("USING on a foreign table");
    if (set.type.is_object_name()) throw not_supported(fmt::format("type {} in a foreign table", set.type.base_name()));
    declare_columns();
    keep_readers(names_, name_, "changing the type of a column", std::nullopt, [&] {
      find_column(set.column)->type = set.type;
      store();
    });
  }

  void operator()(const sql::SetNullable& set) {
    declare_columns();
    find_column(set.column)->nullable = set.is_nullable;
    store();
  }

  void operator()(const sql::RenamePart& rename) {
    if (!rename.is_column) throw not_supported("a constraint on a foreign table");
    declare_columns();
    const auto column = find_column(rename.old_name);
    const bool could_be_read = can_be_opened();
    rename_column(names_, located(), std::string(column->name), rename.new_name, [&] {
      column->name = rename.new_name;
      store();
      if (!could_be_read || can_be_opened()) return;
      throw not_supported("a name for a foreign table's column other than the one that its source has")
          .hint("Rename it in the source first, or give it the name in a view.");
    });
  }

  void operator()(const auto& /*edit*/) const {
    throw not_supported("this form of ALTER on a foreign table")
        .hint("Use CALL tenon.execute to change a server's table.");
  }

 private:
  [[nodiscard]] Located located() const { return {name_, names_.catalog().contents().find(name_)}; }
  void notice(std::string text) const { names_.session().notices.push_back(std::move(text)); }

  void store(const catalog::OptionEdit& edit = {}) {
    names_.change_catalog([&](catalog::Change& change) { change.change_table(name_, table_, edit); });
    names_.session().view_shapes.by_name.clear();
  }

  [[nodiscard]] bool can_be_opened() const {
    try {
      return names_.open(*located().relation) != nullptr;
    } catch (const Error& error) {
      if (error.state() == SqlState::kQueryCanceled) throw;
      return false;
    }
  }

  void declare_columns() {
    if (!table_.columns.empty()) return;
    table_.columns = names_.columns_of(located());
    table_ = with_header_names(names_, name_, table_);
    store();
    notice(fmt::format("\"{}\" now has declared columns, and no longer follows those of its source", name_.name));
  }

  std::vector<Column>::iterator find_column(const std::string& name) {
    const std::vector<size_t> found = sql::matching(table_.columns, name);
    if (found.size() == 1) return table_.columns.begin() + static_cast<ptrdiff_t>(found[0]);
    throw sql::with_nearest(
        Error(SqlState::kUndefinedColumn, "column \"{}\" of relation \"{}\" does not exist", name, name_.name), name,
        table_.columns);
  }

  void edit_header_names(const std::function<void(std::vector<std::string>&)>& edit) {
    const auto option = table_.options.find(connectors::files::kHeaderNamesOption);
    std::string& list = option != table_.options.end() ? option->second : table_.header_names;
    if (list.empty()) return;
    const std::vector<std::string_view> parts = sql::split_outside_quotes(list, ',');
    std::vector<std::string> header(parts.begin(), parts.end());
    edit(header);
    list = fmt::format("{}", fmt::join(header, ", "));
  }

  NameLookup& names_;
  catalog::RelationName name_;
  catalog::ForeignTable table_;
};

}  // namespace

// Options and columns decide what of a source is read, so even the table's owner may not change them.
void alter_foreign_table(NameLookup& names, const Located& table, const sql::TableEdit& edit) {
  names.rights().require_administrator("define a foreign table");
  std::visit(ForeignTableEditor(names, table), edit);
}

}  // namespace tenon::engine
