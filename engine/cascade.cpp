#include "engine/cascade.h"

#include "core/names.h"

namespace tenon::engine {
namespace {

class Losses {
 public:
  Losses(const std::vector<std::string>& search_path, const std::vector<Located>& named)
      : path_(search_path), named_(named) {}

  void add_between(const catalog::Contents& before, const catalog::Contents& after) {
    for (const auto& [name, type] : before.types) {
      if (!after.types.contains(name)) all.push_back(fmt::format("{} {}", catalog::declared_kind(type), shown(name)));
    }
    for (const auto& [key, options] : before.access.user_mappings) {
      if (!after.access.user_mappings.contains(key))
        all.push_back(fmt::format("user mapping for {} on server {}", key.second, key.first));
    }
    before.relations.for_each_differing(after.relations, [&](const auto& old) {
      if (std::ranges::count(named_, old->name, &Located::name) > 0) return;
      const catalog::Relation* kept = after.find(old->name);
      const bool is_of_column = old->sequence() != nullptr && !old->sequence()->column.empty();
      if (kept == nullptr && !is_of_column) all.push_back(shown(*old));
      if (kept != nullptr && old->table() != nullptr) add_parts(*old, *kept->table());
    });
    for (const auto& [table, security] : before.access.row_security) {
      for (const auto& [name, policy] : security.policies) {
        if (after.find(table) != nullptr && !after.has({table, catalog::Subject::Kind::kPolicy, name}))
          all.push_back(fmt::format("policy {} on {}", name, shown(*after.find(table))));
      }
    }
  }

  std::vector<std::string> all;

 private:
  [[nodiscard]] std::string shown(const catalog::RelationName& name) const {
    const bool is_on_path = name.schema == kTempSchema || std::ranges::count(path_, name.schema) > 0;
    return (is_on_path ? "" : quote_name(name.schema) + ".") + quote_name(name.name);
  }
  [[nodiscard]] std::string shown(const catalog::Relation& relation) const {
    return fmt::format("{} {}", relation.kind(), shown(relation.name));
  }

  void add_parts(const catalog::Relation& old, const catalog::Table& kept) {
    const catalog::Table& table = *old.table();
    const auto add_constraints = [&](const auto& before, const auto& after) {
      for (const auto& each : before) {
        if (std::ranges::none_of(after, [&](const auto& other) { return other.name == each.name; }))
          all.push_back(fmt::format("constraint {} on {}", each.name, shown(old)));
      }
    };
    add_constraints(table.foreign_keys, kept.foreign_keys);
    add_constraints(table.checks, kept.checks);
    for (size_t i = 0; i < table.columns.size() && table.columns.size() == kept.columns.size(); ++i) {
      if (!table.defaults[i].value.sql.empty() && kept.defaults[i].value.sql.empty())
        all.push_back(fmt::format("default value for column {} of {}", table.columns[i].name, shown(old)));
    }
  }

  const std::vector<std::string>& path_;
  const std::vector<Located>& named_;
};

}  // namespace

void Cascade::report(const std::vector<Located>& named) const {
  constexpr size_t kMostNamed = 100;
  Losses losses(names_.session().settings.search_path, named);
  losses.add_between(stored_, names_.catalog().contents());
  losses.add_between(temporary_, names_.temporary());
  std::vector<std::string>& notices = names_.session().notices;
  for (size_t i = 0; i < std::min(losses.all.size(), kMostNamed); ++i)
    notices.push_back("drop cascades to " + losses.all[i]);
  if (losses.all.size() > kMostNamed)
    notices.push_back(fmt::format("drop cascades to {} other objects", losses.all.size() - kMostNamed));
}

}  // namespace tenon::engine
