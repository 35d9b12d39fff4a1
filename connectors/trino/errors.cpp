#include "connectors/trino/errors.h"

#include <map>

#include "core/names.h"

namespace tenon::connectors::trino {
namespace {

constexpr std::string_view kOwnFailure = "SQLSTATE ";
constexpr size_t kCodeLength = 5;

SqlState state_of(const std::string& name) {
  static const std::map<std::string, SqlState> kStates{
      {"SYNTAX_ERROR", SqlState::kSyntaxError},
      {"PERMISSION_DENIED", SqlState::kInsufficientPrivilege},
      {"NOT_SUPPORTED", SqlState::kFeatureNotSupported},
      {"CATALOG_NOT_FOUND", SqlState::kUndefinedObject},
      {"SCHEMA_NOT_FOUND", SqlState::kInvalidSchemaName},
      {"TABLE_NOT_FOUND", SqlState::kUndefinedTable},
      {"COLUMN_NOT_FOUND", SqlState::kUndefinedColumn},
      {"FUNCTION_NOT_FOUND", SqlState::kUndefinedFunction},
      {"TABLE_ALREADY_EXISTS", SqlState::kDuplicateTable},
      {"TYPE_MISMATCH", SqlState::kDatatypeMismatch},
      {"DIVISION_BY_ZERO", SqlState::kDivisionByZero},
      {"NUMERIC_VALUE_OUT_OF_RANGE", SqlState::kNumericValueOutOfRange},
      {"INVALID_CAST_ARGUMENT", SqlState::kDataException},
      {"INVALID_FUNCTION_ARGUMENT", SqlState::kInvalidParameterValue},
      {"CONSTRAINT_VIOLATION", SqlState::kNotNullViolation},
      {"SUBQUERY_MULTIPLE_ROWS", SqlState::kCardinalityViolation},
      {"QUERY_TEXT_TOO_LARGE", SqlState::kProgramLimitExceeded},
      {"QUERY_HAS_TOO_MANY_STAGES", SqlState::kStatementTooComplex},
      {"EXCEEDED_GLOBAL_MEMORY_LIMIT", SqlState::kOutOfMemory},
      {"EXCEEDED_LOCAL_MEMORY_LIMIT", SqlState::kOutOfMemory},
      {"CLUSTER_OUT_OF_MEMORY", SqlState::kOutOfMemory},
      {"SERVER_STARTING_UP", SqlState::kUnableToConnect},
      {"SERVER_SHUTTING_DOWN", SqlState::kConnectionFailure},
      {"NO_NODES_AVAILABLE", SqlState::kConnectionFailure},
      {"REMOTE_HOST_GONE", SqlState::kConnectionFailure},
      {"REMOTE_TASK_ERROR", SqlState::kConnectionFailure},
      {"REMOTE_TASK_MISMATCH", SqlState::kConnectionFailure},
      {"TOO_MANY_REQUESTS_FAILED", SqlState::kConnectionFailure},
      {"PAGE_TRANSPORT_ERROR", SqlState::kConnectionFailure},
      {"PAGE_TRANSPORT_TIMEOUT", SqlState::kConnectionFailure}};
  const auto found = kStates.find(name);
  return found == kStates.end() ? SqlState::kSourceError : found->second;
}

}  // namespace

Error error_of(const std::string& name, const std::string& message) {
  const size_t own_start = kOwnFailure.size() + kCodeLength + 1;
  if (name == "GENERIC_USER_ERROR" && message.starts_with(kOwnFailure) && message.size() > own_start)
    return {SqlState(message.substr(kOwnFailure.size(), kCodeLength)), "{}", message.substr(own_start)};
  // Between numbers, a cast can fail only for want of digits.
  const bool is_overflow = name == "INVALID_CAST_ARGUMENT" && message.starts_with("Cannot cast") &&
                           !message.starts_with("Cannot cast VARCHAR") && !message.starts_with("Cannot cast '");
  return Error(is_overflow ? SqlState::kNumericValueOutOfRange : state_of(name), "{}", message.empty() ? name : message)
      .detail("Trino's name for the error is {}.", name);
}

std::string failure(SqlState state, std::string_view message) {
  return fmt::format("fail({})", enquote(fmt::format("{}{} {}", kOwnFailure, state.code(), message), '\''));
}

}  // namespace tenon::connectors::trino
