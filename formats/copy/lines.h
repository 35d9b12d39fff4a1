// PostgreSQL's own formats of COPY: text, CSV and binary.
#pragma once

#include "source/options.h"
#include "vector/vector.h"

namespace tenon::connectors::copy {

struct Format {
  enum class Kind : uint8_t { kText, kCsv, kBinary };
  enum class Header : uint8_t { kNo, kYes, kMatch, kIfNamesMatch };

  Kind kind = Kind::kText;
  Header header = Header::kNo;
  char delimiter = '\t';
  char quote = '"';
  char escape = '"';
  std::string null = "\\N";
  // By column, or empty.
  std::vector<bool> forces_quote;
  std::vector<bool> forces_not_null;
  std::vector<bool> forces_null;

  // The three that list columns part their names by a NUL. Throws for an option that does not fit.
  [[nodiscard]] static Format from(const Options& options, std::span<const Column> columns, bool is_input);
};

inline constexpr std::string_view kBinarySignature{"PGCOPY\n\377\r\n\0", 11};

// What comes before and after the rows. Either may be empty.
[[nodiscard]] std::string first_bytes(const Format& format, std::span<const Column> columns);
[[nodiscard]] std::string last_bytes(const Format& format);
// In text or CSV. BinaryRows has the other format's.
void append_line(std::string& out, const Format& format, const Batch& rows, size_t row, const TimeZone& zone);

}  // namespace tenon::connectors::copy
