#pragma once

#include "service/web/exchange.h"
#include "service/web/kept_result.h"

namespace tenon::service::web {

// Answers with all the rows, as a file of the format that the request names. Throws 55000 unless the result is whole,
// so that a part of it cannot pass for all.
void send_download(const KeptResult& result, const Request& request, Peer& peer, Exchange& exchange);

}  // namespace tenon::service::web
