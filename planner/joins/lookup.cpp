#include "planner/joins/lookup.h"

#include <fmt/format.h>

#include "planner/passes.h"

namespace tenon::planner {
namespace {

// The forms that a persistent Lookup's key can have: a column, perhaps cast and case-folded for the comparison.
std::optional<std::string> key_sql(const ExprPtr& key, const ColumnIds& ids) {
  if (key->is_column()) return fmt::format("d.c{}", std::find(ids.begin(), ids.end(), key->column) - ids.begin());
  if (!key->is_call("cast") && !key->is_call("casefold")) return std::nullopt;
  const std::optional<std::string> inner = key_sql(key->args[0], ids);
  if (!inner) return std::nullopt;
  return key->is_call("cast") ? fmt::format("CAST({} AS {})", *inner, key->type.name())
                              : fmt::format("casefold({})", *inner);
}

// Keys of other forms stay conditions. The rest are put in an order that does not depend on how the join is written.
void settle_persistent_keys(Join& join, const SharedRead& read) {
  std::erase_if(join.keys, [&](const JoinKey& key) { return !key_sql(key.right, read.ids); });
  if (join.keys.empty()) {
    throw not_supported("a persistent Lookup whose key is an expression")
        .hint("Compute the key in a view, and look that up.");
  }
  std::stable_sort(join.keys.begin(), join.keys.end(), [&](const JoinKey& a, const JoinKey& b) {
    return key_sql(a.right, read.ids) < key_sql(b.right, read.ids);
  });
  std::vector<std::string> probes;
  std::vector<std::string> conditions;
  for (const JoinKey& key : join.keys) {
    conditions.push_back(fmt::format("p.k{} = {}", probes.size(), *key_sql(key.right, read.ids)));
    probes.push_back(fmt::format("CAST(NULL AS {}) AS k{}", key.right->type.name(), probes.size()));
  }
  std::vector<std::string> names;
  while (names.size() < read.ids.size()) names.push_back(fmt::format("c{}", names.size()));
  // The caller puts SELECT and a hint before it.
  join.lookup->rebuild_query =
      fmt::format("count(*) FROM (SELECT {}) AS p LEFT JOIN {} AS d ({}) ON {}", fmt::join(probes, ", "),
                  read.shared->source->from_item, fmt::join(names, ", "), fmt::join(conditions, " AND "));
}

}  // namespace

void plan_lookup(Node& node) {
  Join& join = *node.as<Join>();
  const auto* read = node.children[1]->as<SharedRead>();
  if (read == nullptr)
    throw not_supported(fmt::format("the hint {} in this kind of correlated subquery", join.lookup->hint));
  if (join.keys.empty()) {
    throw not_supported(fmt::format("the hint {} on a join without an equality between its sides", join.lookup->hint))
        .hint("Join the table with ON, after the tables that give its keys.");
  }
  if (read->shared->source) settle_persistent_keys(join, *read);
  const std::array sides{to_set(node.children[0]->output), to_set(node.children[1]->output)};
  std::erase_if(join.conditions, [&](const ExprPtr& condition) {
    const std::optional<JoinKey> key = as_key(condition, sides[0], sides[1]);
    return key && (!read->shared->source || key_sql(key->right, read->ids));
  });
  join.algorithm = JoinAlgorithm::kHash;
  join.master = 1;
  join.reason = fmt::format("the hint {} asks for it", join.lookup->hint);
}

}  // namespace tenon::planner
