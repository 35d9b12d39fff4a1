#include "catalog/snapshot.h"

#include <atomic>
#include <functional>

#include "catalog/user_mappings.h"
#include "connectors/files/wrapper.h"
#include "core/names.h"

namespace tenon::catalog {
namespace {

// The one element of [first, last) whose name equals `name` ignoring case, or null.
template <typename Iterator, typename NameOf>
auto* find_ignoring_case(std::string_view name, Iterator first, Iterator last, NameOf name_of) {
  decltype(&*first) found = nullptr;
  for (; first != last; ++first) {
    if (!equal_ignoring_case(name, name_of(*first))) continue;
    if (found != nullptr) {
      throw Error(SqlState::kAmbiguousAlias, "the name \"{}\" is ambiguous", name)
          .hint("Write \"{}\" or \"{}\", in double quotes.", name_of(*found), name_of(*first));
    }
    found = &*first;
  }
  return found;
}

Error missing(SqlState state, std::string_view kind, std::string_view name, const std::vector<std::string>& names) {
  Error error(state, "{} \"{}\" does not exist", kind, name);
  if (const auto nearest = nearest_name(name, names))
    return std::move(error).hint("Perhaps you meant \"{}\".", *nearest);
  return error;
}

}  // namespace

bool reads_more(const View& view, const View& before) {
  const std::set<RelationName> known(before.reads.begin(), before.reads.end());
  return std::ranges::any_of(view.reads, [&](const RelationName& read) { return !known.contains(read); });
}

uint64_t Snapshot::new_epoch() {
  static std::atomic<uint64_t> last;
  return ++last;
}

const std::string* Snapshot::find_schema(std::string_view name) const {
  const auto& schemas = contents_.schemas;
  if (const auto exact = schemas.find(std::string(name)); exact != schemas.end()) return &*exact;
  return find_ignoring_case(name, schemas.begin(), schemas.end(), std::identity());
}

const Server* Snapshot::find_server(std::string_view name) const {
  const auto& servers = contents_.servers;
  if (const auto exact = servers.find(std::string(name)); exact != servers.end()) return &exact->second;
  const auto* found =
      find_ignoring_case(name, servers.begin(), servers.end(), [](const auto& entry) { return entry.first; });
  return found != nullptr ? &found->second : nullptr;
}

const Relation* Snapshot::find_relation(std::string_view schema, std::string_view name) const {
  const std::string* spelled = find_schema(schema);
  if (spelled == nullptr) return nullptr;
  const auto& relations = contents_.relations;
  if (const auto exact = relations.find({*spelled, std::string(name)}); exact != relations.end())
    return exact->second.get();
  std::vector<RelationName> alike = contents_.index.spellings_of({*spelled, std::string(name)});
  std::erase_if(alike, [&](const RelationName& each) { return each.schema != *spelled || !relations.contains(each); });
  const RelationName* found = find_ignoring_case(name, alike.begin(), alike.end(), std::mem_fn(&RelationName::name));
  return found != nullptr ? relations.at(*found).get() : nullptr;
}

const std::string& Snapshot::schema(std::string_view name) const {
  if (const std::string* found = find_schema(name)) return *found;
  throw missing(SqlState::kInvalidSchemaName, "schema", name, {contents_.schemas.begin(), contents_.schemas.end()});
}

const Server& Snapshot::server(std::string_view name) const {
  if (const Server* found = find_server(name)) return *found;
  std::vector<std::string> names;
  for (const auto& entry : contents_.servers) names.push_back(entry.first);
  throw missing(SqlState::kUndefinedObject, "server", name, names);
}

connectors::TableDefinition Snapshot::definition_of(const Relation& relation, const Access& access,
                                                    const std::string& role) const {
  const ForeignTable* table = relation.foreign();
  TENON_CHECK(table != nullptr);
  const Server source = with_mapped_login(server(table->server), access, role);
  connectors::Options options = table->options;
  if (!table->header_names.empty()) options.emplace(connectors::files::kHeaderNamesOption, table->header_names);
  return {relation.name.name, source.options, std::move(options), table->columns, directory_, source.name};
}

std::vector<connectors::RemoteTable> Snapshot::list_remote_tables(const Server& server, std::string_view remote_schema,
                                                                  const Caller& caller) const {
  return connectors::find_wrapper(server.wrapper)
      .list_tables({"", server.options, {}, {}, directory_, server.name}, remote_schema, caller);
}

}  // namespace tenon::catalog
