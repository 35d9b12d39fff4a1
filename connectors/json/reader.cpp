#include "connectors/json/reader.h"

#include <simdjson.h>

#include <unordered_map>

#include "connectors/json/records.h"
#include "connectors/source_names.h"
#include "types/json/from_json.h"
#include "types/json/parser_room.h"
#include "types/json/strings.h"

namespace tenon::connectors::json {
namespace {

namespace ondemand = simdjson::ondemand;
using ondemand::json_type;

constexpr int kMostDepth = 100;

// Numbers keep their digits, and the rest loses its white space.
void append_json(ondemand::value value, std::string& out, int depth) {
  if (depth > kMostDepth) throw simdjson::simdjson_error(simdjson::DEPTH_ERROR);
  const json_type type = value.type();
  const size_t start = out.size();
  if (type == json_type::object) {
    for (auto field : value.get_object()) {
      append_json_string(out += ',', field.unescaped_key());
      append_json(field.value(), out += ':', depth + 1);
    }
  } else if (type == json_type::array) {
    for (auto element : value.get_array()) append_json(element.value(), out += ',', depth + 1);
  } else if (type == json_type::string) {
    return append_json_string(out, value.get_string());
  } else {
    const std::string_view token = trim_blanks(value.raw_json_token());
    if (type == json_type::number ? !split_number(token) : token != "true" && token != "false" && token != "null") {
      throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
    }
    out += token;
    return;
  }
  out.replace(start, 1, type == json_type::object ? "{" : "[");
  out += type == json_type::object ? '}' : ']';
}

class RecordParser {
 public:
  // Calls `visit(key, type, text)` for each field. Returns what is wrong with the record, or the empty text.
  template <typename Visit>
  std::string parse(std::string_view record, Visit visit) {
    padded_.assign(record).resize(record.size() + simdjson::SIMDJSON_PADDING, ' ');
    make_room(parser_, record.size());
    try {
      ondemand::document document = parser_.iterate(padded_.data(), record.size(), padded_.size());
      if (document.type() != json_type::object) return "a record must be a JSON object";
      for (auto field : document.get_object()) {
        const std::string_view key = field.unescaped_key();
        ondemand::value value = field.value();
        // Python writes these.
        if (const std::string_view token = trim_blanks(value.raw_json_token());
            token == "NaN" || token == "Infinity" || token == "-Infinity") {
          visit(key, json_type::number, token);
          continue;
        }
        const json_type type = value.type();
        text_.clear();
        if (type != json_type::string) append_json(value, text_, 1);
        visit(key, type, type == json_type::string ? std::string_view(value.get_string()) : text_);
      }
      return document.current_location().error() == simdjson::OUT_OF_BOUNDS ? "" : "text follows the JSON object";
    } catch (const simdjson::simdjson_error& error) {
      if (error.error() == simdjson::UTF8_ERROR) return "the text is not UTF-8; set the option encoding";
      if (error.error() == simdjson::DEPTH_ERROR) return fmt::format("JSON is nested more than {} deep", kMostDepth);
      return fmt::format("invalid JSON: {}", error.what());
    }
  }

 private:
  ondemand::parser parser_;
  std::string padded_;
  std::string text_;
};

// A type of the same shape, whose values hold any text. So a bad value is found when its column is read, as in CSV.
Type with_text_leaves(const Type& type) {
  if (type.id == TypeId::kArray) return Type::array_of(with_text_leaves(type.element_type()));
  if (type.id != TypeId::kRow) return type.is_json() ? TypeId::kJson : TypeId::kText;
  std::vector<Type> fields;
  for (const Type& field : type.children()) fields.push_back(with_text_leaves(field));
  return Type::row_of(std::move(fields), type.detail().names);
}

// A list or an object as PostgreSQL spells an array or a row. One of another shape stays as it is, to be refused.
std::string as_literal(JsonForm& form, const Type& type, std::string_view json) {
  std::string literal;
  try {
    std::string stored;
    RecordFiller(form, {}).append_value(stored, type, json, {});
    type.operations().print(type, stored, {}, literal);
  } catch (const Error&) {
    literal = json;
  }
  return literal;
}

// The keys, in the order of their first appearance.
class Keys {
 public:
  explicit Keys(const File& file) : file_(file) {}

