// The functions and tables that read the catalog or the session, for one statement.
#pragma once

#include "engine/pg_catalog/objects.h"
#include "expression/system_calls.h"

namespace tenon::engine {

class CatalogFunctions final : public expression::SystemCalls {
 public:
  explicit CatalogFunctions(NameLookup& names) : names_(names) {}

  [[nodiscard]] plan::ExprPtr call(std::string_view name, const plan::Exprs& args,
                                   const expression::ContextPtr& context) override;
  [[nodiscard]] plan::ExprPtr look_up(const plan::ExprPtr& name_or_oid, Type to,
                                      const expression::ContextPtr& context) override;

  // A table of a system schema. Where there is none, it throws 0A000 if one `is_required`.
  [[nodiscard]] std::optional<sql::FoundRelation> read(const catalog::RelationName& name, bool is_required);
  [[nodiscard]] NameLookup& names() { return names_; }
  // Whether the statement has named a table whose rows come from the columns of the classes that it can use.
  [[nodiscard]] bool lists_columns() const { return lists_columns_; }
  // Kernels keep them until the statement has ended.
  [[nodiscard]] const std::shared_ptr<Objects>& objects();

 private:
  // Objects::exists, for pg_class.
  [[nodiscard]] std::shared_ptr<const expression::Function> existence_test();

  NameLookup& names_;
  std::shared_ptr<Objects> objects_;
  bool lists_columns_ = false;
};

}  // namespace tenon::engine
