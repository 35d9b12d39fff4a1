// The one guard of every entry point. No entry point calls another: that call would land in the driver manager.
#pragma once

#include "odbc_driver/handle.h"

namespace tenon::odbc {

// Locks the handle, clears its diagnostics, runs `work(handle)`, and turns what it throws into SQL_ERROR.
// `work` returns its outcome or nothing; a success with diagnostics becomes SQL_SUCCESS_WITH_INFO.
template <typename T, typename Work>
SQLRETURN enter(SQLHANDLE opaque, Work work) {
  if (opaque == nullptr) return SQL_INVALID_HANDLE;
  T& handle = Handle::from<T>(opaque);
  const std::lock_guard lock(handle.mutex());
  Diagnostics& diagnostics = handle.diagnostics();
  diagnostics.clear();
  try {
    if constexpr (std::is_void_v<decltype(work(handle))>) {
      work(handle);
    } else if (const SQLRETURN outcome = work(handle); outcome != SQL_SUCCESS) {
      return outcome;
    }
    return diagnostics.records().empty() ? SQL_SUCCESS : SQL_SUCCESS_WITH_INFO;
  } catch (const std::exception&) {
    diagnostics.add(current_error());
    return SQL_ERROR;
  }
}

}  // namespace tenon::odbc
