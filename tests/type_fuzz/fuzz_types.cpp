// Damages the text and the binary form of values at random, and reads them. A type may refuse one, but not crash, hang
// or break an invariant, and what it takes must read back the same.
// Usage: fuzz_types SEED RUNS|SECONDSs [TYPE]    where the seconds are those of the processor
#include <ctime>
#include <random>

#include "expression/evaluate.h"
#include "expression/predicates.h"
#include "expression/registry.h"
#include "types/json/reader.h"
#include "types/key.h"

namespace tenon {
namespace {

struct Sample {
  std::string_view type;
  std::string_view text;
};

constexpr std::string_view kDocument =
    R"({"a": [1, -2.50e1, "x\u00e9\n", null, [true, {}]], "b": {"c": "2024-02-29 10:00:00+01"}, "b": {"c": "10:00:00"}})";

constexpr Sample kSamples[]{
    {"json", kDocument},
    {"json", R"( [ "\ud83d\ude00" , { "\"" : 0.1E+2 } , false ] )"},
    {"jsonb", kDocument},
    {"jsonb", R"([[[-0.0, 12345678901234567890.5e-3]], "\/"])"},
    {"jsonpath", R"(strict $.a[0, 1 to last - 1] ? (@ > -1 && !(@ == "x") || (exists(@.b)) is unknown).abs())"},
    {"jsonpath", R"($.**{1 to last}.keyvalue().value.* ? (@ like_regex "^1.*" flag "is" || @ starts with "2").type())"},
    {"jsonpath", R"(($.b."c".datetime() < "10 +1".datetime("HH24 TZH")).size() /* a */ * .5e1 % +$.a[*][0].double())"},
    {"jsonpath", R"($.\u0061[$x]."\x41\u{1F600}".floor() / 3)"},
    {"inet", "192.168.1.5/24"},
    {"inet", "::ffff:1.2.3.4/120"},
    {"cidr", "10.1/16"},
    {"cidr", "0x0a01"},
    {"cidr", "2001:db8::/32"},
    {"money", " ($1,234,567,890,123,456.785) "},
    {"numeric", " -001234567890123456789012345678901234567890.0100e-12 "},
    {"numeric", "+.5E+30"},
    {"numeric", "-Infinity"},
    {"timetz", "2024-03-31 11:59:60.1234567 PM Europe/Paris"},
    {"timetz", "04:05:06-08:30:15"},
    {"timestamptz", "2024-03-10 02:30 EST5EDT"},
    {"timestamptz", "January 8, 0099 BC 04:05:06 UTC+3:30"},
    {"interval", "@ 1 year -2.5 mons 3 days 04:05:06.7 ago"},
    {"interval", "P1Y2M3.5DT4H5M6S"},
    {"array", R"([0:1][-1:0]={{a, " b\"\\"}, {NULL, "null"}})"},
    {"array", R"( { x\,y , "" , null } )"},
    {"row", R"row((1,"a ""b"" \\","{1.50,NULL}","(,x)"))row"},
    {"row", "(,,,)"},
    {"zone", "<+0330>-3:30<+0430>,J79/24,M9.3.0/-1:30:15"},
    {"zone", "AAA5BBB4,100,300/167"},
};

Type type_of(const Sample& sample) {
  using enum TypeId;
  if (sample.type == "array") return Type::array_of(kText);
  if (sample.type == "row")
    return Type::row_of({kInteger, kText, Type::array_of(kPlainNumeric), Type::row_of({kDate, kText}, {})}, {});
  if (sample.type == "numeric") return kPlainNumeric;
  return sample.type == "zone" ? kText : *type_from_name(sample.type);
}

void damage(std::string& bytes, std::mt19937_64& random) {
  const std::string_view other = kSamples[random() % std::size(kSamples)].text;
  const size_t at = random() % (bytes.size() + 1);
  switch (random() % 6) {
    case 0:
    case 1: bytes.erase(at, 1 + random() % 4); break;
    case 2: bytes.insert(at, other.substr(random() % other.size(), 1 + random() % 12)); break;
    case 3: bytes.insert(at, bytes.substr(random() % (at + 1), random() % 24)); break;
    case 4: bytes.replace(at, 1, 1, other[random() % other.size()]); break;
    default: bytes.replace(at, 1, 1, static_cast<char>(random()));
  }
}

