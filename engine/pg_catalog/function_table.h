// How each of CatalogFunctions is written. They are never hot, so they work row by row.
#pragma once

#include "engine/pg_catalog/functions.h"
#include "engine/system_table.h"

namespace tenon::engine {

class CatalogArguments {
 public:
  explicit CatalogArguments(std::vector<Value> values) : values_(std::move(values)) {}

  [[nodiscard]] size_t size() const { return values_.size(); }
  [[nodiscard]] bool has(size_t position) const { return position < values_.size() && !values_[position].is_null(); }
  [[nodiscard]] bool is_text(size_t position) const { return values_[position].type().is_string(); }
  [[nodiscard]] const std::string& text(size_t position) const { return values_[position].string(); }
  [[nodiscard]] int64_t bigint(size_t position) const { return values_[position].get<int64_t>(); }
  [[nodiscard]] Oid oid(size_t position) const { return static_cast<Oid>(bigint(position)); }
  // These two are 0 and false for an argument that is left out.
  [[nodiscard]] int32_t integer(size_t position) const { return has(position) ? values_[position].get<int32_t>() : 0; }
  [[nodiscard]] bool flag(size_t position) const { return has(position) && values_[position].get<uint8_t>() != 0; }

 private:
  std::vector<Value> values_;
};

// Of an argument that is a name or an OID. Null for an OID of nothing.
[[nodiscard]] const ClassObject* class_argument(const Objects& objects, const CatalogArguments& args,
                                                size_t position = 0);

// Workers call it, so it holds all that it needs.
using RowFunction = std::function<Cell(const CatalogArguments&)>;

struct CatalogFunction {
  std::string_view name;
  std::vector<std::vector<TypeId>> forms;
  Type result;
  RowFunction (*prepare)(CatalogFunctions&);  // called as the statement is bound
  expression::Traits traits;
};

void add_object_functions(std::vector<CatalogFunction>& functions);
void add_privilege_functions(std::vector<CatalogFunction>& functions);
void add_session_functions(std::vector<CatalogFunction>& functions);

}  // namespace tenon::engine
