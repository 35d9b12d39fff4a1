// Results as text, a batch at a time.
#pragma once

#include <memory>
#include <span>

#include <optional>
#include "core/time_zone.h"
#include "vector/vector.h"

namespace tenon::tools {

enum class Format : uint8_t { kTable, kCsv, kTsv, kJson, kMarkdown };

// A table with a line for each value. kAuto is for rows that the terminal cannot hold.
enum class Expanded : uint8_t { kOff, kOn, kAuto };

struct Layout {
  Format format = Format::kTable;
  bool header = true;
  Expanded expanded = Expanded::kAuto;
};

// Nothing for an unknown name.
[[nodiscard]] std::optional<Format> format_named(std::string_view name);

// Prints one result. Call order: begin, rows for each batch, end. Each appends to `out`.
class Printer {
 public:
  virtual ~Printer() = default;
  virtual void begin(std::string& out) = 0;
  virtual void rows(const Batch& batch, std::string& out) = 0;
  // Not called for a statement that fails, so that its output does not look whole.
  virtual void end(std::string& /*out*/) {}
};

struct Heading {
  std::span<const Column> columns;  // must outlive the Printer
  bool shown;
  TimeZone zone;
  // These three are for a table.
  Expanded expanded = Expanded::kOff;
  size_t terminal_width = 0;  // 0 for no limit
  bool has_colour = false;
};

[[nodiscard]] std::unique_ptr<Printer> make_printer(Format format, const Heading& heading);

}  // namespace tenon::tools
