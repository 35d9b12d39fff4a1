#pragma once

#include <string>

namespace tenon::sql {

struct QualifiedName {
  std::string schema;  // empty if none was written
  std::string name;

  [[nodiscard]] std::string to_string() const { return schema.empty() ? name : schema + "." + name; }
};

}  // namespace tenon::sql
