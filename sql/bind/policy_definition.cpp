// CREATE, ALTER and DROP POLICY, and the text that a policy is stored as.
#include "core/parse.h"
#include "sql/bind/policies.h"
#include "sql/text/expression_text.h"

namespace tenon::sql {
namespace {

// What stands in brackets after that word, which is itself in none. Empty if the statement lacks it.
std::string clause_after(const Statement& statement, PgQuery__Token word) {
  const std::vector<Token> tokens = tokens_of(statement.text());
  int depth = 0;
  int start = -1;
  for (size_t i = 1; i < tokens.size(); ++i) {
    if (tokens[i].kind == PG_QUERY__TOKEN__ASCII_40 && depth++ == 0 && tokens[i - 1].kind == word)
      start = tokens[i].end;
    if (tokens[i].kind != PG_QUERY__TOKEN__ASCII_41 || --depth > 0 || start < 0) continue;
    const std::string sql(trim_blanks(std::string_view(statement.text()).substr(start, tokens[i].start - start)));
    return sql.find("--") != std::string::npos ? sql + '\n' : sql;
  }
  return "";
}

template <typename Written>
DefinePolicy bind_policy_parts(Binder& binder, const Statement& statement, const Written& written) {
  DefinePolicy define{binder.qualified(*written.table), {.name = binder.name(written.policy_name), .roles = {}}};
  for (const Ast* role : PG_LIST(written, roles)) define.policy.roles.insert(bind_role(binder, *role->role_spec));
  define.policy.visible.sql = clause_after(statement, PG_QUERY__TOKEN__USING);
  define.policy.check.sql = clause_after(statement, PG_QUERY__TOKEN__CHECK);
  return define;
}

// A name in a policy's text.
struct PolicyMention {
  ptrdiff_t part_count = 0;
  catalog::RelationName relation;  // empty for a column that is of none
  std::optional<Column> column;    // nothing for the name of a relation
  std::string qualifier;           // the name in the text of a column's table; a relation's alias
  bool is_own = false;             // a column of the policy's own row
};

// By their offsets in the parsed text.
struct PolicySurvey {
  std::shared_ptr<const Statement> parsed;
  std::map<int, PolicyMention> mentions;
  std::vector<catalog::RelationName> reads;

