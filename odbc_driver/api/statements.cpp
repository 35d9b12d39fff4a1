// Entry points that run statements and read their results.
#include "odbc_driver/api/entry.h"
#include "odbc_driver/catalog_functions.h"

using namespace tenon;
using namespace tenon::odbc;

namespace {

template <typename Char>
std::string statement_text(Char* text, SQLINTEGER length) {
  std::optional<std::string> read = read_text(text, length);
  if (!read) throw Error(kNullPointer, "the statement's text is a null pointer");
  return *std::move(read);
}

template <typename Char>
SQLRETURN prepare(SQLHSTMT handle, Char* text, SQLINTEGER length) {
  return enter<Statement>(handle, [&](Statement& statement) { statement.prepare(statement_text(text, length), true); });
}

template <typename Char>
SQLRETURN execute_directly(SQLHSTMT handle, Char* text, SQLINTEGER length) {
  return enter<Statement>(handle, [&](Statement& statement) {
    statement.prepare(statement_text(text, length), false);
    return statement.execute();
  });
}

SQLRETURN get_attribute(SQLHSTMT handle, SQLINTEGER identifier, SQLPOINTER value, SQLINTEGER* length) {
  return enter<Statement>(handle, [&](Statement& statement) {
    store_length(length, write_field(statement.attribute(identifier), {.data = value}, statement.diagnostics()));
  });
}

SQLRETURN set_attribute(SQLHSTMT handle, SQLINTEGER identifier, SQLPOINTER value) {
  return enter<Statement>(handle, [&](Statement& statement) { statement.set_attribute(identifier, value); });
}

// SQLTables and SQLColumns take the same four names.
template <auto list, typename Char>
SQLRETURN list_names(SQLHSTMT handle, Char* catalog, SQLSMALLINT catalog_length, Char* schema,
                     SQLSMALLINT schema_length, Char* table, SQLSMALLINT table_length, Char* last,
                     SQLSMALLINT last_length) {
  return enter<Statement>(handle, [&](Statement& statement) {
    list(statement,
         {read_text(catalog, catalog_length), read_text(schema, schema_length), read_text(table, table_length)},
         read_text(last, last_length));
  });
}

SQLRETURN type_info(SQLHSTMT handle, SQLSMALLINT type) {
  return enter<Statement>(handle, [&](Statement& statement) { list_types(statement, type); });
}

void bind_buffers(Record& record, SQLSMALLINT c_type, SQLPOINTER data, SQLLEN capacity, SQLLEN* length) {
  record.set_type(c_type);
  record.octet_length = capacity;
  record.data = data;
  record.length = record.indicator = length;
}

}  // namespace

SQLRETURN SQL_API SQLExecute(SQLHSTMT handle) {
  return enter<Statement>(handle, [](Statement& statement) { return statement.execute(); });
}

SQLRETURN SQL_API SQLCancel(SQLHSTMT handle) {
  if (handle == nullptr) return SQL_INVALID_HANDLE;
  Handle::from<Statement>(handle).cancel();
  return SQL_SUCCESS;
}

SQLRETURN SQL_API SQLNumParams(SQLHSTMT handle, SQLSMALLINT* count) {
  return enter<Statement>(handle, [&](Statement& statement) { store_length(count, statement.marker_count()); });
}

SQLRETURN SQL_API SQLBindParameter(SQLHSTMT handle, SQLUSMALLINT number, SQLSMALLINT direction, SQLSMALLINT c_type,
                                   SQLSMALLINT sql_type, SQLULEN size, SQLSMALLINT digits, SQLPOINTER data,
                                   SQLLEN capacity, SQLLEN* length) {
  return enter<Statement>(handle, [&](Statement& statement) {
    // The driver manager turns ODBC 1's SQLSetParam into an input and output parameter.
    if (direction != SQL_PARAM_INPUT && capacity != SQL_SETPARAM_VALUE_MAX)
      throw not_implemented("an output parameter");
    static_cast<void>(from_sql_type(sql_type));
    static_cast<void>(normal_c_type(c_type, sql_type));
    Record& buffers = statement.parameter_buffers().writable(number);
    bind_buffers(buffers, c_type, data, capacity, length);
    // ODBC wants a SQL_C_NUMERIC's scale set in the descriptor. Those who do not set it mean the parameter's.
    buffers.scale = digits;
    statement.parameter_types().writable(number).describe(
        {.code = sql_type, .size = static_cast<int32_t>(std::min<SQLULEN>(size, INT32_MAX)), .digits = digits});
  });
}

