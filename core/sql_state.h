#pragma once

#include <array>
#include <string_view>

namespace tenon {

// A five-character SQLSTATE. The names and codes are PostgreSQL's.
class SqlState {
 public:
  constexpr explicit SqlState(std::string_view code) { code.copy(code_.data(), code_.size()); }
  [[nodiscard]] constexpr std::string_view code() const { return {code_.data(), code_.size()}; }
  constexpr bool operator==(const SqlState&) const = default;

#define TENON_SQL_STATES(X)                  \
  X(kConnectionFailure, "08006")             \
  X(kCommitInDoubt, "08007")                 \
  X(kUnableToConnect, "08001")               \
  X(kProtocolViolation, "08P01")             \
  X(kFeatureNotSupported, "0A000")           \
  X(kInvalidGrantOperation, "0LP01")         \
  X(kCardinalityViolation, "21000")          \
  X(kDataException, "22000")                 \
  X(kStringDataRightTruncation, "22001")     \
  X(kNumericValueOutOfRange, "22003")        \
  X(kNullValueNotAllowed, "22004")           \
  X(kInvalidDatetimeFormat, "22007")         \
  X(kDatetimeFieldOverflow, "22008")         \
  X(kInvalidTimeZoneDisplacement, "22009")   \
  X(kSubstringError, "22011")                \
  X(kDivisionByZero, "22012")                \
  X(kInvalidFrameOffset, "22013")            \
  X(kInvalidArgumentForNtile, "22014")       \
  X(kSequenceLimitExceeded, "2200H")         \
  X(kIntervalFieldOverflow, "22015")         \
  X(kInvalidArgumentForNthValue, "22016")    \
  X(kInvalidRegularExpression, "2201B")      \
  X(kInvalidArgumentForLog, "2201E")         \
  X(kInvalidArgumentForPower, "2201F")       \
  X(kInvalidArgumentForWidthBucket, "2201G") \
  X(kInvalidRowCountInLimit, "2201W")        \
  X(kInvalidRowCountInOffset, "2201X")       \
  X(kCharacterNotInRepertoire, "22021")      \
  X(kInvalidParameterValue, "22023")         \
  X(kInvalidEscapeSequence, "22025")         \
  X(kArraySubscriptError, "2202E")           \
  X(kInvalidJsonDatetime, "22031")           \
  X(kInvalidJsonSubscript, "22033")          \
  X(kNonNumericJsonItem, "22036")            \
  X(kSingletonJsonItemRequired, "22038")     \
  X(kJsonArrayNotFound, "22039")             \
  X(kJsonMemberNotFound, "2203A")            \
  X(kJsonNumberNotFound, "2203B")            \
  X(kJsonObjectNotFound, "2203C")            \
  X(kInvalidTextRepresentation, "22P02")     \
  X(kInvalidBinaryRepresentation, "22P03")   \
  X(kBadFileFormat, "22P04")                 \
  X(kUntranslatableCharacter, "22P05")       \
  X(kNotNullViolation, "23502")              \
  X(kForeignKeyViolation, "23503")           \
  X(kUniqueViolation, "23505")               \
  X(kCheckViolation, "23514")                \
  X(kActiveTransaction, "25001")             \
  X(kReadOnlyTransaction, "25006")           \
  X(kNoActiveTransaction, "25P01")           \
  X(kInFailedTransaction, "25P02")           \
  X(kInvalidStatementName, "26000")          \
  X(kInvalidAuthorization, "28000")          \
  X(kInvalidPassword, "28P01")               \
  X(kDependentObjectsStillExist, "2BP01")    \
  X(kInvalidCursorName, "34000")             \
  X(kInvalidSavepoint, "3B001")              \
  X(kInvalidSchemaName, "3F000")             \
  X(kSerializationFailure, "40001")          \
  X(kDeadlockDetected, "40P01")              \
  X(kInsufficientPrivilege, "42501")         \
  X(kSyntaxError, "42601")                   \
  X(kCollationMismatch, "42P21")             \
  X(kInvalidName, "42602")                   \
  X(kDuplicateColumn, "42701")               \
  X(kAmbiguousColumn, "42702")               \
  X(kUndefinedColumn, "42703")               \
  X(kUndefinedObject, "42704")               \
  X(kDuplicateObject, "42710")               \
  X(kDuplicateAlias, "42712")                \
  X(kAmbiguousFunction, "42725")             \
  X(kGroupingError, "42803")                 \
  X(kDatatypeMismatch, "42804")              \
  X(kWrongObjectType, "42809")               \
  X(kInvalidForeignKey, "42830")             \
  X(kCannotCoerce, "42846")                  \
  X(kUndefinedFunction, "42883")             \
  X(kGeneratedAlways, "428C9")               \
  X(kReservedName, "42939")                  \
  X(kUndefinedTable, "42P01")                \
  X(kUndefinedParameter, "42P02")            \
  X(kDuplicateCursor, "42P03")               \
  X(kDuplicateStatement, "42P05")            \
  X(kDuplicateSchema, "42P06")               \
  X(kDuplicateTable, "42P07")                \
  X(kAmbiguousAlias, "42P09")                \
  X(kInvalidColumnReference, "42P10")        \
  X(kInvalidTableDefinition, "42P16")        \
  X(kInvalidObjectDefinition, "42P17")       \
  X(kIndeterminateDatatype, "42P18")         \
  X(kInvalidRecursion, "42P19")              \
  X(kWindowingError, "42P20")                \
  X(kDiskFull, "53100")                      \
  X(kOutOfMemory, "53200")                   \
  X(kTooManyConnections, "53300")            \
  X(kProgramLimitExceeded, "54000")          \
  X(kStatementTooComplex, "54001")           \
  X(kTooManyColumns, "54011")                \
  X(kObjectNotInPrerequisiteState, "55000")  \
  X(kObjectInUse, "55006")                   \
  X(kCannotChangeSetting, "55P02")           \
  X(kLockNotAvailable, "55P03")              \
  X(kQueryCanceled, "57014")                 \
  X(kAdminShutdown, "57P01")                 \
  X(kIoError, "58030")                       \
  X(kUndefinedFile, "58P01")                 \
  X(kSourceError, "HV000")                   \
  X(kInvalidOptionName, "HV00D")             \
  X(kInternalError, "XX000")                 \
  X(kDataCorrupted, "XX001")

#define TENON_DECLARE(name, code) static const SqlState name;
  TENON_SQL_STATES(TENON_DECLARE)
#undef TENON_DECLARE

 private:
  std::array<char, 5> code_{};
};

#define TENON_DEFINE(name, code) inline constexpr SqlState SqlState::name{code};
TENON_SQL_STATES(TENON_DEFINE)
#undef TENON_DEFINE
#undef TENON_SQL_STATES

}  // namespace tenon
