// Several files as one table, with their columns united by name.
#pragma once

#include "connectors/csv/options.h"
#include "connectors/files/file_list.h"
#include "connectors/files/file_table.h"

namespace tenon::connectors::files {

struct Member {
  FoundFile file;
  std::shared_ptr<const FileTable> table;
};

// What the user says of the whole.
struct Shape {
  std::string source;  // like `file "sales-*.csv"`
  std::vector<Column> declared;
  std::vector<Column> types;
  std::vector<csv::SortKey> sorted_by;
};

[[nodiscard]] std::shared_ptr<const Table> unite(std::vector<Member> members, Shape shape);

}  // namespace tenon::connectors::files
