#include "tests/connectors/read_table.h"

#include <future>
#include <map>

#include "vector/cast.h"

namespace tenon::test {
namespace {

using Morsels = std::map<uint64_t, std::vector<Batch>>;

// The batches are held while the reader moves on, so a buffer that is reused too early shows.
Morsels read_morsels(connectors::Reader& reader, size_t column_count) {
  Morsels morsels;
  while (const std::optional<uint64_t> morsel = reader.next_morsel()) {
    while (const size_t rows = reader.next_rows()) {
      Batch& batch = morsels[*morsel].emplace_back(Batch{.size = rows});
      for (size_t i = 0; i < column_count; ++i) batch.columns.push_back(reader.column(i, std::nullopt));
    }
  }
  return morsels;
}

std::string line_of(const Batch& batch, size_t row) {
  std::string line;
  for (const Vector& column : batch.columns) {
    column.is_null(row) ? void(line += "<null>") : append_text(line, column, row);
    line += '|';
  }
  line.pop_back();
  return line;
}

}  // namespace

Lines read_rows(const connectors::Table& table, connectors::ScanRequest request) {
  if (request.columns.empty()) {
    for (size_t i = 0; i < table.describe().columns.size(); ++i) request.columns.push_back(i);
  }
  const auto memory = std::make_shared<MemoryAccount>("the test");
  const std::unique_ptr<connectors::Scan> scan = table.scan(request, *memory);
  std::vector<std::future<Morsels>> workers;
  for (size_t i = 0; i < scan->useful_readers(); ++i) {
    workers.push_back(
        std::async(std::launch::async, [&] { return read_morsels(*scan->make_reader(), request.columns.size()); }));
  }
  Morsels morsels;
  for (std::future<Morsels>& worker : workers) morsels.merge(worker.get());
  Lines lines;
  for (const auto& [number, batches] : morsels) {
    for (const Batch& batch : batches) {
      for (size_t row = 0; row < batch.size; ++row) lines.push_back(line_of(batch, row));
    }
  }
  return lines;
}

std::string describe_columns(const connectors::Table& table) {
  std::string text;
  for (const Column& column : table.describe().columns) {
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", column.name, column.type.internal_name());
  }
  return text;
}

std::string error_of(const std::function<void()>& work) {
  try {
    work();
    return "";
  } catch (const Error& error) {
    return fmt::format("{} {} {}", error.state().code(), error.message(), error.hint());
  }
}

}  // namespace tenon::test
