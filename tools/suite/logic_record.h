// The records of a sqllogictest file.
#pragma once

#include "tools/suite/text_file.h"

namespace tenon::tools {

enum class SortMode : uint8_t { kNone, kRows, kValues };

struct LogicRecord {
  enum class Kind : uint8_t { kStatement, kError, kQuery, kHashThreshold, kHalt };

  Kind kind = Kind::kStatement;
  size_t line = 0;  // of the header, from 1
  std::vector<std::string> skip_if;
  std::vector<std::string> only_if;
  std::string sql;
  std::string error_pattern;
  std::string types;
  SortMode sort = SortMode::kNone;
  std::string label;
  size_t hash_threshold = 0;
  bool has_answer = false;  // whether there is a line of dashes
  Lines answer;
  size_t end = 0;  // the index of the first line after the record
};

// Throws 42601, with the line, for anything that is not a record.
[[nodiscard]] std::vector<LogicRecord> parse_logic_records(const Lines& lines);

}  // namespace tenon::tools
