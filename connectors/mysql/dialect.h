#pragma once

#include "connectors/remote/dialect.h"

namespace tenon::connectors::mysql {

[[nodiscard]] std::shared_ptr<const remote::Dialect> dialect();

}  // namespace tenon::connectors::mysql
