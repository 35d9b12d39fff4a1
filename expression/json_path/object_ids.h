// The ids that keyvalue() gives to objects.
#pragma once

#include <unordered_map>

#include "types/json/jsonb.h"

namespace tenon::expression {

// As in PostgreSQL, an id is the number of the value that the object lies in, times 10^10, plus the offset that the
// object has in PostgreSQL's stored form of that value.
class ObjectIds {
 public:
  // Returns its number.
  uint32_t add_source(Jsonb value);
  [[nodiscard]] int64_t id_of(Jsonb object, uint32_t source);
  void clear();

 private:
  // Returns the offset of the value's end.
  size_t lay_out(Jsonb value, size_t offset);

  std::vector<Jsonb> sources_;
  std::unordered_map<const char*, size_t> offsets_;
};

}  // namespace tenon::expression
