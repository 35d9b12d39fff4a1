#include "service/web/result_stream.h"

#include <utility>

#include "core/memory.h"
#include "service/web/json_text.h"
#include "tools/print/printer.h"
#include "vector/cast.h"

namespace tenon::service::web {
namespace {

// A result up to this size is sent whole, so that its status tells of any failure.
constexpr size_t kHeldBytes = 64 * kKilobyte;

// A client's JSON parser would round large numbers, those within arrays and documents too.
Batch with_numbers_as_text(Batch batch) {
  for (Vector& column : batch.columns) {
    if (column.type().is_any_number() || !column.type().is_basic()) column = cast(column, TypeId::kText);
  }
  return batch;
}

class ResultStream {
 public:
  ResultStream(const QueryRequest& query, engine::Session& session, Exchange& exchange)
      : query_(query),
        session_(session),
        exchange_(exchange),
        type_(query.wants_csv ? "text/csv; charset=utf-8; header=present" : kJsonType) {}

  void send(engine::Result& result, const Place& place) {
    exchange_.add_header("Vary", "Accept");
    std::vector<Column> columns = result.columns().value_or(std::vector<Column>());
    if (!query_.wants_csv) {
      std::vector<std::string> names;
      for (const Column& column : columns) names.push_back(column.name);
      make_names_unique(names);
      for (size_t i = 0; i < names.size(); ++i) columns[i].name = names[i];
      body_ = fmt::format(R"({{"columns":{},"rows":)", columns_json(columns));
    }
    const std::unique_ptr<tools::Printer> printer =
        tools::make_printer(query_.wants_csv ? tools::Format::kCsv : tools::Format::kJson,
                            {.columns = columns, .shown = !columns.empty(), .zone = session_.settings().timezone});
    printer->begin(body_);
    try {
      send_rows(result, *printer);
    } catch (const wire::ConnectionLost&) {
      throw;
    } catch (const std::exception&) {
      if (exchange_.status() == 0) throw;
      return break_off(current_error());
    }
    printer->end(body_);
    if (!query_.wants_csv) add_json_end(result, place);
    if (exchange_.status() == 0) return exchange_.respond(200, type_, body_);
    exchange_.stream(body_);
    exchange_.end_stream();
  }

 private:
  void send_rows(engine::Result& result, tools::Printer& printer) {
    while (std::optional<Batch> batch = result.next()) {
      const uint64_t wanted = std::min<uint64_t>(batch->size, query_.limit.value_or(UINT64_MAX) - row_count_);
      has_more_ = wanted < batch->size;
      if (has_more_) batch = batch->slice(0, wanted);
      printer.rows(query_.quotes_numbers && !query_.wants_csv ? with_numbers_as_text(*batch) : *batch, body_);
      row_count_ += wanted;
      if (has_more_) return finish_page(result);
      if (body_.size() < kHeldBytes) continue;
      if (exchange_.status() == 0) exchange_.start_stream(type_);
      if (!exchange_.wants_body()) return;
      exchange_.stream(body_);
      body_.clear();
    }
  }

  // A page's query has a LIMIT of its own, and so can be run to its end.
  void finish_page(engine::Result& result) const {
    while (!query_.next_page.empty() && result.next()) {
    }
  }

  void add_json_end(const engine::Result& result, const Place& place) {
    body_ += fmt::format(R"(,"row_count":{},"more":{})", row_count_, has_more_);
    if (has_more_ && !query_.next_page.empty()) body_ += ",\"next\":" + json_string(query_.next_page);
    if (!result.columns()) body_ += ",\"command\":" + json_string(result.tag());
    if (query_.inspection) body_ += ",\"statement\":" + place.json();
    body_ += ",\"notices\":" + json_strings(session_.take_notices()) + "}\n";
  }

  // A proxy or a careless client may overlook the missing last chunk, so the brace or the quote is left open too.
  void break_off(const Error& error) {
    std::string message = error.message();
    std::ranges::replace(message, '"', '\'');
    exchange_.stream(body_ + (query_.wants_csv ? fmt::format("\"ERROR {}: {}\n", error.state().code(), message)
                                               : fmt::format("\n],\n\"error\":{}\n", error_json(error))));
  }

  const QueryRequest& query_;
  engine::Session& session_;
  Exchange& exchange_;
  std::string_view type_;
  std::string body_;  // not yet sent
  uint64_t row_count_ = 0;
  bool has_more_ = false;
};

}  // namespace

void send_result(const QueryRequest& query, engine::Session& session, engine::Result& result, const Place& place,
                 Exchange& exchange) {
  ResultStream(query, session, exchange).send(result, place);
}

}  // namespace tenon::service::web
