// Reads json and jsonb alike, so that each of their functions is written once.
#pragma once

#include "types/json/reader.h"

namespace tenon {

// One serves a batch. A part of a value has the type of the whole, and lies within it.
class JsonForm {
 public:
  struct Member {
    std::string key;
    Stored value;
  };

  static std::unique_ptr<JsonForm> of(TypeId type);
  virtual ~JsonForm() = default;

  // Call it before any string of a value is read. It throws if one of them cannot be text.
  [[nodiscard]] virtual Stored checked(Stored whole) = 0;
  [[nodiscard]] virtual JsonKind kind(Stored value) const = 0;
  // These three are of an array or an object. Only an array has elements, and a negative index counts from its end.
  [[nodiscard]] virtual size_t size(Stored container) = 0;
  [[nodiscard]] virtual std::vector<Member> members(Stored container) = 0;
  [[nodiscard]] virtual Item element(Stored container, int64_t index) = 0;
  // Nothing unless it is an object that has the key.
  [[nodiscard]] virtual Item field(Stored value, std::string_view key) = 0;
  // These two last until the next call. `text` is what ->> gives.
  [[nodiscard]] virtual std::string_view json(Stored value) = 0;
  [[nodiscard]] virtual Item text(Stored value) = 0;
};

// Throws 22023.
void require_kind(JsonKind found, JsonKind wanted, std::string_view function);

}  // namespace tenon
