#include "odbc_driver/handle.h"

#include <algorithm>

namespace tenon::odbc {
namespace {

// A large rowset can have a fault in every cell. Its status array still marks each row.
constexpr size_t kMostOfAKind = 100;

bool is_warning(SqlState state) { return state.code().starts_with("01"); }

}  // namespace

void Diagnostics::add(const Error& error, SQLLEN row, SQLINTEGER column) {
  // Errors rank before warnings.
  const auto warnings = std::partition_point(records_.begin(), records_.end(),
                                             [](const Diagnostic& record) { return !is_warning(record.state); });
  const bool warning = is_warning(error.state());
  if (static_cast<size_t>(warning ? records_.end() - warnings : warnings - records_.begin()) >= kMostOfAKind) return;
  std::string text = "[Tenon] " + error.message();
  if (!error.detail().empty()) text += "\nDETAIL: " + error.detail();
  if (!error.hint().empty()) text += "\nHINT: " + error.hint();
  if (const std::optional<size_t> offset = error.offset()) text += fmt::format("\nPOSITION: {}", *offset + 1);
  records_.insert(warning ? records_.end() : warnings, {error.state(), std::move(text), row, column});
}

}  // namespace tenon::odbc
