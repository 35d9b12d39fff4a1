#include "service/web/result_window.h"

#include "service/web/json_text.h"
#include "vector/cast.h"

namespace tenon::service::web {
namespace {

constexpr uint64_t kUsualWindowRows = 100;
// A response stops at the row that passes this, and the client asks for the rest.
constexpr size_t kLargestWindow = 4 * kMegabyte;

struct Window {
  uint64_t offset = 0;
  uint64_t limit = kUsualWindowRows;
  size_t width = SIZE_MAX;
  std::vector<size_t> columns;
};

Window window_of(const Request& request, size_t column_count) {
  Window window;
  for (const auto& [name, value] : request.query) {
    if (name == "offset") {
      window.offset = count_of(name, value);
    } else if (name == "limit") {
      window.limit = count_of(name, value);
    } else if (name == "width") {
      window.width = count_of(name, value);
    } else if (name == "column") {
      if (window.columns.emplace_back(count_of(name, value)) >= column_count)
        throw bad_value(name, value, fmt::format("less than {}", column_count));
    } else {
      throw unknown_option(name, "offset, limit, column and width");
    }
  }
  if (!window.columns.empty()) return window;
  for (size_t i = 0; i < column_count; ++i) window.columns.push_back(i);
  return window;
}

std::string value_json(const Vector& column, size_t row, size_t width, const TimeZone& zone) {
  if (column.is_null(row)) return "null";
  if (column.type().id == TypeId::kBoolean) return column.data<uint8_t>()[row] != 0 ? R"("true")" : R"("false")";
  std::string text;
  append_text(text, column, row, zone);
  if (text.size() > width) {
    while (width > 0 && (text[width] & 0xc0) == 0x80) --width;
    text.replace(width, std::string::npos, "…");
  }
  return json_string(std::move(text));
}

}  // namespace

void send_window(const KeptResult& result, const Request& request, Exchange& exchange) {
  const KeptResult::Shape shape = result.shape();
  const Window window = window_of(request, shape.columns ? shape.columns->size() : 0);
  const std::shared_ptr<StatementContext> context = result.make_context();
  const StatementScope scope(*context);
  std::string body = "{\"rows\":[";
  uint64_t count = 0;
  const auto has_room = [&] { return count < window.limit && body.size() < kLargestWindow; };
  for (std::optional<Batch> batch; has_room() && (batch = result.rows_from(window.offset + count));) {
    for (size_t row = 0; row < batch->size && has_room(); ++row, ++count) {
      body += count == 0 ? "\n[" : ",\n[";
      for (const size_t column : window.columns) {
        if (body.back() != '[') body += ',';
        body += value_json(batch->columns[column], row, window.width, shape.settings.timezone);
      }
      body += ']';
    }
  }
  exchange.respond(200, kJsonType, body + "\n]}\n");
}

}  // namespace tenon::service::web