  // The text, with what `spell` gives for each mention, unless that is empty.
  [[nodiscard]] std::string respelled(const std::string& sql,
                                      const std::function<std::string(const PolicyMention&)>& spell) const {
    const std::string& text = parsed->text();
    const std::vector<Token> tokens = tokens_of(text);
    std::string result;
    size_t copied = text.size() - sql.size();
    for (const auto& [start, mention] : mentions) {
      const std::string name = spell(mention);
      if (name.empty()) continue;
      result += text.substr(copied, start - copied) + name;
      copied = std::ranges::lower_bound(tokens, start, {}, &Token::start)[2 * (mention.part_count - 1)].end;
    }
    return result + text.substr(copied);
  }
};

// One that `is_stored` needs no rights.
PolicySurvey survey_policy(const catalog::PolicyExpression& expression, bool is_stored, const PolicyTable& table,
                           const BindOptions& options) {
  PolicySurvey survey{parse_expression(expression.sql)};
  const GrammarText& text = survey.parsed->grammar_text();
  Binder binder(*survey.parsed, options);
  binder.reads = &survey.reads;
  binder.only_describes = true;
  std::vector<NamedExpr> row;
  for (const Column& column : table.columns)
    row.push_back({column.name, binder.ref(binder.add_column(column.type, column.name))});
  binder.note_mention = [&](const PgQuery__RangeVar& range, const FoundRelation& found) {
    refuse(binder.text != &text, "a profile in a policy");
    survey.mentions[text.original_offset(range.location)] = {
        1 + (*range.schemaname != '\0' ? 1 : 0) + (*range.catalogname != '\0' ? 1 : 0), found.name, std::nullopt,
        range.alias != nullptr ? binder.name(range.alias->aliasname) : ""};
  };
  binder.note_column = [&](const PgQuery__ColumnRef& reference, const NamedExpr& column) {
    if (binder.text != &text) return;
    const bool is_own = std::ranges::count(row, column.expr, &NamedExpr::expr) > 0;
    const ColumnOrigin origin = column.expr->is_column() ? binder.origins[column.expr->column] : ColumnOrigin();
    const bool is_same = origin.column == column.name;
    survey.mentions[text.original_offset(reference.location)] = {
        static_cast<ptrdiff_t>(reference.n_fields),
        is_own ? table.name : (is_same ? catalog::RelationName{origin.schema, origin.table} : catalog::RelationName()),
        Column{column.name, column.expr->type}, column.table, is_own};
  };
  Level level;
  static_cast<void>(bind_policy(binder, level, *survey.parsed, expression, table.name, row,
                                is_stored ? std::optional<std::string>("") : std::nullopt));
  return survey;
}

std::vector<bool> own_mentions(const PolicySurvey& survey) {
  std::vector<bool> are_own;
  for (const auto& [start, mention] : survey.mentions) are_own.push_back(mention.is_own);
  return are_own;
}

}  // namespace

catalog::PolicyExpression check_policy(const std::string& sql, const PolicyTable& table, const BindOptions& options) {
  catalog::PolicyExpression expression{sql, options.settings.search_path};
  const PolicySurvey survey = survey_policy(expression, false, table, options);
  expression.reads = survey.reads;
  if (survey.reads.empty()) return expression;
  // With its table or its schema before it, a name keeps its meaning whatever else comes to have that name.
  expression.sql = survey.respelled(sql, [](const PolicyMention& mention) -> std::string {
    if (!mention.column) return quote_name(mention.relation.schema) + "." + quote_name(mention.relation.name);
    const bool is_bare = mention.part_count == 1 && !mention.qualifier.empty();
    return is_bare ? quote_name(mention.qualifier) + "." + quote_name(mention.column->name) : "";
  });
  if (own_mentions(survey_policy(expression, false, table, options)) != own_mentions(survey)) {
    throw not_supported("a subquery of a policy that hides the name of the policy's table")
        .hint("Give its table another alias.");
  }
  return expression;
}

catalog::PolicyExpression after_renaming(const catalog::PolicyExpression& expression, const PolicyTable& table,
                                         const Renaming& renaming, const BindOptions& options) {
  const catalog::RelationName& target = renaming.new_name;
  catalog::PolicyExpression renamed = expression;
  renamed.sql =
      survey_policy(expression, true, table, options).respelled(expression.sql, [&](const PolicyMention& mention) {
        if (mention.relation != renaming.relation) return std::string();
        if (!mention.column) {
          if (target == renaming.relation) return std::string();
          return fmt::format("{}.{}{}", quote_name(target.schema), quote_name(target.name),
                             mention.qualifier.empty() ? " AS " + quote_name(renaming.relation.name) : "");
        }
        const std::string column =
            quote_name(mention.column->name == renaming.column ? renaming.new_column : mention.column->name);
        return mention.part_count == 1 ? column
                                       : quote_name(mention.is_own ? target.name : mention.qualifier) + "." + column;
      });
  std::ranges::replace(renamed.reads, renaming.relation, target);
  return renamed;
}

std::vector<std::pair<catalog::RelationName, Column>> columns_read_by(const catalog::PolicyExpression& expression,
                                                                      const PolicyTable& table,
                                                                      const BindOptions& options) {
  std::vector<std::pair<catalog::RelationName, Column>> columns;
  for (const auto& [start, mention] : survey_policy(expression, true, table, options).mentions) {
    if (mention.column) columns.emplace_back(mention.relation, *mention.column);
  }
  return columns;
}

std::optional<Command> bind_policy_definition(Binder& binder, const Statement& statement) {
  const Ast& node = statement.tree();
  if (node.node_case == PG_NODE(ALTER_POLICY_STMT))
    return bind_policy_parts(binder, statement, *node.alter_policy_stmt);
  if (node.node_case == PG_NODE(CREATE_POLICY_STMT)) {
    DefinePolicy define = bind_policy_parts(binder, statement, *node.create_policy_stmt);
    define.creates = true;
    define.policy.is_permissive = node.create_policy_stmt->permissive != 0;
    for (const PolicyCommand command :
         {PolicyCommand::kSelect, PolicyCommand::kInsert, PolicyCommand::kUpdate, PolicyCommand::kDelete}) {
      if (equal_ignoring_case(command_name(command), node.create_policy_stmt->cmd_name))
        define.policy.command = command;
    }
    return define;
  }
  if (node.node_case != PG_NODE(DROP_STMT) || node.drop_stmt->remove_type != PG_QUERY__OBJECT_TYPE__OBJECT_POLICY)
    return std::nullopt;
  const std::vector<std::string> parts = binder.names(PG_LIST(*node.drop_stmt->objects[0]->list, items));
  return DropPolicy{binder.qualified(std::vector(parts.begin(), parts.end() - 1)), parts.back(),
                    node.drop_stmt->missing_ok != 0};
}

}  // namespace tenon::sql
