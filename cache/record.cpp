#include "cache/record.h"

#include <charconv>

namespace tenon::cache {

std::string make_record(const std::vector<std::string>& fields) {
  std::string record;
  for (const std::string& field : fields) record.append(std::to_string(field.size())).append(":").append(field);
  return record;
}

std::vector<std::string> read_record(std::string_view record) {
  std::vector<std::string> fields;
  for (size_t length = 0; !record.empty(); record.remove_prefix(length)) {
    const auto [end, status] = std::from_chars(record.begin(), record.end(), length);
    if (status != std::errc() || static_cast<size_t>(record.end() - end) <= length) break;
    record.remove_prefix(end + 1 - record.begin());
    fields.emplace_back(record.substr(0, length));
  }
  return fields;
}

}  // namespace tenon::cache
