// Every type's operations. The ODBC driver has its own copy, which ends early so that it needs none of their libraries.
#include "types/operations.h"

namespace tenon {

// clang-format off
#define TENON_BASIC_TYPES(each) \
  each(kUnknownType) each(kBooleanType) each(kSmallintType) each(kIntegerType) each(kBigintType) each(kNumericType) \
  each(kRealType) each(kDoubleType) each(kTextType) each(kVarcharType) each(kCharType) each(kByteaType) \
  each(kDateType) each(kTimeType) each(kTimestampType) each(kTimestampTzType) each(kIntervalType) each(kUuidType) \
  each(kOidType)
#ifdef TENON_ONLY_BASIC_TYPES
#define TENON_TYPES TENON_BASIC_TYPES
#else
#define TENON_TYPES(each) \
  TENON_BASIC_TYPES(each) \
  each(kRegclassType) each(kRegtypeType) each(kRegprocType) each(kRegnamespaceType) each(kRegroleType) \
  each(kArrayType) \
  each(kVectorType) \
  each(kRowType) \
  each(kPlainNumericType) \
  each(kEnumType) \
  each(kJsonType) \
  each(kJsonbType) \
  each(kJsonPathType) \
  each(kInetType) \
  each(kCidrType) \
  each(kMoneyType) \
  each(kTimeTzType) \
  each(kCollatedTextType)
#endif
// clang-format on

#define TENON_DECLARE(name) extern const TypeOperations name;
#define TENON_POINT_TO(name) &name,

TENON_TYPES(TENON_DECLARE)
constexpr const TypeOperations* kTypes[]{TENON_TYPES(TENON_POINT_TO)};
constinit const std::span<const TypeOperations* const> kTypeTable(kTypes);

}  // namespace tenon
