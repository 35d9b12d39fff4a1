#pragma once

#include "connectors/remote/dialect.h"

namespace tenon::connectors::postgres {

[[nodiscard]] std::shared_ptr<const remote::Dialect> dialect();

}  // namespace tenon::connectors::postgres
