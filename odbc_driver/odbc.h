// ODBC's declarations, and the SQLSTATEs that the driver raises itself.
#pragma once

#include <sql.h>
#include <sqlext.h>

#include "core/error.h"

namespace tenon::odbc {

static_assert(sizeof(SQLWCHAR) == sizeof(char16_t));

inline constexpr SqlState kGeneralWarning{"01000"};
inline constexpr SqlState kTruncated{"01004"};
inline constexpr SqlState kIgnoredKey{"01S00"};
inline constexpr SqlState kOptionChanged{"01S02"};
inline constexpr SqlState kFractionLost{"01S07"};
inline constexpr SqlState kUnboundParameter{"07002"};
inline constexpr SqlState kForbiddenConversion{"07006"};
inline constexpr SqlState kBadIndex{"07009"};
inline constexpr SqlState kNotConnected{"08003"};
inline constexpr SqlState kLinkFailure{"08S01"};
inline constexpr SqlState kIndicatorRequired{"22002"};
inline constexpr SqlState kBadCastText{"22018"};
inline constexpr SqlState kBadCursorState{"24000"};
inline constexpr SqlState kBadCType{"HY003"};
inline constexpr SqlState kBadSqlType{"HY004"};
inline constexpr SqlState kCanceled{"HY008"};
inline constexpr SqlState kNullPointer{"HY009"};
inline constexpr SqlState kSequenceError{"HY010"};
inline constexpr SqlState kReadOnlyDescriptor{"HY016"};
inline constexpr SqlState kAutomaticDescriptor{"HY017"};
inline constexpr SqlState kValueInPieces{"HY019"};
inline constexpr SqlState kNullInPieces{"HY020"};
inline constexpr SqlState kBadAttributeValue{"HY024"};
inline constexpr SqlState kBadLength{"HY090"};
inline constexpr SqlState kBadField{"HY091"};
inline constexpr SqlState kBadAttribute{"HY092"};
inline constexpr SqlState kBadInfoType{"HY096"};
inline constexpr SqlState kNotImplemented{"HYC00"};
inline constexpr SqlState kTimedOut{"HYT00"};

[[nodiscard]] inline Error not_implemented(std::string_view feature) {
  return {kNotImplemented, "{} is not supported", feature};
}

// For ODBC's many optional output arguments.
template <typename To, typename From>
void store(To* out, From value) {
  if (out != nullptr) *out = static_cast<To>(value);
}

// An integer attribute arrives in the pointer argument itself.
template <typename T = SQLULEN>
[[nodiscard]] T as_integer(SQLPOINTER value) {
  return static_cast<T>(reinterpret_cast<uintptr_t>(value));
}

}  // namespace tenon::odbc
