#include "catalog/table.h"

namespace tenon::catalog {

storage::Shape Table::shape() const {
  storage::Shape shape{columns};
  for (const Index& index : indexes) {
    if (index.is_plain_key()) shape.unique_keys.push_back(index.columns);
    if (index.is_primary) shape.primary_key = index.columns;
  }
  return shape;
}

const Index* Table::primary_key() const {
  const auto found = std::ranges::find_if(indexes, &Index::is_primary);
  return found != indexes.end() ? &*found : nullptr;
}

size_t Table::position_of(const std::string& column) const {
  const auto found = std::ranges::find(columns, column, &Column::name);
  TENON_CHECK(found != columns.end());
  return found - columns.begin();
}

TableState TableState::empty(storage::TableId id, std::string_view name) {
  return {.id = id, .shelf = std::make_shared<cache::Shelf>("Table", fmt::format("table \"{}\"", name))};
}

}  // namespace tenon::catalog
