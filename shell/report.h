// Errors and notices, on standard error.
#pragma once

#include "core/error.h"

namespace tenon::shell {

// Where a statement came from.
struct Origin {
  std::string_view file;       // empty unless it is a script's name
  std::string_view statement;  // what an error's offset counts in
  size_t line = 1;             // of the statement's first byte
};

void report(const Error& error, const Origin& origin = {});
void tell(std::string_view line);

}  // namespace tenon::shell
