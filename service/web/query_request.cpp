#include "service/web/query_request.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "core/names.h"
#include "core/parse.h"
#include "io/http/url.h"
#include "service/portal.h"
#include "sql/text/table_name.h"

namespace tenon::service::web {
namespace {

// Of two that are wanted alike, the one that is named first is given.
bool prefers_csv(const Request& request) {
  const double csv = request.preference_for("text/csv");
  const double json = request.preference_for("application/json");
  return csv > json || (csv == json && csv > 0 && ascii_lower(request.header("accept")).starts_with("text/csv"));
}

// Reads the options that every route has, and returns the others.
wire::NamedValues take_common_options(const Request& request, QueryRequest& query) {
  wire::NamedValues others;
  query.wants_csv = prefers_csv(request);
  for (const auto& [name, value] : request.query) {
    if (name == "format") {
      if (value != "csv" && value != "json") throw bad_value(name, value, "json or csv");
      query.wants_csv = value == "csv";
    } else if (name == "numbers") {
      if (value != "text") throw bad_value(name, value, "text");
      query.quotes_numbers = true;
    } else if (name == "limit") {
      query.limit = count_of(name, value);
    } else {
      others.emplace_back(name, value);
    }
  }
  return others;
}

std::optional<Inspection> inspection_of(const wire::NamedValues& options) {
  constexpr std::array<std::string_view, 6> kKinds{"plan", "measure", "preview", "profile", "ascending", "descending"};
  Inspection inspection;
  bool is_asked = false;
  for (const auto& [name, value] : options) {
    if (name == "as") {
      const auto* kind = std::ranges::find(kKinds, value);
      if (kind == kKinds.end()) throw bad_value(name, value, fmt::format("one of {}", fmt::join(kKinds, ", ")));
      inspection.kind = static_cast<Inspection::Kind>(kind - kKinds.begin());
      is_asked = true;
    } else if (name == "number") {
      inspection.number = count_of(name, value);
    } else if (name == "at") {
      inspection.cursor = count_of(name, value);
    } else {
      throw unknown_option(name, "format, numbers, limit, as, number and at");
    }
  }
  if (!is_asked && !options.empty())
    throw Error(SqlState::kSyntaxError, "the option \"{}\" goes only with \"as\"", options[0].first);
  return is_asked ? std::optional(inspection) : std::nullopt;
}

// By events, because a number's digits must not pass through a double.
class BodyReader final : public nlohmann::json::json_sax_t {
 public:
  explicit BodyReader(QueryRequest& query) : query_(query) {}

  bool null() override { return add(Value::null(TypeId::kUnknown)); }
  bool boolean(bool flag) override { return add_text(flag ? "true" : "false"); }
  bool number_integer(number_integer_t number) override { return add_text(std::to_string(number)); }
  bool number_unsigned(number_unsigned_t number) override { return add_text(std::to_string(number)); }
  bool number_float(number_float_t /*number*/, const string_t& text) override { return add_text(text); }
  bool string(string_t& text) override {
    if (depth_ != 1 || key_ != "sql") return add_text(text);
    query_.sql = text;
    return true;
  }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool start_object(size_t /*size*/) override { return ++depth_ == 1; }
  bool key(string_t& name) override { return (key_ = name) == "sql" || name == "parameters"; }
  bool end_object() override { return true; }
  bool start_array(size_t /*size*/) override { return ++depth_ == 2 && key_ == "parameters"; }
  bool end_array() override { return --depth_ == 1; }
  bool parse_error(size_t place, const std::string& /*token*/, const nlohmann::detail::exception& /*fault*/) override {
    throw Error(SqlState::kSyntaxError, "the request is not valid JSON at byte {}", place);
  }

 private:
  bool add_text(const std::string& text) {
    require_utf8(text);
    return add(Value::text(text, TypeId::kUnknown));
  }
  bool add(Value value) {
    constexpr size_t kMostParameters = 65'535;
    if (query_.parameters.size() == kMostParameters)
      throw Error(SqlState::kProgramLimitExceeded, "a query can have at most {} parameters", kMostParameters);
    query_.parameters.push_back(std::move(value));
    return depth_ == 2;
  }

  QueryRequest& query_;
  int depth_ = 0;
  std::string key_;
};

class ViewQuery {
 public:
  ViewQuery(std::vector<Column> columns, QueryRequest& query) : query_(query) {
    for (Column& column : columns) names_.push_back(std::move(column.name));
    shown_ = names_;
  }

  void add_option(const std::string& name, const std::string& value) {
    if (name == "offset") {
      offset_ = count_of(name, value);
    } else if (name == "columns") {
      shown_.clear();
      for (const std::string_view column : sql::split_outside_quotes(value, ','))
        shown_.push_back(column_named(sql::unquoted_name(column)));
    } else if (name == "order") {
      for (std::string_view column : sql::split_outside_quotes(value, ',')) {
        const bool descends = take_char(column, '-');
        order_.push_back(enquote(column_named(sql::unquoted_name(column)), '"') + (descends ? " DESC" : ""));
      }
    } else {
      add_filter(name, value);
    }
  }

  [[nodiscard]] uint64_t offset() const { return offset_.value_or(0); }

