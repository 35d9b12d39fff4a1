#include "core/error.h"

#include <fmt/format.h>
#include <cerrno>
#include <iterator>
#include <system_error>

namespace tenon {

std::string Error::bounded(fmt::string_view format, fmt::format_args args) {
  constexpr size_t kLongest = size_t{32} << 10;
  std::string text;
  if (fmt::vformat_to_n(std::back_inserter(text), kLongest, format, args).size <= kLongest) return text;
  while (text.size() > 1 && (text.back() & 0xc0) == 0x80) text.pop_back();
  text.pop_back();
  return text + "…";
}

Error not_supported(std::string_view feature) {
  return {SqlState::kFeatureNotSupported, "{} is not supported", feature};
}

Error system_error(std::string_view action, int number) {
  SqlState state = SqlState::kIoError;
  if (number == ENOENT || number == ENOTDIR) state = SqlState::kUndefinedFile;
  if (number == EACCES || number == EPERM || number == EROFS) state = SqlState::kInsufficientPrivilege;
  if (number == ENOSPC || number == EFBIG) state = SqlState::kDiskFull;
#ifdef EDQUOT  // Windows has none
  if (number == EDQUOT) state = SqlState::kDiskFull;
#endif
  return {state, "could not {}: {}", action, std::generic_category().message(number)};
}

Error commit_in_doubt(const Error& cause) {
  return Error(SqlState::kCommitInDoubt, "the commit may or may not have been made: {}", cause.message())
      .hint("Look at the rows before you run the transaction again.");
}

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const Interruption& interruption) {
    return interruption.error();
  } catch (const std::bad_alloc&) {
    return Error(SqlState::kOutOfMemory, "out of memory").hint("Lower memory_limit to what the machine has free.");
  } catch (const std::exception& error) {
    return {SqlState::kInternalError, "internal error: {}", error.what()};
  }
}

void fail_check(const char* condition, const char* file, int line) {
  throw Error(SqlState::kInternalError, "internal error: {} does not hold at {}:{}", condition, file, line);
}

}  // namespace tenon
