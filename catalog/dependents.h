// What a relation takes with it when it is dropped.
#pragma once

#include "catalog/attachments.h"

namespace tenon::catalog {

// What becomes of the objects that depend on a dropped one: an error (2BP01), or they go too.
enum class Dependents : uint8_t { kRestrict, kCascade };

// "view public.v"
[[nodiscard]] std::string describe(const Relation& relation);
// `dropped` is like "table t", and `dependent` like "view v".
[[nodiscard]] Error still_needed(std::string_view dropped, std::string_view dependent);

// Drops `names` all at once, so that they may depend on each other, with their attachments and the sequences of
// their columns. Views and policies that read them go too, and tables lose the foreign keys, defaults and checks that
// name them. `names` may be of another Contents. Returns them with all that has gone.
std::set<RelationName> drop_relations(Contents& contents, std::set<RelationName> names, Dependents dependents,
                                      std::string_view dropped);

}  // namespace tenon::catalog
