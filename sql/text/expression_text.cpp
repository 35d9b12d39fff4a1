#include "sql/text/expression_text.h"

#include <climits>
#include <cstring>
#include "core/deep_thread.h"
#include "core/names.h"
#include "core/parse.h"
#include "sql/text/same_tree.h"

namespace tenon::sql {
namespace {

constexpr std::string_view kBeforeExpression = "SELECT ";

void for_each_message(const ProtobufCMessage* message, const std::function<void(const ProtobufCMessage*)>& visit) {
  check_stack_depth();
  visit(message);
  for_each_child(message, [&](const ProtobufCMessage* child) { for_each_message(child, visit); });
}

int least_location(const PgQuery__Node& node) {
  int least = INT_MAX;
  for_each_message(&node.base, [&](const ProtobufCMessage* message) {
    const auto* field = protobuf_c_message_descriptor_get_field_by_name(message->descriptor, "location");
    if (const int location = field != nullptr ? field_at<int32_t>(message, field->offset) : -1; location > 0)
      least = std::min(least, location);
  });
  return least;
}

int nesting_of(const Token& token) {
  const int kind = token.kind;
  return kind == '(' || kind == '[' ? 1 : (kind == ')' || kind == ']' ? -1 : 0);
}

struct ColumnMention {
  std::string column;
  int start = 0;
  ptrdiff_t part_count = 0;
};

std::vector<ColumnMention> mentions_in(const Statement& statement) {
  std::vector<ColumnMention> mentions;
  for_each_message(&expression_in(statement).base, [&](const ProtobufCMessage* message) {
    if (message->descriptor != &pg_query__column_ref__descriptor) return;
    const auto& reference = *reinterpret_cast<const PgQuery__ColumnRef*>(message);
    const PgQuery__Node& last = *reference.fields[reference.n_fields - 1];
    const GrammarText& text = statement.grammar_text();
    mentions.push_back({last.node_case == PG_QUERY__NODE__NODE_STRING ? text.name(last.string->sval) : "*",
                        text.original_offset(reference.location), static_cast<ptrdiff_t>(reference.n_fields)});
  });
  std::ranges::sort(mentions, {}, &ColumnMention::start);
  return mentions;
}

}  // namespace

std::string ExpressionCutter::cut(const PgQuery__Node& expression, std::span<const int> stops) {
  const GrammarText& grammar = statement_.grammar_text();
  if (tokens_.empty()) tokens_ = tokens_of(statement_.text());
  const int start = least_location(expression);
  int stop = INT_MAX;
  for (const int location : stops) stop = location > start ? std::min(stop, grammar.original_offset(location)) : stop;
  auto first = std::ranges::lower_bound(tokens_, grammar.original_offset(start), {}, &Token::start);
  constexpr std::array kLeads{PG_QUERY__TOKEN__DEFAULT, PG_QUERY__TOKEN__CHECK, PG_QUERY__TOKEN__AS,
                              PG_QUERY__TOKEN__USING, PG_QUERY__TOKEN__WHERE};
  while (first - 1 > tokens_.begin() && std::ranges::count(kLeads, first[-1].kind) == 0) --first;
  if (first[-1].kind == PG_QUERY__TOKEN__CHECK || first[-1].kind == PG_QUERY__TOKEN__AS) ++first;
  auto end = first;
  for (int depth = 0; end != tokens_.end() && end->start < stop; ++end) {
    const int kind = end->kind;
    depth += nesting_of(*end);
    if (depth < 0 || (depth == 0 && (kind == ',' || kind == ';'))) break;
  }
  return text_of(expression, first, end);
}

std::string ExpressionCutter::cut_index_part(size_t position, const PgQuery__Node& expression) {
  if (tokens_.empty()) tokens_ = tokens_of(statement_.text());
  auto first = std::ranges::find(tokens_, PG_QUERY__TOKEN__ASCII_40, &Token::kind) + 1;
  for (int depth = 0; position > 0; ++first) {
    depth += nesting_of(*first);
    position -= depth == 0 && first->kind == PG_QUERY__TOKEN__ASCII_44 ? 1 : 0;
  }
  auto end = std::ranges::find(first, tokens_.end(), PG_QUERY__TOKEN__ASCII_40, &Token::kind);
  for (int depth = nesting_of(*end++); depth > 0;) depth += nesting_of(*end++);
  return text_of(expression, first, end);
}

std::string ExpressionCutter::text_of(const PgQuery__Node& expression, Tokens::const_iterator first,
                                      Tokens::const_iterator end) const {
  // The scanner does not tell where every kind of quoted text ends.
  const size_t last = end != tokens_.end() ? end->start : statement_.text().size();
  std::string sql(trim_blanks(std::string_view(statement_.text()).substr(first->start, last - first->start)));
  if (sql.find("--") != std::string::npos) sql += '\n';
  if (statement_.grammar_text().long_names.empty() &&
      !same_tree(&expression.base, &expression_in(*parse_expression(sql)).base))
    throw not_supported("this form of an expression in a table's definition").hint("Put it in brackets.");
  return sql;
}

std::shared_ptr<const Statement> parse_expression(const std::string& sql) {
  return read_statement(std::string(kBeforeExpression) + sql);
}

const PgQuery__Node& expression_in(const Statement& statement) {
  return *statement.tree().select_stmt->target_list[0]->res_target->val;
}

std::vector<std::string> columns_named_in(const std::string& sql) {
  std::vector<std::string> names;
  for (const ColumnMention& mention : mentions_in(*parse_expression(sql))) {
    if (std::ranges::count(names, mention.column) == 0) names.push_back(mention.column);
  }
  return names;
}

std::string with_columns_renamed(const std::string& sql, const std::function<std::string(const std::string&)>& rename) {
  const std::shared_ptr<const Statement> statement = parse_expression(sql);
  const std::string& text = statement->text();
  const std::vector<Token> tokens = tokens_of(text);
  std::string renamed;
  size_t copied = kBeforeExpression.size();
  for (const auto& [column, start, part_count] : mentions_in(*statement)) {
    const auto last = std::ranges::lower_bound(tokens, start, {}, &Token::start) + 2 * (part_count - 1);
    renamed += text.substr(copied, start - copied) + quote_name(rename(column));
    copied = last->end;
  }
  return renamed + text.substr(copied);
}

}  // namespace tenon::sql
