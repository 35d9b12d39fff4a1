#pragma once

#include <fmt/core.h>

#include <exception>
#include <new>
#include <optional>
#include <string>

#include "core/sql_state.h"

namespace tenon {

// A failed statement: what went wrong (message), the particulars (detail) and what to do (hint).
class Error : public std::exception {
 public:
  template <typename... Args>
  Error(SqlState state, fmt::format_string<Args...> format, Args&&... args)
      : state_(state), message_(bounded(format, fmt::make_format_args(args...))) {}

  template <typename... Args>
  Error detail(fmt::format_string<Args...> format, Args&&... args) && {
    detail_ = bounded(format, fmt::make_format_args(args...));
    return std::move(*this);
  }
  template <typename... Args>
  Error hint(fmt::format_string<Args...> format, Args&&... args) && {
    hint_ = bounded(format, fmt::make_format_args(args...));
    return std::move(*this);
  }
  // `offset` counts bytes of the statement's text from 0; a negative one means unknown.
  Error at(int offset) && {
    set_offset(offset);
    return std::move(*this);
  }
  void set_offset(int offset) { offset_ = offset < 0 ? std::nullopt : std::optional<size_t>(offset); }

  [[nodiscard]] const char* what() const noexcept override { return message_.c_str(); }
  [[nodiscard]] SqlState state() const { return state_; }
  [[nodiscard]] const std::string& message() const { return message_; }
  [[nodiscard]] const std::string& detail() const { return detail_; }
  [[nodiscard]] const std::string& hint() const { return hint_; }
  [[nodiscard]] std::optional<size_t> offset() const { return offset_; }

 private:
  // An error may quote a value of any length, and must still be cheap to copy when memory has run out.
  static std::string bounded(fmt::string_view format, fmt::format_args args);

  SqlState state_;
  std::string message_;
  std::string detail_;
  std::string hint_;
  std::optional<size_t> offset_;
};

// Stops a statement that is cancelled or out of memory, from wherever it has got to. It is no Error, so code that takes
// an Error for a fault in its input lets it pass. It is a bad_alloc because operator new may throw nothing else.
class Interruption final : public std::bad_alloc {
 public:
  // NOLINTNEXTLINE(bugprone-throw-keyword-missing)
  explicit Interruption(Error error) : error_(std::move(error)) {}

  [[nodiscard]] const char* what() const noexcept override { return error_.what(); }
  [[nodiscard]] const Error& error() const { return error_; }

 private:
  Error error_;
};

// SQLSTATE 0A000, with the name of what is missing.
[[nodiscard]] Error not_supported(std::string_view feature);
// The Error for a failed system call: `action` is like `write cache file "x"`, `number` is its errno.
[[nodiscard]] Error system_error(std::string_view action, int number);
// For a commit that has failed at a point where it may have been made.
[[nodiscard]] Error commit_in_doubt(const Error& cause);
// The exception being handled, as an Error. Call it in a catch block.
[[nodiscard]] Error current_error();

[[noreturn]] void fail_check(const char* condition, const char* file, int line);

}  // namespace tenon

// A broken invariant fails the statement with XX000, in release builds too.
#define TENON_CHECK(condition) \
  (__builtin_expect(!!(condition), 1) ? void() : ::tenon::fail_check(#condition, __FILE_NAME__, __LINE__))
