#include "engine/concealment.h"

#include "connectors/remote/server.h"

namespace tenon::engine {
namespace {

constexpr std::string_view kConcealedMessage =
    "the statement failed on a view or a table that is partly hidden from you";

bool is_of_resources(const Error& error) {
  return (error.state() == SqlState::kQueryCanceled || error.state() == SqlState::kOutOfMemory) &&
         !connectors::remote::is_from_server(error);
}

}  // namespace

Error conceal(const Error& error, const Log& log) {
  if (is_of_resources(error) || error.message() == kConcealedMessage) return error;
  log.write(Tracing::kNormal,
            fmt::format("withheld from a user: {} {} {}", error.state().code(), error.message(), error.detail()));
  return Error(error.state(), "{}", kConcealedMessage)
      .detail("The SQLSTATE is {}. The message could show what is hidden, so it is only in the service's log.",
              error.state().code());
}

Error conceal_if_telling(const Error& error, const Log& log) {
  if (connectors::remote::is_from_server(error)) return conceal(error, log);
  const SqlState state = error.state();
  // Its detail names the servers of the tables that were opened.
  if (state == SqlState::kUndefinedColumn && error.offset() && error.message() != kConcealedMessage)
    return Error(error).detail("");
  // A file that cannot be opened has the same SQLSTATE, and its error names it.
  const bool is_denied_by_tenon =
      state == SqlState::kInsufficientPrivilege &&
      (error.message().starts_with("permission denied") || error.message().starts_with("must be owner") ||
       error.message().find("row-level security policy") != std::string::npos);
  // The message of a broken constraint names only that, and its detail quotes a row.
  if ((state.code().starts_with("23") || state.code() == "44000") &&
      error.message().find(" violates ") != std::string::npos)
    return Error(error).detail("");
  const bool tells_nothing = state == SqlState::kDivisionByZero || state == SqlState::kCardinalityViolation ||
                             is_denied_by_tenon || state == SqlState::kGroupingError ||
                             state == SqlState::kInvalidColumnReference || state == SqlState::kDuplicateTable ||
                             state == SqlState::kReadOnlyTransaction;
  return error.offset() || tells_nothing ? error : conceal(error, log);
}

}  // namespace tenon::engine
