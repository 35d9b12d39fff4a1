#pragma once

#include <list>
#include <mutex>

#include "engine/rights.h"

namespace tenon::engine {

class Listing;

// The last few Listings that statements have made, each with all that it depends on.
struct RecentListings {
  struct Entry {
    std::vector<std::weak_ptr<const void>> snapshots;
    Rights rights;
    std::vector<std::string> search_path;
    std::shared_ptr<const Listing> listing;
  };

  std::mutex mutex;
  std::list<Entry> entries;  // the last used comes first
};

}  // namespace tenon::engine