  size_t position(std::string_view key) {
    // Records mostly repeat one order.
    if (++last_ < names.size() && names[last_] == key) return last_;
    const auto [found, is_new] = positions_.try_emplace(std::string(key), names.size());
    if (is_new && names.size() == csv::kMaxColumns) {
      throw Error(SqlState::kTooManyColumns, "file \"{}\" has more than {} keys", file_.name(), csv::kMaxColumns);
    }
    if (is_new) names.emplace_back(key);
    return last_ = found->second;
  }
  void start_record() { last_ = SIZE_MAX; }

  std::vector<std::string> names;

 private:
  const File& file_;
  std::unordered_map<std::string, size_t> positions_;
  size_t last_ = 0;
};

}  // namespace

csv::Staged stage(const FileName& name, bool by_lines, const std::vector<Column>& declared,
                  std::span<const Column> retyped, const Caller& caller) {
  const File file(name);
  RecordParser parser;
  Keys keys(file);
  std::vector<bool> only_strings;
  std::vector<bool> is_json;
  std::optional<Error> first_fault;
  for_each_record(file, by_lines, *caller.cancellation,
                  [&](uint64_t line, std::string_view record, std::string_view /*as_written*/) {
                    keys.start_record();
                    const std::string fault =
                        parser.parse(record, [&](std::string_view key, json_type type, std::string_view /*text*/) {
                          const size_t column = keys.position(key);
                          only_strings.resize(keys.names.size(), true);
                          is_json.resize(keys.names.size());
                          if (type == json_type::object || type == json_type::array) is_json[column] = true;
                          if (type == json_type::number || type == json_type::boolean) only_strings[column] = false;
                        });
                    if (!fault.empty() && !first_fault)
                      first_fault =
                          Error(SqlState::kBadFileFormat, "file \"{}\", line {}: {}", name.shown, line, fault);
                  });
  if (keys.names.empty() && first_fault) throw Error(*first_fault);
  for (const Column& column : declared) {
    if (!match_name(column.name, keys.names)) keys.position(column.name);
  }
  std::vector<std::string> names = keys.names;
  for (std::string& key : names) std::erase(key, '\0');
  is_json.resize(names.size());
  std::vector<Type> shapes(names.size());
  for (const std::span<const Column> typed : {std::span(declared), retyped}) {
    for (const Column& column : typed) {
      const std::optional<size_t> position = match_name(column.name, names);
      if (!position) continue;
      is_json[*position] = column.type.is_json();
      shapes[*position] = with_text_leaves(column.type);
    }
  }

  const std::unique_ptr<JsonForm> form = JsonForm::of(TypeId::kJson);
  csv::Stager stager(name, "line", names, caller);
  for_each_record(
      file, by_lines, *caller.cancellation, [&](uint64_t line, std::string_view record, std::string_view as_written) {
        keys.start_record();
        const std::string fault =
            parser.parse(record, [&](std::string_view key, json_type type, std::string_view text) {
              const size_t column = keys.position(key);
              TENON_CHECK(column < names.size());
              if (type == json_type::null) return;
              if ((type == json_type::array && shapes[column].id == TypeId::kArray) ||
                  (type == json_type::object && shapes[column].id == TypeId::kRow))
                return stager.set(column, as_literal(*form, shapes[column], text));
              const bool is_quoted = is_json[column] && (type == json_type::string ||
                                                         (type == json_type::number && !is_digit(text.back())));
              if (!is_quoted) return stager.set(column, text);
              std::string quoted;
              append_json_string(quoted, text);
              stager.set(column, quoted);
            });
        fault.empty() ? stager.end_record(line) : stager.add_fault(line, fault, as_written);
      });
  csv::Staged staged = stager.finish();
  only_strings.resize(names.size());
  staged.layout.only_strings = std::move(only_strings);
  staged.layout.is_json = std::move(is_json);
  return staged;
}

}  // namespace tenon::connectors::json
