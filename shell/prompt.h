#pragma once

#include "shell/runner.h"

namespace tenon::shell {

// Reads statements from the terminal until the user leaves. False if SIGTERM or SIGHUP ended it.
bool run_prompt(Runner& runner);

}  // namespace tenon::shell
