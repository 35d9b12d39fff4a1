// What is kept under an object's name, beside its definition: grants, policies and comments. None of it may outlive
// the object, or it would fall to the next of that name.
#pragma once

#include "catalog/snapshot.h"

namespace tenon::catalog {

// The grants on the object and its columns.
[[nodiscard]] std::vector<Grant> grants_on(const std::set<Grant>& grants, const RelationName& object);
// The comments on the object and its parts.
[[nodiscard]] std::vector<Comment> comments_within(const Contents& contents, const RelationName& object);

// Whether a grant's object exists.
[[nodiscard]] bool has_object(const Contents& contents, const RelationName& object);
// Removes all whose object or role is gone, after two transactions have been merged.
void prune_access(Contents& contents);

// In these three, the object may be a schema.
void erase_attachments(Contents& contents, const RelationName& object);
void move_attachments(Contents& contents, const RelationName& from, const RelationName& to);
// Removes those of the parts that it no longer has.
void prune_attachments(Contents& contents, const RelationName& object);
// Moves those of one part, such as a column, to its new name. An empty one removes them.
void rename_attached_part(Contents& contents, const Subject& part, const std::string& new_name);

// Gives a new relation or schema the default privileges of its owner.
void grant_defaults(Contents& contents, const RelationName& object);
// The policies whose subqueries name the relation, each as its table and its name.
[[nodiscard]] std::vector<std::pair<RelationName, std::string>> policies_reading(const Access& access,
                                                                                 const RelationName& relation);
// Also forgets a table that has nothing left to say of row security.
void erase_policy(Contents& contents, const RelationName& table, const std::string& policy);

}  // namespace tenon::catalog
