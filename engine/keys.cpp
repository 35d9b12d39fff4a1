#include "engine/keys.h"

#include "connectors/registry.h"
#include "engine/tables/table_writer.h"
#include "source/source_names.h"

namespace tenon::engine {
namespace {

struct LinkedTable {
  std::string server;
  connectors::Links links;
  std::vector<Column> columns;
  Key primary;  // without columns if it has none
};

std::vector<Key::Part> key_parts(const std::vector<size_t>& positions, const std::vector<Column>& columns) {
  std::vector<Key::Part> parts;
  parts.reserve(positions.size());
  for (const size_t position : positions) parts.push_back({position, columns[position].name});
  return parts;
}

// Nothing unless `from` has each column, and they refer to the whole primary key of `to`.
std::optional<Key> resolve_key(const connectors::ForeignKey& key, const LinkedTable& from, const LinkedTable& to) {
  const std::vector<Key::Part>& primary = to.primary.columns;
  if (primary.size() != key.columns.size()) return std::nullopt;
  std::vector<size_t> positions;
  for (size_t i = 0; i < primary.size(); ++i) {
    const auto pair = key.columns[i].second.empty()
                          ? key.columns.begin() + static_cast<ptrdiff_t>(i)
                          : std::find_if(key.columns.begin(), key.columns.end(), [&](const auto& names) {
                              return connectors::match_name(names.second, to.links.column_names) == primary[i].position;
                            });
    const std::optional<size_t> own =
        pair == key.columns.end() ? std::nullopt : connectors::match_name(pair->first, from.links.column_names);
    if (!own) return std::nullopt;
    positions.push_back(*own);
  }
  return Key{from.primary.table, key.name, key_parts(positions, from.columns), false,
             Key::Reference{to.primary.table, to.primary.name, primary, key.update_rule, key.delete_rule}};
}

void add_foreign_keys(const std::vector<LinkedTable>& tables, std::vector<Key>& keys) {
  std::multimap<std::pair<std::string, connectors::SourceName>, const LinkedTable*> by_source;
  for (const LinkedTable& table : tables) by_source.emplace(std::pair(table.server, table.links.name), &table);
  std::set<catalog::RelationName> taken;
  for (const Key& key : keys) taken.insert({key.table.schema, key.name});
  for (const LinkedTable& from : tables) {
    const catalog::RelationName& own = from.primary.table;
    for (const connectors::ForeignKey& declared : from.links.foreign_keys) {
      // A table that was imported twice is referred to in the schema of the key, if it is there.
      std::optional<Key> best;
      for (auto [to, end] = by_source.equal_range({from.server, declared.referenced}); to != end; ++to) {
        std::optional<Key> key = resolve_key(declared, from, *to->second);
        if (key &&
            (!best || (best->reference->table.schema != own.schema && key->reference->table.schema == own.schema)))
          best = std::move(key);
      }
      if (!best) continue;
      const std::string stem =
          best->name.empty() ? fmt::format("{}_{}_fkey", own.name, best->columns[0].name) : best->name;
      best->name = stem;
      for (size_t n = 1; !taken.insert({own.schema, best->name}).second; ++n) best->name = stem + std::to_string(n);
      keys.push_back(*std::move(best));
    }
  }
}

std::string rule_name(catalog::ForeignKey::Action action) {
  static const std::map<char, std::string> kNames{
      {'a', "NO ACTION"}, {'r', "RESTRICT"}, {'c', "CASCADE"}, {'n', "SET NULL"}, {'d', "SET DEFAULT"}};
  return kNames.at(static_cast<char>(action));
}

void add_own_keys(NameLookup& names, const Located& relation, std::vector<Key>& keys) {
  const catalog::Table& table = *relation.table();
  for (const catalog::Index& index : table.indexes) {
    if (index.is_constraint)
      keys.push_back({relation.name, index.name, key_parts(index.columns, table.columns), index.is_primary});
  }
  for (const catalog::ForeignKey& key : table.foreign_keys) {
    const Located parent = names.exactly(key.table).value();
    if (!parent.is_temporary &&
        !(names.rights().may_see(*parent.relation) && names.schemas().contains(key.table.schema)))
      continue;
    const catalog::Table& other = *parent.table();
    for (const catalog::Index& index : other.indexes) {
      if (!index.is_plain_key() || !std::ranges::is_permutation(column_names(other, index.columns), key.referenced))
        continue;
      std::vector<size_t> own;
      for (const size_t column : index.columns)
        own.push_back(table.position_of(
            key.columns[std::ranges::find(key.referenced, other.columns[column].name) - key.referenced.begin()]));
      keys.push_back({relation.name, key.name, key_parts(own, table.columns), false,
                      Key::Reference{key.table, index.name, key_parts(index.columns, other.columns),
                                     rule_name(key.on_update), rule_name(key.on_delete), key.matches_fully}});
      break;
    }
  }
}

}  // namespace

std::vector<Key> list_keys(NameLookup& names, const std::vector<Located>& wanted) {
  std::vector<Key> keys;
  std::vector<LinkedTable> linked;
  std::vector<std::pair<const Located*, Error>> failures;
  for (const Located& relation : wanted) {
    if (relation.table() != nullptr) add_own_keys(names, relation, keys);
    const catalog::ForeignTable* foreign = relation.relation->foreign();
    // A file has no keys, and opening one can be slow.
    if (foreign == nullptr || names.catalog().server(foreign->server).wrapper == connectors::kFilesWrapper) continue;
    try {
      const auto table = names.open(*relation.relation);
      const connectors::TableFacts& facts = table->describe();
      const Key primary{relation.name, relation.name.name + "_pkey", key_parts(facts.primary_key, facts.columns), true};
      if (!primary.columns.empty()) keys.push_back(primary);
      linked.push_back({foreign->server, table->links(), facts.columns, primary});
    } catch (const Error& error) {
      failures.emplace_back(&relation, error);
    }
  }
  if (std::ranges::any_of(linked, [](const LinkedTable& table) { return !table.links.foreign_keys.empty(); })) {
    if (const std::vector<Located> all = names.all(); all.size() > wanted.size()) return list_keys(names, all);
  }
  for (const auto& [relation, error] : failures) names.note_left_out(*relation, error);
  add_foreign_keys(linked, keys);
  return keys;
}

}  // namespace tenon::engine
