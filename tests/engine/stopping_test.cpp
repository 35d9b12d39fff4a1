// Each of these statements would run for minutes or years inside one step, so it ends only if that step has a check.
#include <thread>

#include "tests/engine/test_session.h"

namespace tenon::test {
namespace {

TEST_CASE("statement_timeout stops a statement in the middle of one call of a function") {
  const std::string call = GENERATE(
      "strpos(repeat('a', 20000000), repeat('a', 5000000) || 'b')",
      "replace(repeat('a', 20000000), repeat('a', 5000000) || 'b', '')",
      "split_part(repeat('a', 20000000), repeat('a', 5000000) || 'b', 2)",
      "string_to_array(repeat('a', 20000000), repeat('a', 5000000) || 'b')",
      "repeat('a', 5000000) LIKE '%' || repeat('a_', 500000) || 'b%'",
      "translate(repeat('a', 5000000), repeat('b', 5000000), '')",
      "ltrim(repeat('a', 5000000), repeat('b', 5000000) || 'a')",
      "rtrim(repeat('a', 5000000)::bytea, (repeat('b', 5000000) || 'a')::bytea)",
      "regexp_count(repeat('a', 500000), 'a(.*b)?')",
      "(SELECT count(*) FROM generate_series(1, 8000) i WHERE -i = ANY (ARRAY(SELECT generate_series(1, 1000000))))");
  CAPTURE(call);
  TestSession session;
  session.set("statement_timeout", "200ms");
  const Error error = [&] {
    try {
      session.run("SELECT " + call);
    } catch (const Error& caught) {
      return caught;
    }
    return not_supported("no error");
  }();
  CHECK(error.message() == "canceling statement due to statement timeout");
}

TEST_CASE("parsing is stopped before it finds the mistake at a long statement's end, and counts as its memory") {
  std::string text = "SELECT a";
  for (int i = 0; i < 200'000; ++i) text += ",a";
  text += " FROM FROM";
  TestSession session;
  const auto state_of_parsing = [&](bool is_cancelled) {
    const auto cancellation = std::make_shared<Cancellation>();
    if (is_cancelled) cancellation->cancel();
    try {
      std::ignore = session.session().parse(text, cancellation);
    } catch (const Error& error) {
      return error.state();
    }
    return SqlState::kInternalError;
  };
  CHECK(state_of_parsing(false) == SqlState::kSyntaxError);
  CHECK(state_of_parsing(true) == SqlState::kQueryCanceled);
  session.set("statement_timeout", "5ms");
  CHECK(state_of_parsing(false) == SqlState::kQueryCanceled);
  // The parser that was left behind gives its memory back when it ends.
  while (session.session().memory().used() > kKeptByStatements)
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  session.set("statement_timeout", "0");
  session.set("memory_limit", "64MB");
  CHECK(state_of_parsing(false) == SqlState::kOutOfMemory);
}

TEST_CASE("functions that work in pieces give the same results on long texts") {
  TestSession session;
  const std::string test =
      GENERATE("strpos(repeat('a', 3000000) || 'b', repeat('a', 20) || 'b') = 2999981",
               "strpos(repeat('a', 9000) || 'b', repeat('a', 5000) || 'b') = 4001",
               "normalize(repeat(U&'e\\0301', 9000), NFC) = repeat(U&'\\00E9', 9000)",
               "normalize(repeat(U&'\\1100\\1161\\11A8x', 9000), NFC) = repeat(U&'\\AC01x', 9000)",
               "decode(encode(repeat('abcde', 98304)::bytea, 'base64'), 'base64') = repeat('abcde', 98304)::bytea",
               "decode(encode(repeat('a', 100001)::bytea, 'base64'), 'base64') = repeat('a', 100001)::bytea",
               "md5(repeat('a', 1000000)) = '7707d6ae4e027c70eea2a935c2296f21'",
               "length(repeat('éa', 1500000)) = 3000000 AND right(repeat('éab', 1000001), 4) = 'béab'",
               "regexp_replace(repeat('a', 4000000) || 'bc', 'a+(b)', '\\1') = 'bc'", "casefold('aßΣﬃ') = 'assσffi'");
  CAPTURE(test);
  CHECK(session.run("SELECT " + test) == Lines{"t"});
}

TEST_CASE("a pattern or a run of marks past its limit is refused") {
  TestSession session;
  const std::string call =
      GENERATE("'a' ~ repeat('a', 2000000)", "'a' SIMILAR TO repeat('a', 2000000)",
               "to_char(now(), repeat('a', 2000000))", "normalize('a' || repeat(U&'\\0301', 9000))");
  CAPTURE(call);
  CHECK(session.error("SELECT " + call).state() == SqlState::kProgramLimitExceeded);
}

}  // namespace
}  // namespace tenon::test
