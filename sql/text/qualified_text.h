// Makes a stored text mean the same under another search path.
#pragma once

#include <functional>
#include <string>

namespace tenon::sql {

// Each gives the schema to write before a bare name, or an empty text for none.
struct SchemasToAdd {
  std::function<std::string(const std::string&)> of_relation;
  std::function<std::string(const std::string&)> of_type;
};

// Call it from a DeepThread.
[[nodiscard]] std::string with_schemas(const std::string& query, const SchemasToAdd& schemas);

}  // namespace tenon::sql
