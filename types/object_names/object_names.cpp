#include "types/binary.h"
#include "types/object_names/object_name.h"

namespace tenon {
namespace {

// A name must be looked up, which expression::make_cast does.
[[noreturn]] void refuse_object_name(const Type& type) {
  throw not_supported(fmt::format("a value of type {} here", type.base_name()));
}

constexpr TypeOperations object_name_type(std::string_view name, int32_t oid, int32_t array_oid) {
  return {name,
          name,
          "",
          Storage::kText,
          oid,
          array_oid,
          sizeof(Oid),
          'N',
          [](const Type& type, std::string_view, const CastOptions&, std::string&) { refuse_object_name(type); },
          [](const Type&, Stored value, const TimeZone&, std::string& out) { out += name_of_object(value); },
          [](const Type&, Stored value, std::string& out) { out += value.substr(0, sizeof(Oid)); },
          [](const Type&, BinaryInput& input, std::string& out) {
            const auto given = input.number<Oid>();
            out += make_object_name(given, std::to_string(given));
          }};
}

}  // namespace

extern constexpr TypeOperations kRegclassType = object_name_type("regclass", 2205, 2210);
extern constexpr TypeOperations kRegtypeType = object_name_type("regtype", 2206, 2211);
extern constexpr TypeOperations kRegprocType = object_name_type("regproc", 24, 1008);
extern constexpr TypeOperations kRegnamespaceType = object_name_type("regnamespace", 4089, 4090);
extern constexpr TypeOperations kRegroleType = object_name_type("regrole", 4096, 4097);

}  // namespace tenon
