#pragma once

#include <string>

namespace tenon::shell {

// Statements that arrive in pieces.
struct PendingText {
  std::string file;     // for errors; empty if it has no name
  std::string text;     // what has not run yet
  size_t line = 1;      // of text's first byte
  int descriptor = -1;  // that more comes from, if it is a script

  // Appends what has arrived, and returns how much: 0 at the end.
  size_t read_more();
  // Takes bytes from its start.
  void drop(size_t count);
};

}  // namespace tenon::shell
