// Passes nested values by the shapes that earlier ones had, so that only their strings and numbers are read.
//
// A state stands for the end of one such value, within certain open brackets. A lead that was valid there once is valid
// there again, and tells the next state.
#pragma once

#include <map>

#include "formats/json/lead.h"
#include "formats/json/walker.h"

namespace tenon::connectors::json {

class Shapes {
 public:
  // For the values of one key.
  [[nodiscard]] uint32_t add_start();
  // As Walker::skip_value, for an array or an object.
  const char* skip(Walker& walker, const char* at, uint32_t start);

 private:
  static constexpr uint32_t kEnd = UINT32_MAX;

  struct Step {
    Lead lead;
    uint32_t next = kEnd;
    bool is_loose = false;
  };

  const char* follow(Walker& walker, const char* at, uint32_t state) const;
  void learn(std::string_view value, uint32_t state, bool is_loose);

  std::vector<std::vector<Step>> steps_;                            // by state
  std::map<std::pair<std::string, std::string>, uint32_t> states_;  // by the open brackets, and the lead to them
  int64_t credit_ = 256;  // learning stops where it does not pay, as in objects whose keys are data
};

}  // namespace tenon::connectors::json
