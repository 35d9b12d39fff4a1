#pragma once

#include "engine/session.h"
#include "shell/printer.h"
#include "shell/report.h"

namespace tenon::shell {

// Whoever read standard output has gone. The shell stops without a word.
class OutputClosed : public std::exception {};

// Statements that arrive in pieces.
struct PendingText {
  std::string file;  // for errors; empty if it has no name
  std::string text;  // what has not run yet
  size_t line = 1;   // of text's first byte
};

// Runs statements in a session, prints their results and reports their errors.
class Runner {
 public:
  Runner(engine::Session& session, Layout layout) : session_(session), layout_(layout) {}

  // Makes a statement that returns no rows say what it did.
  void show_tags() { show_tags_ = true; }

  // Each stops at the first statement that fails, and then returns false.
  // This one runs those that have their semicolon, and leaves the rest in `pending`.
  bool run_complete(PendingText& pending);
  bool run_all(PendingText pending);
  // "-" is standard input. Statements run as they arrive.
  bool run_file(const std::string& path);

 private:
  bool run(PendingText& pending, bool to_the_end);
  bool run_statement(const Origin& origin);
  void print(engine::Result& result, std::span<const Column> columns);
  void flush();

  engine::Session& session_;
  Layout layout_;
  bool show_tags_ = false;
  std::string output_;
};

}  // namespace tenon::shell
