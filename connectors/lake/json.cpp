#include "connectors/lake/json.h"

#include "connectors/lake/faults.h"
#include "core/parse.h"
#include "source/source_names.h"
#include "types/json/members.h"
#include "types/json/strings.h"

namespace tenon::connectors::lake {

Json Json::parse(std::string_view text, JsonReader& reader) {
  reader.check(text);
  return trusted(trim_json(text));
}

Json Json::parse(std::string_view text) {
  JsonReader reader;
  return parse(text, reader);
}

void Json::expect(bool holds, std::string_view kind) const {
  if (!holds) throw damaged("{} is not {}", key_token_.empty() ? "a value" : excerpt(key_token_), kind);
}

std::string Json::bytes() const {
  constexpr std::string_view kZero = "\\u0000";
  expect(is_string(), "a string");
  std::string scratch;
  std::string bytes;
  size_t start = 1;
  for (size_t at = text_.find('\\'); at != std::string_view::npos; at = text_.find('\\', at + 2)) {
    if (!text_.substr(at).starts_with(kZero)) continue;
    bytes += unquoted_json('"' + std::string(text_.substr(start, at - start)) + '"', scratch);
    bytes += '\0';
    start = at + kZero.size();
  }
  // The byte before the rest stands in for its opening quote.
  return bytes += unquoted_json(text_.substr(start - 1), scratch);
}

std::string Json::string() const {
  expect(is_string(), "a string");
  std::string scratch;
  return std::string(unquoted_json(text_, scratch));
}

int64_t Json::integer() const {
  int64_t number = 0;
  expect(parse_integer(text_, number) == Parsed::kOk, "a whole number");
  return number;
}

uint64_t Json::count() const {
  const int64_t number = integer();
  expect(number >= 0, "a count");
  return number;
}

Json Json::operator[](std::string_view key) const {
  if (!*this) return {};
  expect(is_object(), "an object");
  std::string scratch;
  for (JsonMembers members(text_); members.next();) {
    if (unquoted_json(members.key_token, scratch) == key) return {members.value, members.key_token};
  }
  return {};
}

Json Json::required(std::string_view key) const {
  const Json value = (*this)[key];
  if (!value) throw damaged("\"{}\" is missing", key);
  return value;
}

std::vector<Json> Json::elements() const {
  std::vector<Json> all;
  if (!*this) return all;
  expect(is_array(), "an array");
  for (JsonMembers members(text_); members.next();) all.push_back({members.value, {}});
  return all;
}

void Json::for_each_member(const std::function<void(std::string_view, Json)>& visit) const {
  if (!*this) return;
  expect(is_object(), "an object");
  std::string scratch;
  for (JsonMembers members(text_); members.next();)
    visit(unquoted_json(members.key_token, scratch), {members.value, members.key_token});
}

}  // namespace tenon::connectors::lake
