// A database as a suite sees it: statements go in, and rows of text come out.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/cancellation.h"
#include "core/error.h"
#include "core/settings.h"

namespace tenon::tools {

enum class ValueKind : uint8_t { kText, kBoolean, kInteger, kDecimal, kFloat };

[[nodiscard]] constexpr bool is_number(ValueKind kind) { return kind >= ValueKind::kInteger; }

struct AnswerColumn {
  std::string name;
  ValueKind kind;
};

// As PostgreSQL prints the value; nothing for NULL.
using Cell = std::optional<std::string>;
using Row = std::vector<Cell>;

struct Answer {
  std::optional<std::vector<AnswerColumn>> columns;  // nothing for a statement that returns no rows
  std::vector<Row> rows;
  std::vector<std::string> notices;
  std::optional<Error> error;

  [[nodiscard]] size_t width() const { return columns ? columns->size() : 0; }
  // "SQLSTATE: message"
  [[nodiscard]] std::string error_text() const { return fmt::format("{}: {}", error->state().code(), error->what()); }
  // A lost connection or an internal fault, which is not the refusal that a test asks for.
  [[nodiscard]] bool is_breakdown() const {
    return error && (error->state().code().starts_with("08") || error->state().code().starts_with("XX"));
  }
};

class Connection {
 public:
  virtual ~Connection() = default;
  // A failed statement is an Answer. Throws only when the whole run must end.
  [[nodiscard]] virtual Answer run(const std::string& sql) = 0;
  // For skipif and onlyif.
  [[nodiscard]] virtual bool answers_to(std::string_view name) const = 0;
};

// How the program's signals reach a run.
struct Interruption {
  std::function<std::shared_ptr<void>(Cancellation&)> forward_to;  // for as long as the result lives
  std::function<void()> check;                                     // throws once a signal has come
};

// A fresh session with an empty catalog, whose relative paths start at `folder`.
[[nodiscard]] std::unique_ptr<Connection> connect_engine(const Settings& settings, const std::filesystem::path& folder,
                                                         const Interruption& interruption);
// Throws 08001, with the connection string's secrets masked.
[[nodiscard]] std::unique_ptr<Connection> connect_odbc(const std::string& connection_string);

}  // namespace tenon::tools
