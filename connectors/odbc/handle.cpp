#include "connectors/odbc/handle.h"

#include <array>

#include "connectors/remote/row_memory.h"
#include "core/charge.h"
#include "io/transcoder.h"
#include "types/text.h"

namespace tenon::connectors::odbc {

WideText::WideText(std::string_view utf8) {
  thread_local Transcoder transcoder("UTF-8", "UTF-16LE");
  std::string bytes;
  if (!transcoder.convert(utf8, bytes) || !utf8.empty())
    throw Error(SqlState::kCharacterNotInRepertoire, "a text is not UTF-8");
  units_.resize(bytes.size() / 2);
  std::memcpy(units_.data(), bytes.data(), bytes.size());
}

void append_utf8(std::string& out, std::string_view utf16_bytes) {
  thread_local Transcoder transcoder("UTF-16LE", "UTF-8");
  if (!transcoder.convert(utf16_bytes, out) || !utf16_bytes.empty()) {
    throw Error(SqlState::kCharacterNotInRepertoire, "the driver gave a text that is not UTF-16");
  }
}

Handle::Handle(SQLSMALLINT type, SQLHANDLE parent) : type_(type) {
  if (!SQL_SUCCEEDED(TENON_ODBC(SQLAllocHandle)(type, parent, &handle_))) {
    throw Error(SqlState::kConnectionFailure, "the ODBC driver refused a new handle");
  }
  if (type == SQL_HANDLE_ENV) set_attribute(SQL_ATTR_ODBC_VERSION, SQL_OV_ODBC3);
}

Handle::~Handle() {
  if (type_ == SQL_HANDLE_DBC) {
    TENON_ODBC(SQLEndTran)(type_, handle_, SQL_ROLLBACK);
    TENON_ODBC(SQLDisconnect)(handle_);
  }
  TENON_ODBC(SQLFreeHandle)(type_, handle_);
}

void Handle::set_attribute(SQLINTEGER attribute, uintptr_t value) const {
  const auto set = type_ == SQL_HANDLE_ENV   ? TENON_ODBC(SQLSetEnvAttr)
                   : type_ == SQL_HANDLE_DBC ? TENON_ODBC(SQLSetConnectAttrW)
                                             : TENON_ODBC(SQLSetStmtAttrW);
  check(set(handle_, attribute, reinterpret_cast<SQLPOINTER>(value), 0));
}

bool Handle::check(SQLRETURN status) const {
  if (SQL_SUCCEEDED(status) || status == SQL_NO_DATA) return status != SQL_NO_DATA;
  throw last_error();
}

Error Handle::last_error() const {
  std::array<char, 6> state{"XX000"};
  std::array<char, 4096> text{"the ODBC call failed without a diagnostic"};
  SQLINTEGER native = 0;
  SQLSMALLINT length = 0;
  const auto get = TENON_ODBC(SQLGetDiagRec);
  get(type_, handle_, 1, reinterpret_cast<SQLCHAR*>(state.data()), &native, reinterpret_cast<SQLCHAR*>(text.data()),
      text.size(), &length);
  // ODBC puts the names of the components before a message, as in "[unixODBC][Tenon]".
  std::string_view message = text.data();
  while (message.starts_with('[') && message.find(']') != std::string_view::npos)
    message.remove_prefix(message.find(']') + 1);
  return {SqlState(state.data()), "{}", message.substr(message.starts_with(' ') ? 1 : 0)};
}

std::optional<std::string> Handle::get_data(size_t column, SQLSMALLINT c_type) const {
  const size_t terminator = c_type == SQL_C_WCHAR ? 2 : c_type == SQL_C_CHAR ? 1 : 0;
  std::string value;
  Charge drivers_copy("a value of an ODBC source");
  for (size_t room = 256;; room = value.size()) {
    const size_t start = value.size();
    if (start > 2 * Text::kMaxSize) throw Error(SqlState::kProgramLimitExceeded, "a value is longer than 1 GB");
    value.resize(start + room + terminator);
    SQLLEN length = 0;
    if (!check(TENON_ODBC(SQLGetData)(handle_, column + 1, c_type, &value[start], room + terminator, &length)))
      length = 0;
    if (length == SQL_NULL_DATA) return std::nullopt;
    if (start == 0 && length > 0 && static_cast<size_t>(length) > remote::kLongestUsualRow) drivers_copy.resize(length);
    const bool is_whole = length != SQL_NO_TOTAL && static_cast<size_t>(length) <= room;
    value.resize(start + (is_whole ? length : room));
    if (is_whole) return value;
  }
}

std::string Handle::text(size_t column) const {
  std::string utf8;
  append_utf8(utf8, get_data(column, SQL_C_WCHAR).value_or(""));
  return utf8;
}

}  // namespace tenon::connectors::odbc
