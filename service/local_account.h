#pragma once

#include <sys/types.h>

#include "wire/socket.h"

namespace tenon::service {

// The account of the process that holds the other end of a Unix socket, or of a TCP connection within this machine.
// Nothing if the kernel does not say, as when that end has been closed.
[[nodiscard]] std::optional<uid_t> account_at_other_end(const wire::Socket& socket);

}  // namespace tenon::service
