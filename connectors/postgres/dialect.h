#pragma once

#include "connectors/remote/dialect.h"

namespace tenon::connectors::postgres {

// Whether the server compares arrays of `element` as Tenon does, if those of text have the collation "C".
[[nodiscard]] bool has_exact_arrays(const Type& element);

[[nodiscard]] std::shared_ptr<const remote::Dialect> dialect();

}  // namespace tenon::connectors::postgres
