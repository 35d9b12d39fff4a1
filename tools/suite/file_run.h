// What running one file of a suite takes and gives.
#pragma once

#include "tools/suite/connection.h"

namespace tenon::tools {

// One record or statement that was run.
struct Outcome {
  size_t line;  // 0 for a fault of the whole file
  std::string sql;
  std::string failure;  // empty if it passed
};

struct FileRun {
  std::filesystem::path path;
  Connection& subject;
  Connection* reference;  // with --against, whose answers then replace the written ones
  bool rewrite;
  std::function<void(Outcome)> report;
};

// These return whether a file was rewritten, and throw for one that cannot be read or understood.
bool run_logic_file(const FileRun& run);
bool run_regress_file(const FileRun& run);

}  // namespace tenon::tools
