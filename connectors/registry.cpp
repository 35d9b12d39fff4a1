#include "connectors/registry.h"

#include "connectors/files/wrapper.h"
#include "connectors/sqlite/wrapper.h"
#include "core/names.h"

namespace tenon::connectors {
namespace {

struct Registration {
  std::string_view name;
  const Wrapper& (*get)() = nullptr;  // null for one that is not built
};

constexpr Registration kWrappers[] = {
    {kFilesWrapper, files::wrapper},  //
    {"sqlite", sqlite::wrapper},     {"postgres"}, {"mysql"}, {"odbc"}, {"trino"},
};

}  // namespace

const Wrapper& find_wrapper(std::string_view name) {
  std::vector<std::string> names;
  for (const Registration& wrapper : kWrappers) {
    if (equal_ignoring_case(name, wrapper.name)) {
      if (wrapper.get == nullptr) throw not_supported(fmt::format("the foreign-data wrapper \"{}\"", wrapper.name));
      return wrapper.get();
    }
    names.emplace_back(wrapper.name);
  }
  throw Error(SqlState::kUndefinedObject, "foreign-data wrapper \"{}\" does not exist", name)
      .hint("Perhaps you meant \"{}\".", nearest_name(name, names).value_or(names.front()));
}

}  // namespace tenon::connectors
