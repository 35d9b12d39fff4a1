#include "sql/text/statement.h"

#include "core/abandonable.h"
#include "core/deep_thread.h"
#include "core/memory.h"
#include "core/names.h"
#include "core/parse.h"
#include "io/http/url.h"
#include "sql/parse.h"
#include "sql/text/script.h"

namespace tenon::sql {
namespace {

constexpr size_t kMaxStatementBytes = 8 * kMegabyte;

std::string checked(std::string_view text) {
  if (text.size() > kMaxStatementBytes) {
    throw Error(SqlState::kProgramLimitExceeded, "the statement is longer than {} MB", kMaxStatementBytes / kMegabyte)
        .hint("Put long lists of values in a file, and read it as a table.");
  }
  if (const size_t bad = find_invalid_utf8(text); bad != std::string_view::npos) {
    throw Error(SqlState::kCharacterNotInRepertoire, "invalid byte sequence for encoding \"UTF8\": 0x{:02x}",
                static_cast<unsigned char>(text[bad]))
        .hint("Save the statement as UTF-8.")
        .at(static_cast<int>(bad));
  }
  return std::string(text);
}

// libpg_query allocates for itself and ends the process if it cannot, so what it will need is counted beforehand. The
// figures are the most that was measured for long lists of each kind of token, and for one long literal.
size_t parser_bytes(std::string_view text) {
  constexpr size_t kCopies = 4;
  constexpr size_t kForWord = 1000;
  constexpr size_t kForConstantOrSign = 260;
  constexpr size_t kForComma = 60;
  size_t bytes = kCopies * text.size();
  for_each_rough_token(text, [&](std::string_view token) {
    const bool is_word = is_letter(token[0]) || token[0] == '_' || token[0] == '"' || (token[0] & 0x80) != 0;
    bytes += is_word ? kForWord : token == "," ? kForComma : kForConstantOrSign;
  });
  return bytes;
}

// A syntax error quotes the text where it lies, and its place makes a client print the line.
bool may_quote_secret(const Error& error, std::string_view text) {
  if (error.state() != SqlState::kSyntaxError) return false;
  if (http::holds_secret_url(text)) return true;
  const std::string lower = ascii_lower(text);
  const auto has = [&](std::string_view word) { return lower.find(word) != std::string::npos; };
  const bool defines_account = (has("create") || has("alter")) && (has(" user") || has(" role") || has(" server"));
  return defines_account && (has("password") || has("pwd") || has("token")) && !has("select ");
}

}  // namespace

Statement::Statement(std::string text) : text_(std::move(text)) {
  check_interrupts();
  const size_t needed = parser_bytes(text_);
  Charge parser("parsing the statement", needed);
  grammar_text_ = prepare_for_grammar(text_);
  constexpr size_t kUsualDepth = 100;
  constexpr size_t kStackForLevel = 2 * kKilobyte;
  const Charge nesting("the statement's nesting",
                       grammar_text_.depth > kUsualDepth ? grammar_text_.depth * kStackForLevel : 0);
  const StackAccount stack;
  const OwnedResult parsed(pg_query_parse_protobuf(grammar_text_.text.c_str()), pg_query_free_protobuf_parse_result);
  parser.resize(parsed.parse_tree.len);
  if (parsed.error != nullptr) {
    const std::string_view message = parsed.error->message;
    const int offset = grammar_text_.original_offset(byte_offset(*parsed.error, grammar_text_.text));
    if (message.starts_with("memory exhausted")) throw too_deep().at(offset);
    // The grammar's own refusals are not syntax errors.
    const bool refused =
        message.find("not supported") != std::string::npos || message.find("implemented") != std::string::npos;
    const bool made_here = message.find('\x01') != std::string::npos;
    if (message.starts_with("frame ")) throw Error(SqlState::kWindowingError, "{}", message).at(offset);
    throw Error(refused && !message.starts_with("syntax") ? SqlState::kFeatureNotSupported : SqlState::kSyntaxError,
                "{}", made_here ? "syntax error" : message)
        .hint("{}", grammar_text_.dialect_advice)
        .at(offset);
  }
  const PgQuery__ParseResult& result = arena_.unpack(pg_query__parse_result__unpack, parsed.parse_tree);
  if (result.n_stmts != 1) throw Error(SqlState::kSyntaxError, "expected one statement, found {}", result.n_stmts);
  tree_ = result.stmts[0]->stmt;
  if (takes_no_secret(*tree_) && !http::holds_secret_url(text_)) return;
  parser.resize(needed);
  masked_text_ = mask_quoted_texts(text_);
}

std::shared_ptr<const Statement> read_statement(std::string_view text) {
  // libpg_query cannot be interrupted. Its time grows with the length times the depth, and is under 0.1 s up to here.
  constexpr size_t kQuickBytes = 16 * kKilobyte;
  if (text.size() <= kQuickBytes) return std::make_shared<const Statement>(checked(text));
  const auto statement = std::make_shared<std::shared_ptr<const Statement>>();
  run_abandonable_deeply(
      [statement, own = checked(text)]() mutable { *statement = std::make_shared<const Statement>(std::move(own)); });
  return std::move(*statement);
}

std::shared_ptr<const Statement> parse(std::string_view text) {
  try {
    return read_statement(text);
  } catch (const std::bad_alloc&) {
    throw current_error();
  } catch (const Error& error) {
    if (!may_quote_secret(error, text)) throw;
    throw Error(SqlState::kSyntaxError, "syntax error at byte {}", error.offset().value_or(0) + 1)
        .detail("The text is not shown, because it may hold a password.");
  }
}

}  // namespace tenon::sql
