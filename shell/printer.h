// Results as text, a batch at a time.
#pragma once

#include <memory>
#include <span>

#include "core/time_zone.h"
#include "core/vector.h"

namespace tenon::shell {

enum class Format : uint8_t { kTable, kCsv, kTsv, kJson, kMarkdown };

struct Layout {
  Format format = Format::kTable;
  bool header = true;
};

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
};

[[nodiscard]] std::unique_ptr<Printer> make_printer(Format format, const Heading& heading);

}  // namespace tenon::shell
