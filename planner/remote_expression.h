// Expressions in a source's SQL, where that means exactly the same.
#pragma once

#include <unordered_map>

#include "connectors/remote/dialect.h"
#include "plan/node.h"

namespace tenon::planner {

struct RemoteValue : connectors::remote::SqlColumn {
  // A source may try a condition on rows that Tenon would not, so such a value is never part of one.
  bool can_fail = false;
};
using RemoteValues = std::unordered_map<plan::ColumnId, RemoteValue>;

// Each gives nothing for what the source might answer otherwise.
class Translator {
 public:
  // `trusts_arithmetic`: the result is stored by the source, under its own rules.
  Translator(const connectors::remote::Dialect& dialect, const RemoteValues& columns, bool trusts_arithmetic = false)
      : dialect_(dialect), columns_(columns), trusts_arithmetic_(trusts_arithmetic) {}

  [[nodiscard]] std::optional<RemoteValue> value(const plan::ExprPtr& expr) const;
  [[nodiscard]] std::optional<std::string> condition(const plan::ExprPtr& expr) const;
  // For GROUP BY and ORDER BY.
  [[nodiscard]] std::optional<RemoteValue> sortable(const plan::ExprPtr& expr) const;
  [[nodiscard]] std::optional<RemoteValue> aggregate(const plan::AggregateCall& call) const;
  // From a form that compares as Tenon does.
  [[nodiscard]] RemoteValue from_key(const std::string& key, Type type) const;

 private:
  [[nodiscard]] std::optional<std::string> combine(const expression::Expr& expr,
                                                   const std::vector<RemoteValue>& args) const;
  [[nodiscard]] std::optional<std::string> call(const expression::Expr& expr,
                                                const std::vector<std::string>& keys) const;

  const connectors::remote::Dialect& dialect_;
  const RemoteValues& columns_;
  bool trusts_arithmetic_;
};

}  // namespace tenon::planner
