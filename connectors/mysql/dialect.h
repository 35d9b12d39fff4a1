#pragma once

#include "connectors/remote/dialect.h"

namespace tenon::connectors::mysql {

// A date with a zero in it is NULL.
inline constexpr const char* kUnlessZeroDate = "IF(YEAR(@) * MONTH(@) * DAYOFMONTH(@) > 0, @, NULL)";

// Names and literals are the same in every release, so they need no version.
[[nodiscard]] std::shared_ptr<const remote::Dialect> dialect(int version = 0);

}  // namespace tenon::connectors::mysql
