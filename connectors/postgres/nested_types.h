// A server's arrays, enums and composite types, as Tenon's own.
#pragma once

#include <map>

#include "connectors/postgres/client.h"

namespace tenon::connectors::postgres {

struct SourceType {
  Type type;
  bool has_binary_form = true;  // else some part of it is known only by its text
};

class NestedTypes {
 public:
  // Tells how a type that is none of the three is read.
  using Scalar = std::function<SourceType(uint32_t oid, int modifier)>;

  // Asks the server about the types of the columns, unless all are plainly scalars.
  NestedTypes(Client& client, const Result& columns, Scalar scalar);
  // Nothing for a scalar, and for a type that Tenon could not hold.
  [[nodiscard]] std::optional<SourceType> find(uint32_t oid, int modifier) const;

 private:
  struct Part {
    std::string name;
    uint32_t oid;
    int modifier;
  };
  struct Description {
    char kind;  // a for an array, and else pg_type's typtype
    std::string name;
    std::string qualified_name;
    std::vector<Part> parts;  // the element, the base of a domain, the fields or the labels
  };

  [[nodiscard]] SourceType resolve(uint32_t oid, int modifier, size_t depth) const;

  Scalar scalar_;
  std::map<uint32_t, Description> described_;
};

}  // namespace tenon::connectors::postgres
