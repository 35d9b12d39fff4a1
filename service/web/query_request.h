// What a request wants run, and how it wants the rows.
#pragma once

#include "engine/session.h"
#include "service/web/request.h"

namespace tenon::service::web {

// A look at one query of the body, in place of running the body's statements.
struct Inspection {
  enum class Kind : uint8_t { kPlan, kMeasure, kPreview, kProfile, kAscending, kDescending };

  Kind kind = Kind::kPlan;
  uint64_t number = 1;           // of the operator to preview, or the column to sort by
  uint64_t cursor = UINT64_MAX;  // in bytes of the SQL; it chooses among several queries
};

struct QueryRequest {
  std::string sql;
  std::vector<Value> parameters;  // of its last statement
  std::optional<Inspection> inspection;
  bool wants_csv = false;
  bool quotes_numbers = false;
  std::optional<uint64_t> limit;
  std::string next_page;  // the address of the rows that follow the limit
};

[[nodiscard]] QueryRequest posted_query(const Request& request, const std::string& body);
// `name` is a table or view. Filters become parameters, and every name is one of its columns'.
[[nodiscard]] QueryRequest view_query(const Request& request, const std::string& name, engine::Session& session);
[[nodiscard]] QueryRequest listing_query(const Request& request);

}  // namespace tenon::service::web
