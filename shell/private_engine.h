#pragma once

#include "shell/options.h"

namespace tenon::shell {

// `tenon private-engine [CATALOG] [--set NAME=VALUE]…`, which the ODBC driver starts.
//
// Serves the catalog on a Unix socket in a new folder that only its user can enter. Standard output gets one line:
// the socket's path, or else a SQLSTATE, a space and why there is none. It ends, and removes the folder, when
// standard input is closed or on SIGINT, SIGTERM or SIGHUP. Call it before any thread has started.
ExitStatus run_private_engine(const Options& options);

}  // namespace tenon::shell
