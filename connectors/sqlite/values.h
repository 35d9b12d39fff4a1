#pragma once

#include "connectors/sqlite/schema.h"

namespace tenon::connectors::sqlite {

// Stores column `position` of the statement's row in `vector`, which has the source column's type.
// False if the value does not fit that type.
[[nodiscard]] bool read_value(const Statement& statement, int position, const SourceColumn& source, Vector& vector,
                              size_t row);

// The same for a text.
[[nodiscard]] bool read_text(std::string_view text, Vector& vector, size_t row);

// Finds the narrowest type for the values of a column that declares none.
class TypeGuess {
 public:
  void see(const Statement& statement, int position);
  [[nodiscard]] Type type() const;

 private:
  bool has_integer_ = false;
  bool has_wide_integer_ = false;  // that a double cannot hold
  bool has_float_ = false;
  bool has_text_ = false;
  bool has_blob_ = false;
};

}  // namespace tenon::connectors::sqlite
