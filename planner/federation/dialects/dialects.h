#pragma once

#include "planner/federation/dialect.h"

namespace tenon::planner::federation {

namespace postgres {
[[nodiscard]] const Dialect& dialect();
}
// Of MySQL and MariaDB.
namespace mysql {
[[nodiscard]] const Dialect& dialect();
}
namespace sqlite {
[[nodiscard]] const Dialect& dialect();
}
namespace trino {
[[nodiscard]] const Dialect& dialect();
}

}  // namespace tenon::planner::federation
