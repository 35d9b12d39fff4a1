// A query's rows as the body of a response.
#pragma once

#include "service/web/exchange.h"
#include "service/web/script.h"

namespace tenon::service::web {

// An error is thrown if the response has not begun. Later, the body is broken off, both as HTTP and as JSON or CSV.
void send_result(const QueryRequest& query, engine::Session& session, engine::Result& result, const Place& place,
                 Exchange& exchange);

}  // namespace tenon::service::web
