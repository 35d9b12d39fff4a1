#include "engine/lineage.h"

#include "engine/caches.h"
#include "engine/readers.h"
#include "engine/system_table.h"
#include "source/late_table.h"

namespace tenon::engine {
namespace {

constexpr std::string_view kLineageHeading =
    "view_schema view_name view_column server source_table source_column source_schema";

class Tracer {
 public:
  explicit Tracer(NameLookup& names) : names_(names) {}

  void add_rows(const Located& view, CellRows& rows) {
    for (const auto& [column, sources] : traced(view)) {
      for (const auto& [table, source_column] : sources) {
        const catalog::Relation* relation = table.schema.empty() ? nullptr : names_.catalog().contents().find(table);
        const catalog::ForeignTable* foreign = relation != nullptr ? relation->foreign() : nullptr;
        const Cell server = foreign != nullptr ? Cell(foreign->server)
                                               : (table.schema.empty() ? Cell(catalog::kFilesServer) : Cell(nullptr));
        rows.push_back({view.name.schema, view.name.name, column, server, table.name, source_column,
                        table.schema.empty() ? Cell(nullptr) : Cell(table.schema)});
      }
      if (sources.empty())
        rows.push_back({view.name.schema, view.name.name, column, nullptr, nullptr, nullptr, nullptr});
    }
  }

 private:
  // A materialized view is looked through as any other is.
  const std::vector<sql::ColumnLineage>& traced(const Located& view) {
    if (const auto known = known_.find(view.name); known != known_.end()) return known->second;
    std::vector<sql::ColumnLineage> columns = sql::trace_view(query_of(view), names_.bind_options());
    for (sql::ColumnLineage& column : columns) {
      for (const auto& source : std::exchange(column.sources, {})) {
        const std::optional<Located> table = source.first.schema.empty() ? std::nullopt : names_.exactly(source.first);
        if (!table || table->relation->query() == nullptr || !names_.may_see_behind(*table)) {
          column.sources.insert(source);
          continue;
        }
        for (const sql::ColumnLineage& below : traced(*table)) {
          if (below.column == source.second) column.sources.insert(below.sources.begin(), below.sources.end());
        }
      }
    }
    return known_[view.name] = std::move(columns);
  }

  NameLookup& names_;
  std::map<catalog::RelationName, std::vector<sql::ColumnLineage>> known_;
};

CellRows lineage_rows(NameLookup& names, const sql::FoundRelation::Wanted& wanted) {
  // A view may read this very listing, and only its columns are wanted of that.
  thread_local bool is_tracing = false;
  if (is_tracing) return {};
  std::vector<Located> views = names.all();
  std::erase_if(views,
                [&](const Located& view) { return view.relation->query() == nullptr || !names.may_see_behind(view); });
  CellRows named;
  for (const Located& view : views) named.push_back({view.name.schema, view.name.name});
  const std::vector<bool> is_wanted = wanted(0, make_batches("schema name", named));
  const auto end = [](bool* flag) { *flag = false; };
  const std::unique_ptr<bool, decltype(end)> tracing(&(is_tracing = true), end);
  CellRows rows;
  Tracer tracer(names);
  for (size_t i = 0; i < views.size(); ++i) {
    try {
      if (is_wanted[i]) names.with_recent_tables([&] { tracer.add_rows(views[i], rows); });
    } catch (const Error& error) {
      names.note_left_out(views[i], error);
    }
  }
  return rows;
}

}  // namespace

sql::FoundRelation read_lineage(NameLookup& names) {
  const auto late = std::make_shared<connectors::LateTable>(make_system_table(kLineageHeading, {}));
  return {.name = {std::string(kSystemSchema), "lineage"}, .table = late, .fill = [&names, late](const auto& wanted) {
            late->fill(make_system_table(kLineageHeading, lineage_rows(names, wanted)));
          }};
}

}  // namespace tenon::engine
