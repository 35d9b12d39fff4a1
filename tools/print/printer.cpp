#include "tools/print/printer.h"

#include <fmt/core.h>

#include <utility>

#include "formats/json/text.h"
#include "tools/print/delimited_printer.h"
#include "tools/print/table_printer.h"
#include "types/json/strings.h"
#include "vector/cast.h"

namespace tenon::tools {
namespace {

// An array of objects, one a line.
class JsonPrinter : public Printer {
 public:
  explicit JsonPrinter(const Heading& heading) : zone_(heading.zone) {
    for (const Column& column : heading.columns) keys_.push_back(column.name);
    make_names_unique(keys_);
  }

  void begin(std::string& out) override { out += '['; }

  void rows(const Batch& batch, std::string& out) override {
    for (size_t row = 0; row < batch.size; ++row) {
      out += std::exchange(empty_, false) ? "\n{" : ",\n{";
      for (size_t i = 0; i < keys_.size(); ++i) {
        if (i > 0) out += ',';
        append_json_string(out, keys_[i]);
        out += ':';
        connectors::json::append_value(out, batch.columns[i], row, zone_);
      }
      out += '}';
    }
  }

  void end(std::string& out) override { out += empty_ ? "]\n" : "\n]\n"; }

 private:
  TimeZone zone_;
  std::vector<std::string> keys_;
  bool empty_ = true;
};

class MarkdownPrinter : public Printer {
 public:
  explicit MarkdownPrinter(Heading heading) : heading_(std::move(heading)) {}

  void begin(std::string& out) override {
    if (!heading_.shown) return;
    for (const Column& column : heading_.columns) append_cell(column.name, out);
    out += "|\n";
    for (const Column& column : heading_.columns) out += column.type.is_any_number() ? "|---:" : "|---";
    out += "|\n";
  }

  void rows(const Batch& batch, std::string& out) override {
    std::string text;
    for (size_t row = 0; row < batch.size; ++row) {
      for (const Vector& column : batch.columns) {
        text.clear();
        if (!column.is_null(row)) append_text(text, column, row, heading_.zone);
        append_cell(text, out);
      }
      out += "|\n";
    }
  }

  // Without a blank line the next result would join this table.
  void end(std::string& out) override { out += heading_.shown ? "\n" : ""; }

 private:
  static void append_cell(std::string_view text, std::string& out) {
    constexpr std::string_view kMarkup = "\\|`*[]<>&~";
    const auto in_word = [&](size_t at) {
      return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
    };
    out += "| ";
    for (size_t at = 0; at < text.size(); ++at) {
      const char byte = text[at];
      if (byte == '\n' || byte == '\r') {
        if (text.substr(at, 2) != "\r\n") out += "<br>";
        continue;
      }
      // An underscore inside a word is not markup.
      const bool emphasis = byte == '_' && !(at > 0 && in_word(at - 1) && in_word(at + 1));
      if (emphasis || kMarkup.find(byte) != std::string_view::npos) out += '\\';
      out += byte;
    }
    out += ' ';
  }

  Heading heading_;
};

}  // namespace

std::optional<Format> format_named(std::string_view name) {
  constexpr std::array<std::string_view, 5> kNames{"table", "csv", "tsv", "json", "markdown"};
  const auto* found = std::ranges::find(kNames, name);
  return found != kNames.end() ? std::optional(static_cast<Format>(found - kNames.begin())) : std::nullopt;
}

std::unique_ptr<Printer> make_printer(Format format, const Heading& heading) {
  switch (format) {
    case Format::kCsv: return make_csv_printer(heading);
    case Format::kTsv: return make_tsv_printer(heading);
    case Format::kJson: return std::make_unique<JsonPrinter>(heading);
    case Format::kMarkdown: return std::make_unique<MarkdownPrinter>(heading);
    case Format::kTable: break;
  }
  return std::make_unique<TablePrinter>(heading);
}

}  // namespace tenon::tools
