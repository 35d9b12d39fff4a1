#include "formats/json/text.h"

#include "core/parse.h"
#include "types/json/strings.h"
#include "types/json/to_json.h"
#include "vector/cast.h"

namespace tenon::connectors::json {

void append_value(std::string& out, const Vector& vector, size_t row, const TimeZone& zone) {
  const Type& type = vector.type();
  if (vector.is_null(row)) {
    out += "null";
  } else if (type.id == TypeId::kBoolean) {
    out += vector.data<uint8_t>()[row] != 0 ? "true" : "false";
  } else if (type.is_json() || !type.children().empty()) {
    const auto start = std::ssize(out);
    append_json(out, type, vector.item(row), zone);
    // A json keeps its white space, and a record must stay on one line.
    std::replace_if(
        out.begin() + start, out.end(), [](char c) { return c == '\n' || c == '\r'; }, ' ');
  } else if (type.is_string()) {
    append_json_string(out, vector.data<Text>()[row].view());
  } else {
    const size_t start = out.size();
    append_text(out, vector, row, zone);
    if (type.is_any_number() && is_digit(out.back())) return;
    const std::string text = out.substr(start);
    out.resize(start);
    append_json_string(out, text);
  }
}

}  // namespace tenon::connectors::json
