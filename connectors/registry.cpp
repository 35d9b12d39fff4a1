#include "connectors/registry.h"

#include "connectors/files/wrapper.h"
#include "connectors/iceberg/wrapper.h"
#include "connectors/mysql/wrapper.h"
#include "connectors/odbc/wrapper.h"
#include "connectors/postgres/wrapper.h"
#include "connectors/rest/wrapper.h"
#include "connectors/sqlite/wrapper.h"
#include "connectors/trino/wrapper.h"
#include "core/names.h"

namespace tenon::connectors {
namespace {

struct Registration {
  std::string_view name;
  const Wrapper& (*get)();
};

constexpr Registration kWrappers[] = {
    {kFilesWrapper, files::wrapper},      //
    {rest::kWrapperName, rest::wrapper},  //
    {"sqlite", sqlite::wrapper},
    {"postgres", postgres::wrapper},
    {"mysql", mysql::wrapper},
    {"odbc", odbc::wrapper},
    {trino::kWrapperName, trino::wrapper},
    {"iceberg", iceberg::wrapper},
};

}  // namespace

ChangeTarget Wrapper::to_change(std::shared_ptr<const Table> table, bool /*locks_rows*/) const {
  const size_t columns = table->describe().columns.size();
  return {std::move(table), columns};
}

uint64_t Wrapper::write(const TableDefinition& /*definition*/, const WriteRequest& /*request*/,
                        const Caller& /*caller*/) const {
  throw not_supported("writing to a table on a file").hint("Use COPY (query) TO 'file'.");
}

const Wrapper& find_wrapper(std::string_view name) {
  std::vector<std::string> names;
  for (const Registration& wrapper : kWrappers) {
    if (equal_ignoring_case(name, wrapper.name)) return wrapper.get();
    names.emplace_back(wrapper.name);
  }
  throw Error(SqlState::kUndefinedObject, "foreign-data wrapper \"{}\" does not exist", name)
      .hint("Perhaps you meant \"{}\".", nearest_name(name, names).value_or(names.front()));
}

}  // namespace tenon::connectors
