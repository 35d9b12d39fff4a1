#include "shell/backend.h"

#include "shell/interrupts.h"
#include "vector/cast.h"

namespace tenon::shell {

TextResult read_as_text(engine::Result& result) {
  TextResult all{result.columns().value_or(std::vector<Column>())};
  while (const std::optional<Batch> batch = result.next()) {
    for (size_t row = 0; row < batch->size; ++row) {
      std::vector<std::string>& cells = all.rows.emplace_back();
      for (const Vector& column : batch->columns)
        cells.push_back(column.is_null(row) ? "" : to_text(column.value(row)));
    }
  }
  return all;
}

TextResult ask(Backend& backend, std::string_view sql) {
  const auto cancellation = std::make_shared<Cancellation>();
  const Interrupts::Target target(*cancellation);
  try {
    return read_as_text(*backend.execute(sql, cancellation));
  } catch (Error& error) {
    error.set_offset(-1);
    throw;
  }
}

}  // namespace tenon::shell
