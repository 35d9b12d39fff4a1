#include <sys/socket.h>

#include <catch2/catch.hpp>

#include "vector/cast.h"
#include "wire/column_batch.h"
#include "wire/protocol.h"
#include "wire/socket.h"
#include "wire/type_oid.h"

namespace tenon::wire {
namespace {

using namespace std::string_literals;

constexpr size_t kHeaderSize = 5;

// A value of every type.
std::vector<Value> samples() {
  using enum TypeId;
  const std::vector<std::pair<Type, std::string>> texts{
      {kBoolean, "t"},
      {kSmallint, "-32768"},
      {kInteger, "7"},
      {kBigint, "9223372036854775807"},
      {Type::numeric(9, 2), "-1.50"},
      {Type::numeric(38, 10), "1234567890123456789012345678.0123456789"},
      {kReal, "1.5"},
      {kDouble, "NaN"},
      {kText, "a text too long to lie inline"},
      {Type::sized(kVarchar, 20), ""},
      {Type::sized(kChar, 12), "twelve bytes"},
      {kBytea, "\\x00ff"},
      {kDate, "2024-02-29"},
      {kTime, "23:59:59.5"},
      {kTimestamp, "1969-12-31 23:59:59"},
      {kTimestampTz, "2024-01-01 00:00:00+02"},
      {kInterval, "1 mon 2 days"},
      {kUuid, "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"}};
  std::vector<Value> values;
  for (const auto& [type, text] : texts) values.push_back(cast(Value::text(text, kUnknown), type));
  return values;
}

Batch sample_batch() {
  Batch batch{.size = 3};
  for (const Value& value : samples()) {
    batch.columns.push_back(Vector::from_values(value.type(), std::vector{value, Value::null(value.type()), value}));
  }
  return batch;
}

std::string encoded(const Batch& batch) {
  std::string buffer;
  {
    Writer message(buffer, 'b');
    write_column_batch(message, batch);
  }
  return buffer.substr(kHeaderSize);
}

struct Line {
  std::pair<Socket, Socket> ends = Socket::pair();
  Channel near{ends.first.descriptor(), 1000};
  Channel far{ends.second.descriptor(), 1000};

  Reader deliver() {
    near.flush();
    return far.read().body;
  }
  void send_raw(std::string_view bytes) const {
    REQUIRE(send(ends.first.descriptor(), bytes.data(), bytes.size(), 0) == static_cast<ssize_t>(bytes.size()));
  }
};

TEST_CASE("a column batch keeps every type, value and NULL", "[wire]") {
  const size_t first = GENERATE(0, 1, 2, 3);
  const Batch sent = sample_batch().slice(first, 3 - first);
  const Batch received = read_column_batch(Reader(encoded(sent)));
  REQUIRE(received.size == sent.size);
  REQUIRE(received.columns.size() == sent.columns.size());
  for (size_t i = 0; i < sent.columns.size(); ++i) {
    CAPTURE(sent.columns[i].type().name());
    CHECK(received.columns[i].type() == sent.columns[i].type());
    for (size_t row = 0; row < sent.size; ++row) CHECK(received.columns[i].value(row) == sent.columns[i].value(row));
  }
}

TEST_CASE("a column batch has the documented layout", "[wire]") {
  const std::vector<Type> types{TypeId::kSmallint, TypeId::kText};
  const std::vector<std::vector<Value>> rows{{Value::of<int16_t>(TypeId::kSmallint, 258), Value::text("ab")},
                                             {Value::of<int16_t>(TypeId::kSmallint, 3), Value::null(TypeId::kText)}};
  CHECK(encoded(Batch::from_rows(types, rows)) ==
        "\1"
        "\0\0\0\2"
        "\0\2"s +
            "\2\0\0\0\0\0\0\0"
            "\2\1\3\0"s +
            "\x08\0\0\0\0\0\0\1"
            "\0\1"
            "\2\0\0\0\0\0\0\0"
            "ab"s);
}

TEST_CASE("a column batch that is cut, overlong or of another version is refused", "[wire]") {
  const std::string whole = encoded(sample_batch());
  for (size_t size = 0; size < whole.size(); ++size) {
    CHECK_THROWS_AS(read_column_batch(Reader(whole.substr(0, size))), Error);
  }
  CHECK_THROWS_AS(read_column_batch(Reader(whole + 'x')), Error);
  CHECK_THROWS_AS(read_column_batch(Reader('\2' + whole.substr(1))), Error);
}

TEST_CASE("types have PostgreSQL's OIDs and modifiers", "[wire]") {
  CHECK(to_postgres(Type::numeric(12, 3)).oid == 1700);
  CHECK(to_postgres(Type::numeric(12, 3)).modifier == 786439);
  CHECK(to_postgres(Type::sized(TypeId::kVarchar, 20)).modifier == 24);
  CHECK(to_postgres(TypeId::kText).modifier == -1);
  CHECK_THROWS_WITH(from_postgres(142), "the type with OID 142 is not supported");

  std::vector<Column> columns;
  for (const Value& value : samples()) columns.push_back({"größe", value.type()});
  Line line;
  write_row_description(line.near, columns, std::vector(columns.size(), Format::kText),
                        std::vector<TableColumn>(columns.size()));
  CHECK(read_row_description(line.deliver()) == columns);
}

TEST_CASE("an error's position travels in characters", "[wire]") {
  const std::string text = "SELECT 'é', oops";
  Line line;
  write_error(line.near, Severity::kError, Error(SqlState::kUndefinedColumn, "what").detail("where").hint("how").at(13),
              text);
  const Reader body = line.deliver();
  CHECK(Reader(body).bytes(44) == "SERROR\0VERROR\0C42703\0Mwhat\0Dwhere\0Hhow\0P13\0\0"s);
  const Error error = read_error(body, text);
  CHECK(error.state() == SqlState::kUndefinedColumn);
  CHECK(error.message() + error.detail() + error.hint() == "whatwherehow");
  CHECK(error.offset() == 13);
}

TEST_CASE("Bind tells NULL from the empty text, and refuses an unknown format", "[wire]") {
  Line line;
  const std::vector<Argument> arguments{"", std::nullopt, "x"};
  write_bind(line.near, {.portal = "p", .statement = "s", .arguments = arguments});
  CHECK(read_bind(line.deliver()).arguments == arguments);
  write_bind(line.near, {.result_format = Format::kBinary});
  CHECK(read_bind(line.deliver()).result_format == Format::kBinary);
  write_bind(line.near, {.result_format = static_cast<Format>(2)});
  CHECK_THROWS_WITH(read_bind(line.deliver()), "format code 2 is not supported");
}

TEST_CASE("a read that gives up halfway loses nothing", "[wire]") {
  Line line;
  line.far.watch_silence(std::chrono::milliseconds(1), [] { throw std::runtime_error("silent"); });
  line.send_raw("Q\0\0\0\7a"s);
  CHECK_THROWS_WITH(line.far.read(), "silent");
  line.send_raw("b\0"s);
  CHECK(line.far.read().body.string() == "ab");
}

TEST_CASE("a message with an impossible length, or cut by the end of the stream, loses the connection", "[wire]") {
  Line line;
  line.send_raw(GENERATE("Q\0\0\0\3"s, "Q\x7f\0\0\0"s, "Q\0\0\0\7a"s));
  line.ends.first.shut_down();
  CHECK_THROWS_AS(line.far.read(), ConnectionLost);
}

}  // namespace
}  // namespace tenon::wire
