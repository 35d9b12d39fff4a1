#include "types/json/reader.h"

#include "types/decimal/decimal.h"
#include "types/json/members.h"
#include "types/json/parser_room.h"
#include "types/json/strings.h"

namespace tenon {
namespace {

namespace ondemand = simdjson::ondemand;

void visit_scalar(std::string_view token, JsonReader::Visitor& visitor) {
  if (token.starts_with('"')) {
    check_json_string(token);
  } else if (token != "null" && token != "true" && token != "false" && !is_json_number(token)) {
    refuse_json(token.empty() ? "The input ends early." : fmt::format("Token \"{}\" is invalid.", shown_text(token)));
  }
  visitor.scalar(token);
}

// The key is what lies before the value and its colon.
std::string_view key_token_of(ondemand::field& field) {
  const std::string_view before = trim_json({field.key().raw() - 1, field.value().raw_json_token().data()});
  return trim_json(before.substr(0, before.size() - 1));
}

void visit_value(ondemand::value value, JsonReader::Visitor& visitor, size_t depth) {
  const std::string_view token = value.raw_json_token();
  count_work(16);
  if (!token.starts_with('[') && !token.starts_with('{')) {
    // simdjson would take such a value for a key, and skip the rest of its object.
    if (*(token.data() + token.size()) == ':') refuse_json("A colon follows a value.");
    return visit_scalar(trim_json(token), visitor);
  }
  check_json_depth(depth + 1);
  const JsonKind kind = kind_of_json(token);
  visitor.open(kind);
  if (kind == JsonKind::kArray) {
    for (ondemand::value element : value.get_array()) visit_value(element, visitor, depth + 1);
  } else {
    for (ondemand::field field : value.get_object()) {
      const std::string_view key = key_token_of(field);
      check_json_string(key);
      visitor.key(key);
      visit_value(field.value(), visitor, depth + 1);
    }
  }
  visitor.close(kind);
}

class CharacterCheck final : public JsonReader::Visitor {
 public:
  void key(std::string_view token) override { scalar(token); }
  void scalar(std::string_view token) override {
    if (token.starts_with('"')) static_cast<void>(unquoted_json(token, scratch_));
  }

 private:
  std::string scratch_;
};

class JsonbMaker final : public JsonReader::Visitor {
 public:
  explicit JsonbMaker(std::string& out) : builder_(out) {}

  void open(JsonKind /*kind*/) override { builder_.open(); }
  void close(JsonKind kind) override { builder_.close(kind); }
  void key(std::string_view token) override { builder_.add_key(unquoted_json(token, scratch_)); }
  void scalar(std::string_view token) override {
    const JsonKind kind = kind_of_json(token);
    if (kind == JsonKind::kString) return builder_.add_scalar(kind, unquoted_json(token, scratch_));
    const bool is_as_printed =
        kind != JsonKind::kNumber ||
        (token.size() < Decimal::kMaxScale && !token.starts_with("-0") && std::ranges::none_of(token, is_letter));
    is_as_printed ? builder_.add_scalar(kind, token) : builder_.add_scalar(kind, Decimal::parse(token).text());
  }

 private:
  JsonbBuilder builder_;
  std::string scratch_;
};

}  // namespace

std::string_view trim_json(std::string_view text) {
  for (; !text.empty() && is_json_blank(text.front()); text.remove_prefix(1)) count_turn(text.size());
  for (; !text.empty() && is_json_blank(text.back()); text.remove_suffix(1)) count_turn(text.size());
  return text;
}

JsonKind kind_of_json(std::string_view text) {
  text = trim_json(text);
  switch (text.empty() ? 'n' : text[0]) {
    case '{': return JsonKind::kObject;
    case '[': return JsonKind::kArray;
    case '"': return JsonKind::kString;
    case 'n': return JsonKind::kNull;
    case 't':
    case 'f': return JsonKind::kBoolean;
    default: return JsonKind::kNumber;
  }
}

bool is_json_number(std::string_view token) {
  take_char(token, '-');
  if (!take_char(token, '0') && take_while(token, is_digit).empty()) return false;
  if (take_char(token, '.') && take_while(token, is_digit).empty()) return false;
  if (!take_char(token, 'e') && !take_char(token, 'E')) return token.empty();
  take_sign(token);
  return !take_while(token, is_digit).empty() && token.empty();
}

struct JsonReader::Parser {
  // Calls `use` with the document, which lies in `padded`.
  template <typename Use>
  void read(std::string_view text, Use use) {
    count_work(text.size());
    const size_t room = text.size() + simdjson::SIMDJSON_PADDING;
    if (padded.size() < room) padded.resize(room);
    std::memcpy(padded.data(), text.data(), text.size());
    std::memset(padded.data() + text.size(), ' ', simdjson::SIMDJSON_PADDING);
    make_room(parser, text.size());
    try {
      ondemand::document document = parser.iterate(padded.data(), text.size(), padded.size());
      use(document);
    } catch (const simdjson::simdjson_error& error) {
      refuse_json(error.what());
    }
  }

  ondemand::parser parser;
  std::string padded;
};

JsonReader::JsonReader() : parser_(std::make_unique<Parser>()) {}

JsonReader::~JsonReader() = default;

void JsonReader::walk(std::string_view text, Visitor& visitor) {
  check_json_size(text.size());
  if (!is_container(kind_of_json(text))) return visit_scalar(trim_json(text), visitor);
  if (!trim_json(text).ends_with(kind_of_json(text) == JsonKind::kArray ? ']' : '}'))
    refuse_json("The input does not end with the bracket that it needs.");
  parser_->read(text, [&](ondemand::document& document) {
    visit_value(document.get_value(), visitor, 0);
    if (document.current_location().error() != simdjson::OUT_OF_BOUNDS) refuse_json("Text follows the value.");
  });
}

void JsonReader::check(std::string_view text) {
  Visitor idle;
  walk(text, idle);
}

void JsonReader::check_characters(std::string_view text) {
  check_json_size(text.size());
  if (text.find('\\') == std::string_view::npos || find_text(text, "\\u") == std::string_view::npos) return;
  CharacterCheck characters;
  walk(text, characters);
}

void JsonReader::append_jsonb(std::string& out, std::string_view text) {
  JsonbMaker maker(out);
  walk(text, maker);
}

}  // namespace tenon
