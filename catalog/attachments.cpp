#include "catalog/attachments.h"

namespace tenon::catalog {

std::vector<Grant> grants_on(const std::set<Grant>& grants, const RelationName& object) {
  std::vector<Grant> found;
  for (auto at = grants.lower_bound({object, "", {}}); at != grants.end() && at->object == object; ++at)
    found.push_back(*at);
  return found;
}

std::vector<Comment> comments_within(const Contents& contents, const RelationName& object) {
  std::vector<Comment> found;
  for (auto at = contents.comments.lower_bound({object}); at != contents.comments.end() && at->first.object == object;
       ++at)
    found.push_back(at->second);
  return found;
}

bool has_object(const Contents& contents, const RelationName& object) {
  if (object.name.empty()) return object.schema.empty() || contents.schemas.contains(object.schema);
  return contents.relations.contains(object);
}

void prune_access(Contents& contents) {
  Access& access = contents.access;
  const auto is_gone = [&](const std::string& role) {
    return !role.empty() && role != kEveryone && !access.roles.contains(role);
  };
  for (std::set<Grant>* grants : {&access.grants, &access.given_up}) {
    std::erase_if(*grants, [&](const Grant& grant) {
      return is_gone(grant.grantee) || !has_object(contents, grant.object) ||
             (!grant.column.empty() && !contents.has({grant.object, Subject::Kind::kColumn, grant.column}));
    });
  }
  std::erase_if(access.default_grants, [&](const DefaultGrant& grant) {
    return is_gone(grant.creator) || is_gone(grant.grantee) || !has_object(contents, {grant.schema, ""});
  });
  std::erase_if(access.schema_owners,
                [&](const auto& entry) { return !contents.schemas.contains(entry.first) || is_gone(entry.second); });
  for (auto& [name, role] : access.roles) {
    std::erase_if(role.member_of, is_gone);
    std::erase_if(role.directory_roles, is_gone);
  }
}

void erase_attachments(Contents& contents, const RelationName& object) {
  Access& access = contents.access;
  for (std::set<Grant>* grants : {&access.grants, &access.given_up}) {
    for (const Grant& grant : grants_on(*grants, object)) grants->erase(grant);
  }
  for (const Comment& comment : comments_within(contents, object)) contents.comments.erase(comment.subject);
  access.row_security.erase(object);
  if (!object.name.empty()) return;
  access.schema_owners.erase(object.schema);
  std::erase_if(access.default_grants, [&](const DefaultGrant& grant) { return grant.schema == object.schema; });
}

void move_attachments(Contents& contents, const RelationName& from, const RelationName& to) {
  Access& access = contents.access;
  for (std::set<Grant>* grants : {&access.grants, &access.given_up}) {
    for (Grant& grant : grants_on(*grants, from)) {
      grant.object = to;
      grants->insert(std::move(grant));
    }
  }
  for (Comment& comment : comments_within(contents, from)) {
    comment.subject.object = to;
    contents.put(std::move(comment));
  }
  if (access.row_security.contains(from)) access.row_security[to] = access.row_security.at(from);
  if (from.name.empty()) {
    if (access.schema_owners.contains(from.schema)) access.schema_owners[to.schema] = access.schema_owner(from.schema);
    for (DefaultGrant grant : std::set(access.default_grants)) {
      if (std::exchange(grant.schema, to.schema) == from.schema) access.default_grants.insert(std::move(grant));
    }
  }
  erase_attachments(contents, from);
}

void prune_attachments(Contents& contents, const RelationName& object) {
  for (const Comment& comment : comments_within(contents, object)) {
    if (!contents.has(comment.subject)) contents.comments.erase(comment.subject);
  }
  for (const Grant& grant : grants_on(contents.access.grants, object)) {
    if (!grant.column.empty() && !contents.has({object, Subject::Kind::kColumn, grant.column}))
      contents.access.grants.erase(grant);
  }
}

void rename_attached_part(Contents& contents, const Subject& part, const std::string& new_name) {
  if (const auto found = contents.comments.find(part); found != contents.comments.end()) {
    Comment comment = found->second;
    contents.comments.erase(part);
    comment.subject.part = new_name;
    if (!new_name.empty()) contents.put(std::move(comment));
  }
  if (part.kind != Subject::Kind::kColumn) return;
  for (Grant& grant : grants_on(contents.access.grants, part.object)) {
    if (grant.column != part.part) continue;
    contents.access.grants.erase(grant);
    grant.column = new_name;
    if (!new_name.empty()) contents.access.grants.insert(std::move(grant));
  }
}

void grant_defaults(Contents& contents, const RelationName& object) {
  using enum DefaultGrant::On;
  Access& access = contents.access;
  const Relation* relation = contents.find(object);
  const DefaultGrant::On on = relation == nullptr ? kSchemas : (relation->sequence() != nullptr ? kSequences : kTables);
  const std::string creator = relation != nullptr ? std::string(relation->owner()) : access.schema_owner(object.schema);
  for (const DefaultGrant& grant : access.default_grants) {
    if (grant.creator == creator && grant.on == on && (grant.schema.empty() || grant.schema == object.schema))
      access.grants.insert({object, grant.grantee, grant.privilege});
  }
}

std::vector<std::pair<RelationName, std::string>> policies_reading(const Access& access, const RelationName& relation) {
  std::vector<std::pair<RelationName, std::string>> found;
  for (const auto& [table, security] : access.row_security) {
    for (const auto& [name, policy] : security.policies) {
      if (std::ranges::count(policy.visible.reads, relation) + std::ranges::count(policy.check.reads, relation) > 0)
        found.emplace_back(table, name);
    }
  }
  return found;
}

void erase_policy(Contents& contents, const RelationName& table, const std::string& policy) {
  RowSecurity& security = contents.access.row_security[table];
  security.policies.erase(policy);
  contents.comments.erase({table, Subject::Kind::kPolicy, policy});
  if (security == RowSecurity()) contents.access.row_security.erase(table);
}

}  // namespace tenon::catalog
