// The columns whose types were inferred from the values of a file. Such a type is a guess, so the binder may change
// it, explain it, or refuse to go by it.
#pragma once

#include <map>
#include <set>

#include "plan/tree.h"
#include "source/table.h"

namespace tenon::sql {

class FileColumns {
 public:
  explicit FileColumns(expression::ContextPtr context) : context_(std::move(context)) {}

  // `is_hidden` keeps the file and its values out of messages.
  void add_table(const std::shared_ptr<const connectors::Table>& table, const plan::ColumnIds& ids, bool is_hidden);
  // Column `id` holds the values of these expressions.
  void pass_on(plan::ColumnId id, const plan::Exprs& sources);
  // The same value, in the type that the user has now given it.
  [[nodiscard]] plan::ExprPtr as_cast(const plan::ExprPtr& expr);
  [[nodiscard]] bool is_cast(const plan::ExprPtr& expr) const { return cast_.contains(expr); }

  // `expr` as something to order by: texts that all spell numbers go by their values. Throws 42804 for other numbers or
  // dates that would be ordered as text.
  [[nodiscard]] plan::ExprPtr for_order(const plan::ExprPtr& expr) const;
  // The same, if `function` orders its arguments.
  [[nodiscard]] plan::Exprs for_order(std::string_view function, plan::Exprs args) const;

  // Returns bind(args). If their types do not fit, columns with no value take other types, and texts that all spell
  // numbers are read as those. If that does not help, the error tells what gave a column its type.
  template <typename Bind>
  auto fitted(const plan::Exprs& args, Bind bind) const {
    try {
      return bind(args);
    } catch (const Error& error) {
      for (const plan::Exprs& other : other_typings(error, args)) {
        try {
          return bind(other);
        } catch (const Error&) {
          // The first error is the one about what was written.
        }
      }
      throw explained(error, args);
    }
  }
  // The same for one value, where only `type` will do.
  [[nodiscard]] plan::ExprPtr fitted_to(const plan::ExprPtr& expr, const Type& type) const;
  [[nodiscard]] Error explained(Error error, const plan::Exprs& args) const;

 private:
  struct Origin {
    std::shared_ptr<const connectors::Table> table;
    size_t column;
    connectors::ColumnTraits traits;
    bool is_hidden;
  };

  [[nodiscard]] std::optional<Origin> origin_of(const plan::ExprPtr& expr) const;
  [[nodiscard]] std::optional<Origin> origin_of_any(const plan::Exprs& sources) const;
  [[nodiscard]] std::vector<plan::Exprs> other_typings(const Error& error, const plan::Exprs& args) const;

  expression::ContextPtr context_;
  std::map<plan::ColumnId, Origin> origins_;
  std::set<plan::ExprPtr> cast_;
};

}  // namespace tenon::sql
