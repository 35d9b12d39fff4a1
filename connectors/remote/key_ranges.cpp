#include "connectors/remote/key_ranges.h"

#include "core/parse.h"

namespace tenon::connectors::remote {

std::optional<Split> split_by_key(const QueryRunner& ask, const Dialect& dialect, const Place& table,
                                  const Relation& relation) {
  // Keys may lie unevenly, so a connection whose range is sparse takes another.
  constexpr size_t kPartsForConnection = 4;
  const auto primary = std::ranges::find_if(relation.indexes, &Index::is_primary);
  if (relation.estimated_rows < kFewestSplitRows || primary == relation.indexes.end()) return std::nullopt;
  const std::string& name = primary->columns[0].first;
  const auto is_key = [&](const SqlColumn& source) {
    const Type type = source.column.type;
    return source.column.name == name && source.key == "@" &&
           (type.is_integer() || (type.id == TypeId::kNumeric && type.scale == 0));
  };
  if (std::ranges::none_of(relation.columns, is_key)) return std::nullopt;
  const std::string key = dialect.name(name);
  const TextRows ends = ask(fmt::format("SELECT min({0}), max({0}) FROM {1}", key, table.sql(dialect)));
  int64_t least = 0;
  int64_t most = 0;
  if (parse_integer(ends.at(0).at(0), least) != Parsed::kOk || parse_integer(ends[0].at(1), most) != Parsed::kOk)
    return std::nullopt;
  // The first and the last range are open, as the table may have changed.
  const auto conditions = [=](const std::string& alias, size_t connections) {
    const size_t count = connections * kPartsForConnection;
    const auto bound = [&](size_t part) { return static_cast<int64_t>(least + (Int128{most} - least) * part / count); };
    std::vector<std::string> parts;
    for (size_t i = 0; i < count; ++i) {
      const std::string from = i == 0 ? "" : fmt::format("{}.{} >= {}", alias, key, bound(i));
      const std::string to = i + 1 == count ? "" : fmt::format("{}.{} < {}", alias, key, bound(i + 1));
      parts.push_back(fmt::format("{}{}{}", from, from.empty() || to.empty() ? "" : " AND ", to));
    }
    return parts;
  };
  return Split{table, conditions};
}

}  // namespace tenon::connectors::remote
