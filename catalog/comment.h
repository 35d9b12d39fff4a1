// The texts of COMMENT ON.
#pragma once

#include "catalog/access.h"

namespace tenon::catalog {

// What a comment is on.
struct Subject {
  // The numbers are stored.
  enum class Kind : uint8_t {
    kRelation,
    kColumn,
    kConstraint,
    kIndex,
    kPolicy,
    kSchema,
    kType,
    kServer,
    kRole,
    kDatabase
  };

  // A relation, also for its parts; a type; or a schema, with an empty name. It is empty for the other kinds.
  RelationName object;
  Kind kind = Kind::kRelation;
  std::string part;  // the name of the column, constraint, index, policy, server or role

  auto operator<=>(const Subject&) const = default;
};

struct Comment {
  Subject subject;
  std::string text;
  bool is_imported = false;  // so the next IMPORT FOREIGN SCHEMA may change it

  bool operator==(const Comment&) const = default;
};

}  // namespace tenon::catalog
