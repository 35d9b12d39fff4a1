// The rows and lists that tell what has been granted.
#include "core/names.h"
#include "engine/pg_catalog/rows.h"

namespace tenon::engine::pg_rows {
namespace {

// By grantee.
using Privileges = std::map<std::string, std::set<catalog::Privilege>>;

char letter_of(catalog::Privilege privilege) { return "rUCawdD"[static_cast<size_t>(privilege)]; }

// What an owner has of an object of that kind, and what everyone has.
std::pair<std::string_view, std::string_view> default_letters(char kind) {
  static const std::map<char, std::pair<std::string_view, std::string_view>> kLetters{
      {'r', {"arwdDxt", ""}}, {'s', {"rwU", ""}}, {'n', {"UC", ""}}, {'c', {"", ""}},
      {'d', {"CTc", "Tc"}},   {'f', {"X", "X"}},  {'l', {"U", "U"}}, {'T', {"U", "U"}},
      {'F', {"U", ""}},       {'S', {"U", ""}},   {'L', {"rw", ""}}, {'t', {"C", ""}}};
  if (!kLetters.contains(kind))
    throw Error(SqlState::kInvalidParameterValue, "unrecognized object type abbreviation: {}", kind);
  return kLetters.at(kind);
}

std::string access_item(const std::string& grantee, std::string_view letters, const std::string& grantor) {
  return fmt::format("{}={}/{}", grantee == catalog::kEveryone ? "" : quote_name(grantee), letters,
                     quote_name(grantor));
}

void add_items(std::vector<std::string>& items, const Privileges& granted, const std::string& grantor) {
  for (const auto& [grantee, held] : granted) {
    std::string letters = "arwdDUC";
    std::erase_if(letters, [&](char letter) { return std::ranges::count(held, letter, letter_of) == 0; });
    items.push_back(access_item(grantee, letters, grantor));
  }
}

bool reaches_user(const Objects& objects, const std::string& role) {
  return role == catalog::kEveryone || objects.rights().has_role(role);
}

// Those that reach the user, or all to the object's owner.
Privileges granted_on(const Objects& objects, const catalog::RelationName& object, const std::string& owner,
                      const std::string& column) {
  const std::set<catalog::Grant>& grants = objects.contents().access.grants;
  Privileges granted;
  for (auto grant = grants.lower_bound({object, "", {}}); grant != grants.end() && grant->object == object; ++grant) {
    if (grant->column == column && grant->grantee != owner &&
        (reaches_user(objects, grant->grantee) || reaches_user(objects, owner)))
      granted[grant->grantee].insert(grant->privilege);
  }
  return granted;
}

bool has_given_up(const Objects& objects, const catalog::RelationName& object, catalog::Privilege privilege) {
  return objects.contents().access.given_up.contains({object, "", privilege});
}

// With what its owner has.
Privileges held_on(const Objects& objects, const ClassObject& object) {
  using enum catalog::Privilege;
  const std::string& owner = objects.owner_of(object);
  Privileges held = granted_on(objects, object.name, owner, "");
  for (const catalog::Privilege privilege : {kSelect, kInsert, kUpdate, kDelete, kTruncate}) {
    if (reaches_user(objects, owner) && !has_given_up(objects, object.name, privilege)) held[owner].insert(privilege);
  }
  return held;
}

std::string_view shown_grantee(const std::string& grantee) {
  return grantee == catalog::kEveryone ? std::string_view("PUBLIC") : grantee;
}

}  // namespace

std::string schema_owner(const Objects& objects, const std::string& schema) {
  const std::string owner = objects.contents().access.schema_owner(schema);
  return owner.empty() ? std::string(catalog::kCatalogOwnerName) : owner;
}

std::vector<std::string> default_access(char kind, const std::string& owner) {
  const auto [own, everyones] = default_letters(kind);
  std::vector<std::string> items;
  if (!everyones.empty()) items.push_back(access_item(std::string(catalog::kEveryone), everyones, owner));
  if (!own.empty()) items.push_back(access_item(owner, own, owner));
  return items;
}

Cell access_list(const Objects& objects, char kind, const catalog::RelationName& object, const std::string& owner,
                 const std::string& column) {
  const Privileges granted = granted_on(objects, object, owner, column);
  const std::string_view all = default_letters(kind).first;
  std::string own(all);
  for (size_t i = 0; i < catalog::kPrivilegeNames.size() && !objects.contents().access.given_up.empty(); ++i) {
    if (const auto privilege = static_cast<catalog::Privilege>(i); has_given_up(objects, object, privilege))
      std::erase(own, letter_of(privilege));
  }
  if (granted.empty() && own == all) return nullptr;
  std::vector<std::string> items;
  if (!own.empty()) items.push_back(access_item(owner, own, owner));
  add_items(items, granted, owner);
  return items.empty() ? Cell("{}") : text_array(items);
}

CellRows default_grants(Objects& objects) {
  std::map<std::tuple<std::string, std::string, char>, Privileges> promised;
  for (const catalog::DefaultGrant& grant : objects.contents().access.default_grants) {
    const std::string creator = grant.creator.empty() ? std::string(catalog::kCatalogOwnerName) : grant.creator;
    if (reaches_user(objects, creator))
      promised[{creator, grant.schema, static_cast<char>(grant.on)}][grant.grantee].insert(grant.privilege);
  }
  CellRows rows;
  OidTable oids;
  for (const auto& [key, granted] : promised) {
    const auto& [creator, schema, kind] = key;
    // A schema's list adds to the one for all schemas, which takes the place of the built-in one.
    std::vector<std::string> items = default_access(schema.empty() ? (kind == 'S' ? 's' : kind) : 'c', creator);
    add_items(items, granted, creator);
    rows.push_back({oids.add(oid_key({creator, schema}) + kind), objects.roles().oid_of(creator),
                    objects.schemas().oid_of(schema), kind, text_array(items)});
  }
  return rows;
}

CellRows table_privileges(Objects& objects) {
  CellRows rows;
  for (const Oid oid : objects.listing().relations) {
    const ClassObject& object = objects.classes().at(oid);
    if (!object.has_rows()) continue;
    const std::string& owner = objects.owner_of(object);
    for (const auto& [grantee, held] : held_on(objects, object)) {
      for (const catalog::Privilege privilege : held) {
        rows.push_back({owner, shown_grantee(grantee), object.name.schema, object.name.name, privilege_name(privilege),
                        grantee == owner ? "YES" : "NO", privilege == catalog::Privilege::kSelect ? "YES" : "NO"});
      }
    }
  }
  return rows;
}

CellRows column_privileges(Objects& objects, std::span<const Oid> wanted) {
  using enum catalog::Privilege;
  CellRows rows;
  for (const Oid oid : wanted) {
    const ClassObject& object = objects.classes().at(oid);
    if (!object.has_rows()) continue;
    const std::string& owner = objects.owner_of(object);
    for (const Column& column : objects.columns_of(oid, true)) {
      Privileges all = held_on(objects, object);
      for (auto& [grantee, held] : granted_on(objects, object.name, owner, column.name)) all[grantee].merge(held);
      for (const auto& [grantee, held] : all) {
        for (const catalog::Privilege privilege : held) {
          if (privilege == kDelete || privilege == kTruncate) continue;
          rows.push_back({owner, shown_grantee(grantee), object.name.schema, object.name.name, column.name,
                          privilege_name(privilege), grantee == owner ? "YES" : "NO"});
        }
      }
    }
  }
  return rows;
}

}  // namespace tenon::engine::pg_rows
