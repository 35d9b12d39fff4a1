#include "planner/federation/dialect.h"

#include "planner/federation/dialects/dialects.h"
#include "planner/federation/dialects/standard.h"

namespace tenon::planner::federation {

std::string Site::literal(const Value& value) const {
  if (dialect.literal != nullptr) return dialect.literal(*this, value);
  return require_literal(syntax->literal(value), value);
}

const Dialect* dialect_of(const connectors::remote::Dialect& syntax) {
  using connectors::remote::Product;
  switch (syntax.traits.product) {
    case Product::kPostgres: return &postgres::dialect();
    case Product::kMysql: return &mysql::dialect();
    case Product::kSqlite: return &sqlite::dialect();
    case Product::kTrino: return &trino::dialect();
    case Product::kOther: break;
  }
  return nullptr;
}

}  // namespace tenon::planner::federation