SQLRETURN SQL_API SQLParamData(SQLHSTMT handle, SQLPOINTER* token) {
  return enter<Statement>(handle, [&](Statement& statement) { return statement.param_data(token); });
}

SQLRETURN SQL_API SQLPutData(SQLHSTMT handle, SQLPOINTER data, SQLLEN length) {
  return enter<Statement>(handle, [&](Statement& statement) { statement.put_data(data, length); });
}

SQLRETURN SQL_API SQLBindCol(SQLHSTMT handle, SQLUSMALLINT number, SQLSMALLINT c_type, SQLPOINTER data, SQLLEN capacity,
                             SQLLEN* length) {
  return enter<Statement>(handle, [&](Statement& statement) {
    if (data != nullptr) static_cast<void>(normal_c_type(c_type, SQL_CHAR));
    if (capacity < 0) throw Error(kBadLength, "a buffer's length is negative");
    Descriptor& buffers = statement.row_buffers();
    bind_buffers(buffers.writable(number), c_type, data, capacity, length);
    while (!buffers.records().empty() && !buffers.records().back().is_bound()) buffers.records().pop_back();
  });
}

SQLRETURN SQL_API SQLFetch(SQLHSTMT handle) {
  return enter<Statement>(handle, [](Statement& statement) { return statement.fetch(); });
}

SQLRETURN SQL_API SQLFetchScroll(SQLHSTMT handle, SQLSMALLINT direction, SQLLEN /*offset*/) {
  return enter<Statement>(handle, [&](Statement& statement) {
    if (direction != SQL_FETCH_NEXT) throw not_implemented("scrolling").hint("Cursors are forward-only.");
    return statement.fetch();
  });
}

SQLRETURN SQL_API SQLGetData(SQLHSTMT handle, SQLUSMALLINT number, SQLSMALLINT c_type, SQLPOINTER data, SQLLEN capacity,
                             SQLLEN* length) {
  return enter<Statement>(handle, [&](Statement& statement) {
    return statement.get_data(number, {{c_type}, data, capacity, length});
  });
}

SQLRETURN SQL_API SQLRowCount(SQLHSTMT handle, SQLLEN* count) {
  return enter<Statement>(handle, [&](Statement& statement) { store(count, statement.row_count()); });
}

SQLRETURN SQL_API SQLMoreResults(SQLHSTMT handle) {
  return enter<Statement>(handle, [](Statement& statement) { return statement.more_results(); });
}

SQLRETURN SQL_API SQLCloseCursor(SQLHSTMT handle) {
  return enter<Statement>(handle, [](Statement& statement) { statement.close_cursor(); });
}

// The driver manager turns SQL_DROP into SQLFreeHandle.
SQLRETURN SQL_API SQLFreeStmt(SQLHSTMT handle, SQLUSMALLINT option) {
  return enter<Statement>(handle, [&](Statement& statement) {
    switch (option) {
      case SQL_CLOSE: return statement.close_cursor();
      case SQL_UNBIND: return statement.row_buffers().records().clear();
      case SQL_RESET_PARAMS:
        statement.parameter_types().records().clear();
        return statement.parameter_buffers().records().clear();
      default: throw Error(kBadAttribute, "{} is not an option of SQLFreeStmt", option);
    }
  });
}

