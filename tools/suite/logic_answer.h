// How a query's rows are written in a sqllogictest file.
#pragma once

#include "tools/suite/connection.h"
#include "tools/suite/logic_record.h"

namespace tenon::tools {

enum class AnswerStyle : uint8_t {
  kValues,       // SQLite's: a value a line, in printable ASCII, with every I and R made a number
  kRows,         // a row a line; numbers in I and R columns as in kValues, and all else as it prints
  kPrintedRows,  // DuckDB's: a row a line, and every value as it prints
};

// In the order that the record's sort mode gives. The answer has the record's number of columns.
[[nodiscard]] Lines render_answer(const Answer& answer, const LogicRecord& record, AnswerStyle style);

// "N values hashing to MD5"
[[nodiscard]] std::string hash_line(const Lines& values);
[[nodiscard]] bool is_hashed(const Lines& answer);

}  // namespace tenon::tools
