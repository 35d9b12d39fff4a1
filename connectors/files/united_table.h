// Several files as one table. Only a few stay open: the others are opened again when they are read.
#pragma once

#include "connectors/files/members.h"
#include "formats/text/options.h"

namespace tenon::connectors::files {

// What the user says of the whole.
struct Shape {
  std::string source;  // like `file "sales-*.csv"`
  std::vector<Column> declared;
  std::vector<Column> types;
  std::vector<text::SortKey> sorted_by;
};

[[nodiscard]] std::shared_ptr<const Table> unite(Members members, Shape shape);

}  // namespace tenon::connectors::files
