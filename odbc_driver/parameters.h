#pragma once

#include <deque>

#include "odbc_driver/descriptor.h"
#include "odbc_driver/from_c.h"
#include "odbc_driver/wait.h"

namespace tenon::odbc {

// The parameters of one execution: a set of values for each row of the bound arrays.
// Call order: while next_missing() gives a token, put_data(); then take().
class Parameters {
 public:
  // Reads the application's buffers now. Throws 07002 if a marker has none.
  Parameters(const Descriptor& buffers, const Descriptor& types, size_t marker_count);

  [[nodiscard]] size_t set_count() const { return ignored_.size(); }
  [[nodiscard]] bool is_ignored(size_t set) const { return ignored_[set]; }

  // Values that the application gives at execution.
  [[nodiscard]] bool has_missing() const { return !missing_.empty(); }
  // Ends the value in progress, and gives the application's token for the next.
  [[nodiscard]] std::optional<SQLPOINTER> next_missing();
  void put_data(const void* data, SQLLEN length);

  // Converts `count` values of a set.
  [[nodiscard]] Arguments take(size_t set, size_t first, size_t count, Diagnostics& diagnostics);

 private:
  struct Marker {
    CType c_type;
    SQLSMALLINT sql_type;
    BoundSize size;
  };
  struct Missing {
    size_t index;  // in `values_`
    SQLPOINTER token;
    size_t pieces = 0;
  };

  void read(size_t index, const BoundArray& array, size_t set);

  std::vector<Marker> markers_;
  std::vector<bool> ignored_;
  std::vector<std::optional<std::string>> values_;  // set by set, in their C types
  std::deque<Missing> missing_;
  bool receiving_ = false;  // the first of `missing_`
};

}  // namespace tenon::odbc