std::string binary_of(const Value& value) {
  std::string bytes;
  value.type().operations().to_binary(value.type(), value.stored(), bytes);
  return bytes;
}

Value from_binary(const Type& type, std::string_view bytes) {
  std::string stored;
  read_binary(type, bytes, stored);
  return Value::from_item(type, stored);
}

void call(std::string_view function, const std::vector<Value>& values) {
  expression::Exprs args;
  for (const Value& value : values) args.push_back(expression::make_constant(value));
  const Value result =
      expression::evaluate_constant(*expression::call_function(function, args, expression::neutral_context()));
  if (!result.is_null()) static_cast<void>(to_text(result));
}

void use(const Value& value) {
  const Type& type = value.type();
  const std::string text = to_text(value);
  if (type.id == TypeId::kJsonPath)
    return call("jsonb_path_query_array_tz", {Value::text(kDocument, TypeId::kUnknown), value});
  if (type.id == TypeId::kText)
    return call("timezone", {value, cast(Value::text("2024-07-01 12:00"), TypeId::kTimestamp)});
  bool is_same = false;
  try {
    is_same = cast(Value::text(text), type) == value && from_binary(type, binary_of(value)) == value;
  } catch (const Error& error) {
    fmt::print("{}\n", error.message());
  }
  TENON_CHECK(is_same);
  std::string key;
  if (type.has_key()) append_key(key, type, value.stored());
  if (type.id == TypeId::kCidr) call("abbrev", {value});
  if (type.id != TypeId::kJson && type.id != TypeId::kJsonb) return;
  JsonReader::Visitor idle;
  try {
    JsonReader().walk(text, idle);
  } catch (const Error& error) {
    throw Error(SqlState::kInternalError, "the quick check let pass what the careful one refuses: {}", error.message());
  }
  call("#>>", {value, Value::text("{a,-1,1}", TypeId::kUnknown)});
  call(fmt::format("{}_strip_nulls", type.base_name()), {value});
}

int fuzz(std::span<char*> arguments) {
  std::mt19937_64 random(std::stoull(arguments[0]));
  const size_t amount = std::stoull(arguments[1]);
  const bool is_timed = std::string_view(arguments[1]).ends_with('s');
  std::vector<Sample> samples;
  std::ranges::copy_if(kSamples, std::back_inserter(samples),
                       [&](const Sample& sample) { return arguments.size() < 3 || sample.type == arguments[2]; });
  size_t runs = 0;
  size_t refused = 0;
  for (; !samples.empty() && (is_timed ? static_cast<size_t>(std::clock() / CLOCKS_PER_SEC) : runs) < amount; ++runs) {
    const Sample& sample = samples[random() % samples.size()];
    const Type type = type_of(sample);
    const bool is_binary = random() % 4 == 0;
    std::string bytes = is_binary ? binary_of(cast(Value::text(sample.text), type)) : std::string(sample.text);
    for (size_t count = 1 + random() % 3; count > 0; --count) damage(bytes, random);
    try {
      if (!is_binary) require_utf8(bytes);
      use(is_binary ? from_binary(type, bytes) : cast(Value::text(bytes), type));
    } catch (const Error& error) {
      ++refused;
      if (error.state() != SqlState::kInternalError) continue;
      fmt::print("{} on the {} {:?}\n", error.message(), sample.type, bytes);
      return 1;
    }
  }
  fmt::print("{} values, {} refused\n", runs, refused);
  return refused > 0 && refused < runs ? 0 : 1;
}

}  // namespace
}  // namespace tenon

int main(int argc, char** argv) { return argc > 2 ? tenon::fuzz(std::span(argv, argc).subspan(1)) : 2; }
