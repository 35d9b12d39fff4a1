// The web service: what each address does.
#pragma once

#include "service/web/visit.h"

namespace tenon::service::web {

// Reads one request and answers it. Throws only ConnectionLost.
void answer(const Visit& visit);

}  // namespace tenon::service::web
