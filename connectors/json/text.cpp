#include "connectors/json/text.h"

#include <fmt/core.h>

#include "core/parse.h"
#include "types/json/to_json.h"
#include "vector/cast.h"

namespace tenon::connectors::json {

void append_string(std::string& out, std::string_view text) {
  constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t";
  constexpr std::string_view kLetters = "\"\\bfnrt";
  out += '"';
  while (true) {
    out += take_while(text, [](char c) { return static_cast<uint8_t>(c) >= ' ' && c != '"' && c != '\\'; });
    if (text.empty()) break;
    out += '\\';
    if (const size_t found = kEscaped.find(text[0]); found != std::string_view::npos) {
      out += kLetters[found];
    } else {
      out += fmt::format("u{:04x}", static_cast<int>(text[0]));
    }
    text.remove_prefix(1);
  }
  out += '"';
}

void append_value(std::string& out, const Vector& vector, size_t row, const TimeZone& zone) {
  const Type& type = vector.type();
  if (vector.is_null(row)) {
    out += "null";
  } else if (type.id == TypeId::kBoolean) {
    out += vector.data<uint8_t>()[row] != 0 ? "true" : "false";
  } else if (!type.children().empty()) {
    append_json(out, type, vector.item(row), zone);
  } else if (type.is_string()) {
    append_string(out, vector.data<Text>()[row].view());
  } else {
    const size_t start = out.size();
    append_text(out, vector, row, zone);
    if (type.is_any_number() && is_digit(out.back())) return;
    const std::string text = out.substr(start);
    out.resize(start);
    append_string(out, text);
  }
}

}  // namespace tenon::connectors::json
