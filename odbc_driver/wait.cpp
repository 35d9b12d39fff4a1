#include "odbc_driver/wait.h"

namespace tenon::odbc {

void Wait::begin(SQLULEN seconds) {
  cancelled_.store(false, std::memory_order_relaxed);
  deadline_.reset();
  if (seconds > 0) deadline_ = Clock::now() + std::chrono::seconds(std::min<SQLULEN>(seconds, INT32_MAX));
}

Error Wait::reason() const {
  if (cancelled_) return {kCanceled, "the statement was canceled"};
  return Error(kTimedOut, "the query timeout has expired").hint("Raise SQL_ATTR_QUERY_TIMEOUT, or set it to 0.");
}

// The wire has one state for a cancel and a timeout.
Error Wait::translated(const Error& error) const {
  if (error.state() != SqlState::kQueryCanceled) return error;
  if (is_over()) return reason();
  return {error.message().ends_with("timeout") ? kTimedOut : kCanceled, "{}", error.message()};
}

}  // namespace tenon::odbc
