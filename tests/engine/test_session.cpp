#include "tests/engine/test_session.h"

#include "vector/cast.h"

namespace tenon::test {

TestSession::TestSession(const std::optional<std::filesystem::path>& catalog)
    : session_(engine::open_database(catalog, {})) {
  std::filesystem::create_directory(path() / "cache");
  session_.set_working_directory(path());
  session_.set("cache_directory", "cache");
}

Lines TestSession::run(std::string_view script, std::span<const Value> parameters) {
  Lines lines;
  for (const engine::StatementText& statement : engine::split_script(script)) {
    lines.clear();
    const engine::Statement parsed = session_.parse(statement.text, std::make_shared<Cancellation>());
    const std::unique_ptr<engine::Result> result = session_.execute(parsed, parameters);
    while (const std::optional<Batch> batch = result->next()) append_lines(lines, *batch);
  }
  return lines;
}

Lines TestSession::sorted(std::string_view script) {
  Lines lines = run(script);
  std::sort(lines.begin(), lines.end());
  return lines;
}

Error TestSession::error(std::string_view script) {
  try {
    run(script);
  } catch (const Error& error) {
    CHECK(cache_files() == 0);
    CHECK(run("SELECT 1") == Lines{"1"});
    return error;
  }
  FAIL("no error from: " << script.substr(0, 200));
  return not_supported("");
}

Lines TestSession::plan_values(std::string_view query, std::string_view key) {
  const std::string plan = run(fmt::format("EXPLAIN (ANALYZE, FORMAT JSON) {}", query)).at(0);
  const std::string label = fmt::format("\"{}\": ", key);
  Lines values;
  for (size_t at = plan.find(label); at != std::string::npos; at = plan.find(label, at)) {
    at += label.size();
    std::string value = plan.substr(at, (plan[at] == '[' ? plan.find(']', at) + 1 : plan.find('\n', at)) - at);
    if (value.back() == ',') value.pop_back();
    std::erase_if(value, [&](char c) { return c == '"' || (plan[at] == '[' && (c == ' ' || c == '\n')); });
    values.push_back(value);
  }
  return values;
}

size_t TestSession::cache_files() const {
  return std::distance(std::filesystem::directory_iterator(path() / "cache"), std::filesystem::directory_iterator());
}

void append_lines(Lines& lines, const Batch& batch) {
  for (size_t row = 0; row < batch.size; ++row) {
    std::string& line = lines.emplace_back();
    for (const Vector& column : batch.columns) {
      if (&column != batch.columns.data()) line += '|';
      column.is_null(row) ? void(line += "NULL") : append_text(line, column, row);
    }
  }
}

std::string numbered_rows(size_t rows, size_t keys) {
  std::string text = "k,n,pad\n";
  for (size_t row = 0; row < rows; ++row) text += fmt::format("{},{},the text of row {}\n", row % keys, row, row);
  return text;
}

}  // namespace tenon::test
