// The filters that a table's option `parameters` lets a scan send.
#pragma once

#include "connectors/rest/listing.h"

namespace tenon::connectors::rest {

class SentFilters {
 public:
  SentFilters() = default;
  // Throws if a parameter's column is missing, or has a type whose equal values are not spelt alike.
  SentFilters(const Resource& resource, const std::vector<Column>& columns);

  [[nodiscard]] bool can_send(const Filter& filter) const;
  [[nodiscard]] std::string added_to(std::string url, const std::vector<Filter>& filters) const;

 private:
  struct Mapped {
    size_t column;
    Parameter parameter;

    [[nodiscard]] bool takes(const Filter& filter) const;
  };

  std::vector<Mapped> mapped_;
};

}  // namespace tenon::connectors::rest
