#include "tools/suite/logic_record.h"

#include <re2/re2.h>

#include <utility>

#include "core/error.h"

namespace tenon::tools {
namespace {

using Kind = LogicRecord::Kind;

Error bad_record(size_t line, std::string_view fault) { return {SqlState::kSyntaxError, "line {}: {}", line, fault}; }

void parse_query_header(const std::string& header, LogicRecord& record) {
  static const RE2 form(R"(query\s+([IRT]+)(?:\s+(nosort|rowsort|valuesort))?(?:\s+([^#\s]\S*))?\s*(?:#.*)?)");
  std::string sort;
  if (!RE2::FullMatch(header, form, &record.types, &sort, &record.label)) {
    throw bad_record(record.line, "not a query's header")
        .hint(
            "Write query, then I, R or T for each column, then optionally nosort, rowsort or valuesort, and a label.");
  }
  record.kind = Kind::kQuery;
  record.sort = sort == "rowsort" ? SortMode::kRows : sort == "valuesort" ? SortMode::kValues : SortMode::kNone;
}

void parse_header(const std::string& header, LogicRecord& record) {
  static const RE2 success(R"(statement\s+ok\s*(?:#.*)?)");
  static const RE2 failure(R"((?:statement|query)\s+error(?:\s+(.*?))?\s*)");
  static const RE2 threshold(R"(hash-threshold\s+(\d+)\s*(?:#.*)?)");
  static const RE2 halt(R"(halt\s*(?:#.*)?)");
  if (RE2::FullMatch(header, success)) {
    record.kind = Kind::kStatement;
  } else if (RE2::FullMatch(header, failure, &record.error_pattern)) {
    record.kind = Kind::kError;
    if (const RE2 pattern(record.error_pattern, RE2::Quiet); !pattern.ok()) {
      throw bad_record(record.line, "the error pattern is not a regular expression: " + pattern.error())
          .hint("Put a backslash before each punctuation mark that stands for itself.");
    }
  } else if (header.starts_with("query")) {
    parse_query_header(header, record);
  } else if (RE2::FullMatch(header, threshold, &record.hash_threshold)) {
    record.kind = Kind::kHashThreshold;
  } else if (RE2::FullMatch(header, halt)) {
    record.kind = Kind::kHalt;
  } else {
    throw bad_record(record.line, fmt::format("\"{}\" does not begin a record", header))
        .hint(
            "A record begins with statement ok, statement error, query, hash-threshold or halt, and a blank line "
            "ends it.");
  }
}

// Reads from the line after the header, and returns the index of the line after the record.
size_t parse_body(const Lines& lines, size_t next, LogicRecord& record) {
  Lines sql;
  for (; next < lines.size() && !is_blank(lines[next]); ++next) {
    if (record.has_answer) {
      record.answer.push_back(lines[next]);
    } else if (lines[next] == "----") {
      record.has_answer = true;
    } else if (!lines[next].starts_with('#')) {
      sql.push_back(lines[next]);
    }
  }
  if (sql.empty()) throw bad_record(record.line, "the record has no SQL").hint("Put it on the lines after the header.");
  if (record.kind == Kind::kStatement && record.has_answer) {
    throw bad_record(record.line, "a statement has no answer").hint("Make the record a query.");
  }
  record.sql = join(sql, "\n");
  return next;
}

}  // namespace

std::vector<LogicRecord> parse_logic_records(const Lines& lines) {
  static const RE2 condition(R"((skipif|onlyif)\s+(\S+).*)");
  std::vector<LogicRecord> records;
  LogicRecord record;
  for (size_t next = 0; next < lines.size();) {
    const std::string& line = lines[next++];
    if (is_blank(line) || line.starts_with('#')) continue;
    if (std::string word, name; RE2::FullMatch(line, condition, &word, &name)) {
      (word == "skipif" ? record.skip_if : record.only_if).push_back(name);
      continue;
    }
    record.line = next;
    parse_header(line, record);
    if (record.kind != Kind::kHalt && record.kind != Kind::kHashThreshold) next = parse_body(lines, next, record);
    record.end = next;
    records.push_back(std::exchange(record, {}));
  }
  return records;
}

}  // namespace tenon::tools
