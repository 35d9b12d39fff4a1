#include "source/read_rows.h"

#include "core/interrupts.h"

namespace tenon::connectors {

RowSource read_rows(std::shared_ptr<const Table> table, std::vector<size_t> columns) {
  struct Reading {
    std::shared_ptr<const Table> table;
    std::shared_ptr<MemoryAccount> memory = std::make_shared<MemoryAccount>("reading a table");
    std::unique_ptr<Scan> scan;
    std::unique_ptr<Reader> reader;
    bool is_in_morsel = false;
  };
  const auto reading = std::make_shared<Reading>(Reading{std::move(table)});
  const size_t width = columns.size();
  reading->scan = reading->table->scan({.columns = std::move(columns)}, *reading->memory);
  reading->reader = reading->scan->make_reader();
  return [reading, width]() -> std::optional<Batch> {
    while (reading->is_in_morsel || reading->reader->next_morsel()) {
      check_interrupts();
      Batch rows{.size = reading->reader->next_rows()};
      reading->is_in_morsel = rows.size > 0;
      if (rows.size == 0) continue;
      for (size_t i = 0; i < width; ++i) rows.columns.push_back(reading->reader->column(i, std::nullopt));
      return rows;
    }
    return std::nullopt;
  };
}

}  // namespace tenon::connectors
