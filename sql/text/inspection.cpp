// What can be told of a statement, and of the grammar, without binding anything.
#include "core/names.h"
#include "io/http/url.h"
#include "sql/parse.h"
#include "sql/text/statement.h"

namespace tenon::sql {
namespace {

template <typename Visit>
void for_each_token(const std::string& text, Visit visit) {
  const OwnedResult scanned(pg_query_scan(text.c_str()), pg_query_free_scan_result);
  TENON_CHECK(scanned.error == nullptr);
  MessageArena arena;
  const PgQuery__ScanResult& result = arena.unpack(pg_query__scan_result__unpack, scanned.pbuf);
  for (size_t i = 0; i < result.n_tokens; ++i) {
    const size_t start = result.tokens[i]->start;
    const size_t next = i + 1 < result.n_tokens ? result.tokens[i + 1]->start : text.size();
    visit(*result.tokens[i], std::string_view(text).substr(start, next - start));
  }
}

}  // namespace

std::vector<Token> tokens_of(const std::string& text) {
  std::vector<Token> tokens;
  for_each_token(text, [&](const PgQuery__ScanToken& token, std::string_view /*with_blanks*/) {
    if (token.token != PG_QUERY__TOKEN__C_COMMENT && token.token != PG_QUERY__TOKEN__SQL_COMMENT)
      tokens.push_back({token.token, token.start, token.end});
  });
  return tokens;
}

bool takes_no_secret(const PgQuery__Node& tree) {
  switch (tree.node_case) {
    // A server's own SQL may set a password.
    case PG_QUERY__NODE__NODE_CALL_STMT: {
      const PgQuery__FuncCall& call = *tree.call_stmt->funccall;
      const PgQuery__Node& name = *call.funcname[call.n_funcname - 1];
      return name.node_case != PG_QUERY__NODE__NODE_STRING || !equal_ignoring_case(name.string->sval, "execute");
    }
    case PG_QUERY__NODE__NODE_SELECT_STMT:
    case PG_QUERY__NODE__NODE_EXPLAIN_STMT:
    case PG_QUERY__NODE__NODE_DECLARE_CURSOR_STMT:
    case PG_QUERY__NODE__NODE_INSERT_STMT:
    case PG_QUERY__NODE__NODE_UPDATE_STMT:
    case PG_QUERY__NODE__NODE_DELETE_STMT:
    case PG_QUERY__NODE__NODE_COPY_STMT:
    case PG_QUERY__NODE__NODE_MERGE_STMT:
    case PG_QUERY__NODE__NODE_PREPARE_STMT:
    case PG_QUERY__NODE__NODE_EXECUTE_STMT:
    case PG_QUERY__NODE__NODE_VIEW_STMT:
    case PG_QUERY__NODE__NODE_CREATE_TABLE_AS_STMT: return true;
    default: return false;
  }
}

std::string text_without_secrets(const Statement& statement) { return statement.shown_text(); }

std::string mask_quoted_texts(const std::string& text) {
  std::string masked;
  for_each_token(text, [&](const PgQuery__ScanToken& token, std::string_view with_blanks) {
    if (token.token == PG_QUERY__TOKEN__SCONST || token.token == PG_QUERY__TOKEN__USCONST) {
      masked += with_blanks.ends_with(' ') ? "'***' " : "'***'";
    } else if (token.token != PG_QUERY__TOKEN__C_COMMENT && token.token != PG_QUERY__TOKEN__SQL_COMMENT) {
      masked += with_blanks;
    }
  });
  return masked;
}

bool may_hold_password(const Statement& statement) {
  if (http::holds_secret_url(statement.text())) return true;
  if (takes_no_secret(statement.tree())) return false;
  const std::string lower = ascii_lower(statement.text());
  return lower.find("password") != std::string::npos || lower.find("pwd") != std::string::npos ||
         lower.find("token") != std::string::npos;
}

std::optional<CursorStep> cursor_step(const Statement& statement) {
  if (statement.tree().node_case != PG_QUERY__NODE__NODE_FETCH_STMT) return std::nullopt;
  const PgQuery__FetchStmt& fetch = *statement.tree().fetch_stmt;
  const bool is_forward = fetch.direction == PG_QUERY__FETCH_DIRECTION__FETCH_FORWARD && fetch.how_many > 0;
  return CursorStep{statement.grammar_text().name(fetch.portalname),
                    is_forward ? static_cast<uint64_t>(fetch.how_many) : 0, fetch.ismove != 0};
}

bool may_end_failed_transaction(const Statement& statement) {
  if (statement.tree().node_case != PG_QUERY__NODE__NODE_TRANSACTION_STMT) return false;
  const PgQuery__TransactionStmtKind kind = statement.tree().transaction_stmt->kind;
  return kind == PG_QUERY__TRANSACTION_STMT_KIND__TRANS_STMT_COMMIT ||
         kind == PG_QUERY__TRANSACTION_STMT_KIND__TRANS_STMT_ROLLBACK ||
         kind == PG_QUERY__TRANSACTION_STMT_KIND__TRANS_STMT_ROLLBACK_TO;
}

bool copies_with_client(const Statement& statement) {
  return statement.tree().node_case == PG_QUERY__NODE__NODE_COPY_STMT && *statement.tree().copy_stmt->filename == '\0';
}

std::vector<Keyword> keywords() {
  // A keyword's token has its name, with _P after it where C has taken that.
  std::string names;
  for (unsigned i = 0; i < pg_query__token__descriptor.n_values; ++i) {
    const std::string_view name = pg_query__token__descriptor.values[i].name;
    names += ascii_lower(name.substr(0, name.size() - (name.ends_with("_P") ? 2 : 0))) + " ";
  }
  std::vector<Keyword> found;
  for_each_token(names, [&](const PgQuery__ScanToken& token, std::string_view with_blank) {
    if (token.keyword_kind == PG_QUERY__KEYWORD_KIND__NO_KEYWORD) return;
    found.push_back({std::string(with_blank.substr(0, with_blank.size() - 1)), " UCTR"[token.keyword_kind]});
  });
  return found;
}

}  // namespace tenon::sql