SQLRETURN SQL_API SQLPrepare(SQLHSTMT handle, SQLCHAR* text, SQLINTEGER length) {
  return prepare(handle, text, length);
}

SQLRETURN SQL_API SQLPrepareW(SQLHSTMT handle, SQLWCHAR* text, SQLINTEGER length) {
  return prepare(handle, text, length);
}

SQLRETURN SQL_API SQLExecDirect(SQLHSTMT handle, SQLCHAR* text, SQLINTEGER length) {
  return execute_directly(handle, text, length);
}

SQLRETURN SQL_API SQLExecDirectW(SQLHSTMT handle, SQLWCHAR* text, SQLINTEGER length) {
  return execute_directly(handle, text, length);
}

SQLRETURN SQL_API SQLGetStmtAttr(SQLHSTMT handle, SQLINTEGER identifier, SQLPOINTER value, SQLINTEGER /*capacity*/,
                                 SQLINTEGER* length) {
  return get_attribute(handle, identifier, value, length);
}

SQLRETURN SQL_API SQLGetStmtAttrW(SQLHSTMT handle, SQLINTEGER identifier, SQLPOINTER value, SQLINTEGER /*capacity*/,
                                  SQLINTEGER* length) {
  return get_attribute(handle, identifier, value, length);
}

SQLRETURN SQL_API SQLSetStmtAttr(SQLHSTMT handle, SQLINTEGER identifier, SQLPOINTER value, SQLINTEGER /*length*/) {
  return set_attribute(handle, identifier, value);
}

SQLRETURN SQL_API SQLSetStmtAttrW(SQLHSTMT handle, SQLINTEGER identifier, SQLPOINTER value, SQLINTEGER /*length*/) {
  return set_attribute(handle, identifier, value);
}

SQLRETURN SQL_API SQLTables(SQLHSTMT handle, SQLCHAR* catalog, SQLSMALLINT catalog_length, SQLCHAR* schema,
                            SQLSMALLINT schema_length, SQLCHAR* table, SQLSMALLINT table_length, SQLCHAR* types,
                            SQLSMALLINT types_length) {
  return list_names<list_tables>(handle, catalog, catalog_length, schema, schema_length, table, table_length, types,
                                 types_length);
}

SQLRETURN SQL_API SQLTablesW(SQLHSTMT handle, SQLWCHAR* catalog, SQLSMALLINT catalog_length, SQLWCHAR* schema,
                             SQLSMALLINT schema_length, SQLWCHAR* table, SQLSMALLINT table_length, SQLWCHAR* types,
                             SQLSMALLINT types_length) {
  return list_names<list_tables>(handle, catalog, catalog_length, schema, schema_length, table, table_length, types,
                                 types_length);
}

SQLRETURN SQL_API SQLColumns(SQLHSTMT handle, SQLCHAR* catalog, SQLSMALLINT catalog_length, SQLCHAR* schema,
                             SQLSMALLINT schema_length, SQLCHAR* table, SQLSMALLINT table_length, SQLCHAR* column,
                             SQLSMALLINT column_length) {
  return list_names<list_columns>(handle, catalog, catalog_length, schema, schema_length, table, table_length, column,
                                  column_length);
}

SQLRETURN SQL_API SQLColumnsW(SQLHSTMT handle, SQLWCHAR* catalog, SQLSMALLINT catalog_length, SQLWCHAR* schema,
                              SQLSMALLINT schema_length, SQLWCHAR* table, SQLSMALLINT table_length, SQLWCHAR* column,
                              SQLSMALLINT column_length) {
  return list_names<list_columns>(handle, catalog, catalog_length, schema, schema_length, table, table_length, column,
                                  column_length);
}

SQLRETURN SQL_API SQLGetTypeInfo(SQLHSTMT handle, SQLSMALLINT type) { return type_info(handle, type); }

SQLRETURN SQL_API SQLGetTypeInfoW(SQLHSTMT handle, SQLSMALLINT type) { return type_info(handle, type); }
