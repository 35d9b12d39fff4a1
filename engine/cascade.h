// Tells the user what else a statement has dropped.
#pragma once

#include "engine/name_lookup.h"

namespace tenon::engine {

class Cascade {
 public:
  // Make it before anything is dropped.
  explicit Cascade(NameLookup& names)
      : names_(names), stored_(names.catalog().contents()), temporary_(names.temporary()) {}

  // Gives a notice for each thing that has gone since, but for those relations and their own parts.
  void report(const std::vector<Located>& named = {}) const;

 private:
  NameLookup& names_;
  const catalog::Contents& stored_;
  const catalog::Contents& temporary_;
};

}  // namespace tenon::engine
