// A write whose rows all come from its own server, and so need not travel.
#pragma once

#include "connectors/remote/sql_table.h"

namespace tenon::connectors::remote {

struct WholeWrite {
  struct Branch {
    WriteKind kind;
    std::vector<size_t> columns;  // of the request
    std::vector<std::string> defaulted;
  };

  // It gives the request's columns, then its identity, and then the next two where it has them.
  Select select;
  bool has_branch = false;  // the number of the row's branch
  bool has_repeat = false;  // over 1 for a row that an earlier one changes too, which is an error
  size_t table_count = 1;
  std::vector<Branch> branches;
};

// Throws Declined where the result could differ from that of writing the rows one by one.
void check_whole(const Dialect& dialect, const Write& write, const WholeWrite& whole);
uint64_t write_whole(TargetConnection& connection, const Write& write, const WholeWrite& whole);

[[nodiscard]] Error row_changed_twice(std::string_view statement);

}  // namespace tenon::connectors::remote
