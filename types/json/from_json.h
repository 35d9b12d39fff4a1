// Makes rows from JSON objects, field by field of the same name, and arrays from JSON arrays.
#pragma once

#include "types/arrays/array.h"
#include "types/json/form.h"

namespace tenon {

class RecordFiller {
 public:
  RecordFiller(JsonForm& form, const TimeZone& zone) : form_(form), options_{zone, false} {}

  // The fields that `object` lacks are those of `base`.
  void append_row(std::string& out, const Type& type, Stored object, Item base);
  void append_rows(std::string& out, const Type& type, Stored array, Item base);
  // Of any type. The value is not JSON's null.
  void append_value(std::string& out, const Type& type, Stored value, Item base);

 private:
  struct Elements {
    Packer values;
    Dimensions dimensions;
    bool has_all_dimensions = false;
  };

  void add(Packer& items, const Type& type, Stored value, Item base);
  void collect(Elements& elements, const Type& type, Stored array, size_t level);

  JsonForm& form_;
  CastOptions options_;
};

}  // namespace tenon
