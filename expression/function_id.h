// Names the overloads whose meaning the planner or a dialect relies on. Two spellings of one function have one id, and
// two meanings of one spelling never do, so a new overload is unknown to all until it is given an id.
#pragma once

#include <cstdint>

namespace tenon::expression {

enum class FunctionId : uint8_t {
  kOther,

  // Of any type.
  kEqual,
  kNotEqual,
  kLess,
  kGreater,
  kLessEqual,
  kGreaterEqual,
  kNotDistinct,
  kIn,
  kIsNull,
  kIsNotNull,
  kNot,
  kCast,
  kNullIf,
  kGreatest,
  kLeast,
  kOnlyValue,  // the value of a scalar subquery, and how many rows that gave

  // Of numbers.
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kModulo,
  kPlus,
  kNegate,
  kAbs,
  kRound,
  kTruncate,
  kFloor,
  kCeiling,

  // Of text.
  kLike,
  kNotLike,
  kConcatenate,
  kLength,
  kPosition,
  kStartsWith,
  kSubstring,
  kLeft,
  kTrimBoth,
  kTrimStart,
  kTrimEnd,
  kReplace,
  kReverse,
  kLower,
  kUpper,
  kMd5,

  // Of dates and of timestamps of both kinds.
  kAddDays,
  kSubtractDays,
  kDaysBetween,
  kAddInterval,
  kSubtractInterval,
  kExtract,
  kTruncateTime,  // in the session's zone
  kBinTime,
  kAtTimeZone,  // with the zone's name

  // Of json and jsonb.
  kJsonMember,
  kJsonMemberText,
  kJsonAtPath,
  kJsonAtPathText,
  kJsonContains,
  kJsonIsContained,
  kJsonHasKey,
  kJsonHasAnyKey,
  kJsonHasAllKeys,

  // Of networks.
  kIsSubnet,
  kIsSubnetOrEqual,
  kIsSupernet,
  kIsSupernetOrEqual,
  kNetworksOverlap,

  // Of arrays.
  kArrayContains,
  kArrayIsContained,
  kArraysOverlap,
  kCardinality,
  kEqualsAny,
  kElement,

  // Aggregates.
  kCount,
  kSum,  // of numbers
  kAverage,
  kMin,
  kMax,
  kAnyValue,
  kBoolAnd,
  kBoolOr,
  kStringAgg,  // of text
  kSampleVariance,
  kPopulationVariance,
  kSampleDeviation,
  kPopulationDeviation,
  kContinuousPercentile,  // of doubles
  kDiscretePercentile,
};

}  // namespace tenon::expression
