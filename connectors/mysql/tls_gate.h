// Keeps the client library from logging in to a server that offers no TLS.
//
// Unless it verifies a certificate, the library goes on without TLS, and such a server can ask it for the password as
// plain text. So the login starts with a plugin that only looks at the server's greeting, and no other may run until
// that has found TLS there.
#pragma once

#include "connectors/mysql/client.h"

namespace tenon::connectors::mysql {

// Before connecting.
void require_tls_before_login(MYSQL* handle);
// After connecting has failed.
[[nodiscard]] bool was_refused_for_tls(MYSQL* handle);

}  // namespace tenon::connectors::mysql
