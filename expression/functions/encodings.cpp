// Bytes as text and back: encode, decode and to_hex.
#include <boost/beast/core/detail/base64.hpp>

#include "core/error.h"
#include "core/names.h"
#include "core/parse.h"
#include "core/print.h"
#include "expression/families.h"
#include "expression/functions/characters.h"
#include "expression/functions/overloads.h"
#include "types/strings/bytes.h"

namespace tenon::expression {
namespace {

namespace base64 = boost::beast::detail::base64;
using enum TypeId;
using std::string_view;

enum class Encoding : uint8_t { kHex, kBase64, kEscape };

Encoding encoding_named(string_view name) {
  if (equal_ignoring_case(name, "hex")) return Encoding::kHex;
  if (equal_ignoring_case(name, "base64")) return Encoding::kBase64;
  if (equal_ignoring_case(name, "escape")) return Encoding::kEscape;
  throw Error(SqlState::kInvalidParameterValue, "unrecognized encoding: \"{}\"", name)
      .hint("Use hex, base64 or escape.");
}

std::string to_base64(string_view bytes) {
  constexpr size_t kBytesInLine = 57;
  check_text_size(base64::encoded_size(bytes.size()) + bytes.size() / kBytesInLine);
  std::string text;
  for (size_t done = 0; done < bytes.size(); done += kBytesInLine) {
    count_work(kBytesInLine);
    const string_view line = bytes.substr(done, kBytesInLine);
    const size_t start = text.size();
    text.resize(start + base64::encoded_size(line.size()));
    base64::encode(text.data() + start, line.data(), line.size());
    if (line.size() == kBytesInLine) text += '\n';
  }
  return text;
}

std::string from_base64(string_view given) {
  constexpr size_t kStep = size_t{1} << 16;  // whole groups of four
  std::string text;
  for (; !given.empty(); take_while(given, is_blank)) text += take_while(given, [](char c) { return !is_blank(c); });
  std::string bytes;
  size_t done = 0;
  for (size_t read = kStep; read == kStep; done += read) {
    count_work(kStep);
    const string_view part = string_view(text).substr(done, kStep);
    const size_t start = bytes.size();
    bytes.resize(start + part.size());
    size_t written = 0;
    std::tie(written, read) = base64::decode(bytes.data() + start, part.data(), part.size());
    bytes.resize(start + written);
  }
  const string_view padding = string_view(text).substr(done);
  if (text.size() % 4 != 0 || (!padding.empty() && padding != "=" && padding != "==")) {
    throw Error(SqlState::kInvalidParameterValue, "invalid base64 text");
  }
  return bytes;
}

std::string encode(string_view bytes, string_view name) {
  const Encoding encoding = encoding_named(name);
  if (encoding == Encoding::kBase64) return to_base64(bytes);
  std::string text;
  if (encoding == Encoding::kHex) {
    check_text_size(2 * bytes.size());
    append_bytea(text, bytes);
    return text.erase(0, 2);
  }
  for (const unsigned char byte : bytes) {
    count_work();
    byte == 0 || byte >= 0x80 ? text += fmt::format("\\{:03o}", byte)
                              : text.append(byte == '\\' ? 2 : 1, static_cast<char>(byte));
    check_text_size(text.size());
  }
  return text;
}

std::string decode(string_view text, string_view name) {
  const Encoding encoding = encoding_named(name);
  if (encoding == Encoding::kBase64) return from_base64(text);
  std::string bytes;
  if (encoding == Encoding::kHex) {
    if (parse_bytea("\\x" + std::string(text), bytes) == Parsed::kOk) return bytes;
    throw Error(SqlState::kInvalidParameterValue, "invalid hexadecimal text");
  }
  if (!text.starts_with("\\x") && parse_bytea(text, bytes) == Parsed::kOk) return bytes;
  throw Error(SqlState::kInvalidTextRepresentation, "invalid input syntax for type bytea");
}

template <typename T>
std::string to_hex(T number) {
  return fmt::format("{:x}", static_cast<std::make_unsigned_t<T>>(number));
}

}  // namespace

void add_encodings(Registry& registry) {
  registry.add("encode", "bytes as text, in `hex`, `base64` or `escape`", {overload({kBytea, kText}, kText, encode)});
  registry.add("decode", "the reverse of `encode`", {overload({kText, kText}, kBytea, decode)});
  registry.add("to_hex", "an integer in hexadecimal",
               {overload({kInteger}, kText, to_hex<int32_t>, kInfallible),
                overload({kBigint}, kText, to_hex<int64_t>, kInfallible)});
}

}  // namespace tenon::expression
