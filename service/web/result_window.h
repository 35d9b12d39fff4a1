#pragma once

#include "service/web/exchange.h"
#include "service/web/kept_result.h"

namespace tenon::service::web {

// Answers with the rows that the request's options choose. Each is a list, and each value a text or null.
void send_window(const KeptResult& result, const Request& request, Exchange& exchange);

}  // namespace tenon::service::web
