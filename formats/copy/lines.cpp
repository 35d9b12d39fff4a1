#include "formats/copy/lines.h"

#include "core/names.h"
#include "vector/cast.h"

namespace tenon::connectors::copy {
namespace {

Error bad_copy_option(std::string_view message) { return {SqlState::kInvalidParameterValue, "COPY {}", message}; }

std::vector<bool> listed_columns(const std::string& list, std::span<const Column> columns) {
  std::vector<bool> is_listed(columns.size(), list == "*");
  for (std::string_view rest = list; list != "*" && !rest.empty(); take_char(rest, '\0')) {
    const std::string_view name = take_while(rest, [](char c) { return c != '\0'; });
    const auto found =
        std::ranges::find_if(columns, [&](const Column& column) { return equal_ignoring_case(column.name, name); });
    if (found == columns.end())
      throw Error(SqlState::kInvalidColumnReference, "column \"{}\" is not among those of the COPY", name);
    is_listed[found - columns.begin()] = true;
  }
  return is_listed;
}

void append_escaped(std::string& out, const Format& format, std::string_view text) {
  constexpr std::string_view kControls = "\b\f\n\r\t\v";
  for (const char c : text) {
    if (const size_t control = c < ' ' ? kControls.find(c) : std::string_view::npos;
        control != std::string_view::npos) {
      (out += '\\') += "bfnrtv"[control];
      continue;
    }
    if (c == '\\' || c == format.delimiter) out += '\\';
    out += c;
  }
}

void append_quoted(std::string& out, const Format& format, std::string_view text, bool is_forced) {
  const std::array specials{format.delimiter, format.quote, '\n', '\r'};
  if (!is_forced && text != format.null &&
      text.find_first_of(specials.data(), 0, specials.size()) == std::string_view::npos) {
    out += text;
    return;
  }
  out += format.quote;
  for (const char c : text) c == format.quote || c == format.escape ? (out += format.escape) += c : out += c;
  out += format.quote;
}

}  // namespace

Format Format::from(const Options& options, std::span<const Column> columns, bool is_input) {
  const std::string name = ascii_lower(find_option(options, "format").value_or("text"));
  if (name != "text" && name != "csv" && name != "binary") throw bad_option("format", name, "text, csv or binary");
  Format format;
  std::vector<std::string_view> known{"format", "encoding"};
  if (name == "binary") format.kind = Kind::kBinary;
  if (name != "binary") known.insert(known.end(), {"delimiter", "null", "header"});
  if (name == "csv") {
    format = {.kind = Kind::kCsv, .delimiter = ',', .null = ""};
    known.insert(known.end(), {"quote", "escape"});
    is_input ? void(known.insert(known.end(), {"force_not_null", "force_null"})) : known.push_back("force_quote");
  }
  check_option_names(options, known, fmt::format("COPY {} in the format {}", is_input ? "FROM" : "TO", name));
  const auto byte = [&](const char* option, char otherwise) {
    const std::string given = find_option(options, option).value_or(std::string(1, otherwise));
    if (given.size() != 1 || given == "\n" || given == "\r")
      throw bad_option(option, given, "one character of one byte, and no line break");
    return given[0];
  };
  format.delimiter = byte("delimiter", format.delimiter);
  format.quote = byte("quote", format.quote);
  format.escape = byte("escape", format.quote);
  format.null = find_option(options, "null").value_or(format.null);
  if (format.null.find_first_of({format.delimiter, '\n', '\r'}) != std::string::npos)
    throw bad_copy_option("null representation cannot hold the delimiter or a line break");
  if (name == "csv" ? format.delimiter == format.quote
                    : format.delimiter == '\\' || format.delimiter == '.' || is_digit(format.delimiter) ||
                          (format.delimiter >= 'a' && format.delimiter <= 'z'))
    throw bad_copy_option(fmt::format("delimiter cannot be \"{}\"", format.delimiter));
  if (const std::string encoding = ascii_lower(find_option(options, "encoding").value_or("utf8"));
      encoding != "utf8" && encoding != "utf-8")
    throw not_supported("an encoding other than UTF8 in this form of COPY");
  if (const std::optional<std::string> header = find_option(options, "header")) {
    const bool matches = is_input && equal_ignoring_case(*header, "match");
    format.header =
        matches ? Header::kMatch
                : (cast(Value::text(*header), TypeId::kBoolean) == Value::boolean(true) ? Header::kYes : Header::kNo);
  }
  for (const auto& [option, flags] : {std::pair("force_quote", &format.forces_quote),
                                      {"force_not_null", &format.forces_not_null},
                                      {"force_null", &format.forces_null}})
    *flags = listed_columns(find_option(options, option).value_or(""), columns);
  return format;
}

std::string first_bytes(const Format& format, std::span<const Column> columns) {
  if (format.kind == Format::Kind::kBinary) return std::string(kBinarySignature) + std::string(8, '\0');
  std::string line;
  if (format.header == Format::Header::kNo) return line;
  Batch names{.size = 1};
  for (const Column& column : columns) names.columns.push_back(Vector::constant(Value::text(column.name), 1));
  Format unforced = format;
  unforced.forces_quote.clear();
  append_line(line, unforced, names, 0, {});
  return line;
}

std::string last_bytes(const Format& format) { return format.kind == Format::Kind::kBinary ? "\xff\xff" : ""; }

void append_line(std::string& out, const Format& format, const Batch& rows, size_t row, const TimeZone& zone) {
  std::string text;
  for (size_t i = 0; i < rows.columns.size(); ++i, text.clear()) {
    const Vector& column = rows.columns[i];
    if (i > 0) out += format.delimiter;
    if (column.is_null(row)) {
      out += format.null;
      continue;
    }
    append_text(text, column, row, zone);
    // Alone on its line, that would end the data.
    const bool is_forced =
        (!format.forces_quote.empty() && format.forces_quote[i]) || (rows.columns.size() == 1 && text == "\\.");
    format.kind == Format::Kind::kCsv ? append_quoted(out, format, text, is_forced) : append_escaped(out, format, text);
  }
  out += '\n';
}

}  // namespace tenon::connectors::copy
