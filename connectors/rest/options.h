// What the options of a REST server and of its tables say.
#pragma once

#include "io/http/request.h"
#include "source/options.h"
#include "source/table.h"

namespace tenon::connectors::rest {

// How the page after one is found. A path is the keys that lead to a value in the answer, parted by dots.
struct Paging {
  enum class Kind : uint8_t { kLinkHeader, kNone, kLink, kCursor, kPageNumber, kOffset };

  Kind kind = Kind::kLinkHeader;
  std::string path;       // of the link or the cursor
  std::string parameter;  // that takes the cursor, the number or the offset
  std::string has_more;   // the path of a boolean, or empty
  uint64_t first_page = 1;
  uint64_t most_pages = 10'000;

  [[nodiscard]] bool counts() const { return kind == Kind::kPageNumber || kind == Kind::kOffset; }
};

// The server gives at least the records for which `column comparison value` holds, when it is sent `name=value`.
struct Parameter {
  std::string column;
  Comparison comparison = Comparison::kEqual;
  std::string name;
};

struct Endpoint {
  std::string path;                    // from the server's url on, and percent-encoded
  std::optional<std::string> records;  // the path of their array; empty if the answer is itself one record
  Paging paging;
  std::vector<Parameter> parameters;
};

// These two throw for a bad option. The request's url is the server's, and ends in a slash.
[[nodiscard]] http::Request parse_server(const Options& options, bool reads_environment);
[[nodiscard]] Endpoint parse_endpoint(const Options& options);

// With every character encoded that no URL may hold.
[[nodiscard]] std::string as_url_text(std::string_view text);
[[nodiscard]] std::string with_parameter(const std::string& url, std::string_view name, std::string_view value);

}  // namespace tenon::connectors::rest