  std::string sql(const std::string& table) {
    for (const auto& [column, values] : equalities_)
      conditions_.push_back(fmt::format("{} IN ({})", column, fmt::join(values, ", ")));
    for (std::string& name : shown_) name = enquote(name, '"');
    // Pages neither miss nor repeat a row only if the order leaves nothing open.
    if (query_.limit || offset_) order_.insert(order_.end(), shown_.begin(), shown_.end());
    std::string text = fmt::format("SELECT {} FROM {}", fmt::join(shown_, ", "), table);
    if (!conditions_.empty()) text += fmt::format(" WHERE {}", fmt::join(conditions_, " AND "));
    if (!order_.empty()) text += fmt::format(" ORDER BY {}", fmt::join(order_, ", "));
    if (query_.limit) text += fmt::format(" LIMIT {}", *query_.limit + 1);
    return offset_ ? fmt::format("{} OFFSET {}", text, *offset_) : text;
  }

 private:
  [[nodiscard]] bool has_column(const std::string& name) const {
    return std::ranges::any_of(names_, [&](const std::string& each) { return equal_ignoring_case(each, name); });
  }

  [[nodiscard]] std::string column_named(const std::string& name) const {
    if (has_column(name)) return name;
    const std::optional<std::string> nearest = nearest_name(name, names_);
    throw Error(SqlState::kUndefinedColumn, "column \"{}\" does not exist", name)
        .hint("{}", nearest ? fmt::format("Perhaps you meant \"{}\".", *nearest)
                            : "A filter is COLUMN=VALUE or COLUMN.TEST=VALUE.");
  }

  void add_filter(const std::string& name, const std::string& value) {
    static const std::map<std::string, std::string> kTests{{"eq", "="},      {"ne", "<>"},       {"lt", "<"},
                                                           {"le", "<="},     {"gt", ">"},        {"ge", ">="},
                                                           {"like", "LIKE"}, {"ilike", "ILIKE"}, {"null", ""}};
    const size_t dot = name.rfind('.');
    const bool has_test = !has_column(name) && dot != std::string::npos && kTests.contains(name.substr(dot + 1));
    const std::string test = has_test ? name.substr(dot + 1) : "eq";
    const std::string column = enquote(column_named(has_test ? name.substr(0, dot) : name), '"');
    query_.parameters.push_back(Value::text(value, TypeId::kUnknown));
    const std::string parameter = fmt::format("${}", query_.parameters.size());
    if (test == "eq") return equalities_[column].push_back(parameter);
    conditions_.push_back(test == "null" ? fmt::format("({} IS NULL) = {}", column, parameter)
                                         : fmt::format("{} {} {}", column, kTests.at(test), parameter));
  }

  QueryRequest& query_;
  std::vector<std::string> names_;
  std::vector<std::string> shown_;
  std::vector<std::string> conditions_;
  std::map<std::string, std::vector<std::string>> equalities_;
  std::vector<std::string> order_;
  std::optional<uint64_t> offset_;
};

}  // namespace

QueryRequest posted_query(const Request& request, const std::string& body) {
  QueryRequest query;
  query.inspection = inspection_of(take_common_options(request, query));
  // No form can send these two, and no script of another site without the service's consent.
  const std::string header = ascii_lower(request.header("content-type"));
  const std::string_view type = trim_blanks(std::string_view(header).substr(0, header.find(';')));
  if (type == "application/sql") {
    query.sql = body;
  } else if (type != "application/json") {
    throw Refusal(415,
                  Error(SqlState::kProtocolViolation, "the Content-Type must be application/sql or application/json"));
  } else if (BodyReader reader(query); !nlohmann::json::sax_parse(body, &reader)) {
    throw Error(SqlState::kSyntaxError, "the request's JSON is not a query")
        .hint("{}", R"(Send {"sql": "SELECT $1", "parameters": [1]}, with plain values as parameters.)");
  }
  return query;
}

QueryRequest view_query(const Request& request, const std::string& name, engine::Session& session) {
  const std::string table = sql::quoted_table_name(name);
  QueryRequest query;
  ViewQuery view(*session.describe(engine::parse("SELECT * FROM " + table)).columns, query);
  for (const auto& [option, value] : take_common_options(request, query)) view.add_option(option, value);
  query.sql = view.sql(table);
  if (query.limit.value_or(0) == 0) return query;
  query.next_page = fmt::format("/v1/views/{}?", tenon::http::percent_encoded(name));
  for (const auto& [option, value] : request.query) {
    if (option != "offset")
      query.next_page += tenon::http::percent_encoded(option) + "=" + tenon::http::percent_encoded(value) + "&";
  }
  query.next_page += fmt::format("offset={}", view.offset() + *query.limit);
  return query;
}

QueryRequest listing_query(const Request& request) {
  QueryRequest query;
  if (const wire::NamedValues others = take_common_options(request, query); !others.empty())
    throw unknown_option(others[0].first, "format, numbers and limit");
  query.sql =
      R"(SELECT table_schema AS schema, table_name AS name, CASE table_type WHEN 'VIEW' THEN 'view' ELSE 'table' END AS kind
FROM tenon.tables ORDER BY 1, 2)";
  return query;
}

}  // namespace tenon::service::web
