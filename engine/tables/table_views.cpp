#include "engine/tables/table_views.h"

#include "core/names.h"
#include "engine/system_table.h"

namespace tenon::engine {
namespace {

std::string shown_name(const catalog::RelationName& name) {
  return (name.schema == catalog::kPublicSchema ? "" : quote_name(name.schema) + ".") + quote_name(name.name);
}

std::shared_ptr<const connectors::Table> materialized_views(NameLookup& names) {
  CellRows rows;
  for (const Located& view : names.all()) {
    if (view.table() == nullptr || !view.table()->materialization) continue;
    const catalog::TableState& state = names.catalog().contents().state_of(*view.table());
    const catalog::Refresh& last = state.refresh;
    const auto unless_none = [&](Cell cell) { return last.succeeded != 0 ? std::move(cell) : Cell(nullptr); };
    // An error may quote the view's sources.
    const Cell error = names.may_see_behind(view) ? Cell(last.error) : Cell("its last refresh failed");
    const auto size = [&](uint64_t count) {
      return names.rights().may_count_rows(*view.relation, names.catalog().contents()) ? Cell(count) : Cell(nullptr);
    };
    rows.push_back({shown_name(view.name), size(state.rows.live_rows()), size(state.rows.bytes()),
                    unless_none(last.succeeded),
                    unless_none(Value::double_precision(static_cast<double>(last.micros) / 1e6)),
                    last.error.empty() ? Cell(nullptr) : error});
  }
  return make_system_table("name rows:int8 bytes:int8 refreshed:timestamptz seconds:float8 error", rows);
}

std::shared_ptr<const connectors::Table> table_files(NameLookup& names) {
  names.rights().require_administrator("read tenon.table_files");
  const catalog::Snapshot& catalog = names.catalog();
  CellRows rows;
  for (const auto& [name, relation] : catalog.contents().relations) {
    if (relation->table() == nullptr) continue;
    for (const storage::Segment& segment : catalog.contents().state_of(*relation->table()).rows.segments) {
      const std::optional<storage::FileRecord>& file = segment.part->file();
      if (segment.live_rows == 0) continue;
      rows.push_back({shown_name(name), file ? Cell((catalog.folder()->path() / file->name).native()) : Cell(nullptr),
                      segment.part->rows(), segment.part->rows() - segment.live_rows, segment.part->bytes()});
    }
  }
  return make_system_table("name path rows:int8 deleted_rows:int8 bytes:int8", rows);
}

}  // namespace

std::shared_ptr<const connectors::Table> read_table_view(NameLookup& names, std::string_view view) {
  if (view == "materialized_views") return materialized_views(names);
  return view == "table_files" ? table_files(names) : nullptr;
}

}  // namespace tenon::engine
