// COPY FROM, as an INSERT of what the file or the client gives.
#include "connectors/files/file_list.h"
#include "connectors/memory_table.h"
#include "connectors/registry.h"
#include "formats/copy/table.h"
#include "formats/registry.h"
#include "io/http/url.h"
#include "sql/bind/write/builder.h"

namespace tenon::sql {
namespace {

// A file that says nothing but its extension, or names a format that PostgreSQL lacks, is read as a query would read
// it.
bool is_read_as_table(const std::string& path, const connectors::Options& options) {
  if (path.empty()) return false;
  const std::optional<std::string> format = connectors::find_option(options, "format");
  if (!format) return connectors::format_by_extension(path) != nullptr;
  return std::ranges::count(std::array{"text", "csv", "binary"}, ascii_lower(*format)) == 0;
}

std::shared_ptr<const connectors::Table> open_input(Binder& binder, const PgQuery__CopyStmt& copy,
                                                    const std::vector<Column>& columns, const std::string& table) {
  using connectors::copy::Format;
  const std::string path = copy.filename;
  connectors::Options options = bind_plain_options(binder, PG_LIST(copy, options));
  if (!path.empty()) binder.require_administrator("name a file");
  if (is_read_as_table(http::without_secrets(path), options)) {
    options[std::string(connectors::kPathOption)] = path;
    return binder.options.relations.open_file({table, {}, options, columns, *binder.base_directory}, false);
  }
  Format format = Format::from(options, columns, true);
  if (binder.options.parameter_types != nullptr) return connectors::MemoryTable::from_rows(columns, {});
  // COPY TO writes a header to a CSV file unless it is told not to.
  if (!path.empty() && format.kind == Format::Kind::kCsv && !options.contains("header"))
    format.header = Format::Header::kIfNamesMatch;
  const FileName name =
      path.empty() ? binder.options.relations.receive_copy(columns.size(), format.kind == Format::Kind::kBinary)
                   : connectors::files::one_file(absolute(*binder.base_directory / ".").parent_path(), path);
  return connectors::copy::open_table(name, std::move(format), columns, table, binder.context->zone);
}

}  // namespace

void bind_copy_from(Binder& binder, const PgQuery__CopyStmt& copy) {
  refuse(copy.is_program != 0, "COPY FROM PROGRAM");
  WriteBuilder builder(binder, nullptr, *copy.relation, "COPY", {catalog::Privilege::kInsert});
  if (builder.target.policies)
    throw Error(SqlState::kFeatureNotSupported, "COPY FROM not supported with row-level security")
        .hint("Use INSERT statements instead.");
  InsertedColumns inserted{.overriding = PG_QUERY__OVERRIDING_KIND__OVERRIDING_SYSTEM_VALUE};
  for (const std::string& name : binder.names(PG_LIST(copy, attlist))) {
    if (std::ranges::count(inserted.positions, inserted.positions.emplace_back(builder.find_column(name))) > 1)
      throw Error(SqlState::kDuplicateColumn, "column \"{}\" specified more than once", name);
  }
  for (size_t i = 0; i < builder.columns().size() && copy.n_attlist == 0; ++i) {
    if (builder.is_on_server() ||
        builder.target.definition->defaults[i].kind != catalog::ColumnDefault::Kind::kGenerated)
      inserted.positions.push_back(i);
  }
  inserted.fit_to(inserted.positions.size());
  std::vector<Column> columns;
  for (const size_t column : inserted.positions) {
    // The type of such a column is only a guess.
    const bool is_text = std::ranges::count(builder.target.guessed_columns, column) > 0;
    columns.push_back({builder.columns()[column].name, is_text ? TypeId::kText : builder.columns()[column].type});
  }
  const std::string& table = builder.target.name.name;
  FromItem input = scan_table(binder, {{"", table}, open_input(binder, copy, columns, table)}, nullptr);
  builder.node = std::move(input.node);
  if (copy.where_clause != nullptr) {
    builder.level.scope = &input.scope;
    builder.level.enter_clause("COPY FROM WHERE conditions");
    const ExprPtr condition = bind_condition(binder, builder.level, *copy.where_clause, "WHERE");
    builder.node = filter_with_subqueries(builder.level, std::move(builder.node), condition);
  }
  Exprs values;
  for (const NamedExpr& column : input.scope.columns) values.push_back(column.expr);
  builder.outcomes = {builder.inserting(inserted, values)};
  builder.finish();
}

}  // namespace tenon::sql
