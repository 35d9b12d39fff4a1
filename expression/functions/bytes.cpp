// The functions that reach into a bytea, and those between it and text.
#include <bit>

#include "core/error.h"
#include "core/names.h"
#include "core/parse.h"
#include "expression/families.h"
#include "expression/functions/characters.h"
#include "expression/functions/overloads.h"

namespace tenon::expression {
namespace {

using enum TypeId;
using std::string_view;

size_t checked_index(int64_t index, size_t count) {
  if (index >= 0 && static_cast<size_t>(index) < count) return index;
  throw Error(SqlState("2202E"), "index {} out of valid range, 0..{}", index, static_cast<int64_t>(count) - 1);
}

int32_t get_byte(string_view bytes, int32_t index) {
  return static_cast<unsigned char>(bytes[checked_index(index, bytes.size())]);
}

std::string set_byte(string_view bytes, int32_t index, int32_t value) {
  std::string result(bytes);
  result[checked_index(index, bytes.size())] = static_cast<char>(value);
  return result;
}

int32_t get_bit(string_view bytes, int64_t index) {
  return bytes[checked_index(index, bytes.size() * 8) / 8] >> (index % 8) & 1;
}

std::string set_bit(string_view bytes, int64_t index, int32_t value) {
  const bool changes = get_bit(bytes, index) != value;
  if (value != 0 && value != 1) throw Error(SqlState::kInvalidParameterValue, "new bit must be 0 or 1");
  std::string result(bytes);
  if (changes) result[index / 8] ^= static_cast<char>(1 << (index % 8));
  return result;
}

int64_t bit_count(string_view bytes) {
  int64_t count = 0;
  for (size_t i = 0; i < bytes.size(); count_turn(i++)) count += std::popcount(static_cast<uint8_t>(bytes[i]));
  return count;
}

bool is_in_set(char byte, string_view set) {
  count_work(set.size() + 1);
  return set.find(byte) != string_view::npos;
}

string_view trim_first_bytes(string_view bytes, string_view set) {
  take_while(bytes, [&](char byte) { return is_in_set(byte, set); });
  return bytes;
}
string_view trim_last_bytes(string_view bytes, string_view set) {
  while (!bytes.empty() && is_in_set(bytes.back(), set)) bytes.remove_suffix(1);
  return bytes;
}
string_view trim_both(string_view bytes, string_view set) { return trim_last_bytes(trim_first_bytes(bytes, set), set); }

// False for UTF8.
bool is_latin1(string_view encoding) {
  constexpr size_t kLongestName = 63;
  std::string name = ascii_lower(encoding.substr(0, kLongestName));
  std::erase_if(name, [](char c) { return !is_letter(c) && !is_digit(c); });
  if (name == "utf8" || name == "unicode") return false;
  if (name == "latin1" || name == "iso88591") return true;
  throw not_supported(fmt::format("the encoding \"{}\"", encoding)).hint("Use UTF8 or LATIN1.");
}

std::string convert_to(string_view text, string_view encoding) {
  if (!is_latin1(encoding)) return std::string(text);
  std::string bytes;
  while (!text.empty()) {
    const string_view character = take_character(text);
    const int32_t code_point = code_point_of(character);
    if (code_point > 0xff) throw Error(SqlState("22P05"), "character \"{}\" has no equivalent in LATIN1", character);
    bytes += static_cast<char>(code_point);
  }
  return bytes;
}

std::string convert_from(string_view bytes, string_view encoding) {
  std::string text;
  if (is_latin1(encoding)) {
    for (size_t i = 0; i < bytes.size(); count_turn(i++)) append_code_point(text, static_cast<uint8_t>(bytes[i]));
    check_text_size(text.size());
  } else {
    text = bytes;
  }
  if (const size_t bad = find_invalid_utf8(text); bad != string_view::npos) {
    throw Error(SqlState::kCharacterNotInRepertoire, "invalid byte sequence for encoding \"{}\": 0x{:02x}", encoding,
                static_cast<unsigned char>(text[bad]));
  }
  return text;
}

}  // namespace

void add_bytes(Registry& registry) {
  registry.add("get_byte", "the byte at a position, counted from 0",
               {overload({kBytea, kInteger}, kInteger, get_byte)});
  registry.add("set_byte", "with the byte at a position replaced",
               {overload({kBytea, kInteger, kInteger}, kBytea, set_byte)});
  registry.add("get_bit", "the bit at a position, counted from the first byte's lowest",
               {overload({kBytea, kBigint}, kInteger, get_bit)});
  registry.add("set_bit", "with the bit at a position replaced",
               {overload({kBytea, kBigint, kInteger}, kBytea, set_bit)});
  registry.add("bit_count", "the number of bits that are 1", {overload({kBytea}, kBigint, bit_count, kInfallible)});
  registry.add("ltrim", "", {overload({kBytea, kBytea}, kBytea, trim_first_bytes, kInfallible)});
  registry.add("rtrim", "", {overload({kBytea, kBytea}, kBytea, trim_last_bytes, kInfallible)});
  registry.add("btrim", "", {overload({kBytea, kBytea}, kBytea, trim_both, kInfallible)});
  registry.add("convert_to", "a text's bytes in `UTF8` or `LATIN1`", {overload({kText, kText}, kBytea, convert_to)});
  registry.add("convert_from", "the reverse of `convert_to`", {overload({kBytea, kText}, kText, convert_from)});
}

}  // namespace tenon::expression
