#include "sql/text/qualified_text.h"

#include <map>

#include "core/deep_thread.h"
#include "core/names.h"
#include "sql/text/same_tree.h"
#include "sql/text/statement.h"

namespace tenon::sql {
namespace {

class BareNames {
 public:
  BareNames(const Statement& statement, const SchemasToAdd& schemas) : statement_(statement), schemas_(schemas) {}

  void search(const ProtobufCMessage* message) {
    check_stack_depth();
    if (const auto* range = as<PgQuery__RangeVar>(message, pg_query__range_var__descriptor)) {
      if (*range->schemaname == '\0' && std::ranges::count(queries_, range->relname) == 0)
        add(range->location, schemas_.of_relation(statement_.grammar_text().name(range->relname)));
    } else if (const auto* type = as<PgQuery__TypeName>(message, pg_query__type_name__descriptor)) {
      if (type->n_names == 1)
        add(type->location, schemas_.of_type(statement_.grammar_text().name(type->names[0]->string->sval)));
    } else if (const auto* call = as<PgQuery__FuncCall>(message, pg_query__func_call__descriptor)) {
      search_sequence(*call);
    }
    const auto* select = as<PgQuery__SelectStmt>(message, pg_query__select_stmt__descriptor);
    const size_t outer_queries = queries_.size();
    if (select != nullptr && select->with_clause != nullptr) search_with(*select->with_clause);
    for_each_child(message, [&](const ProtobufCMessage* child) {
      if (child->descriptor != &pg_query__with_clause__descriptor) search(child);
    });
    queries_.resize(outer_queries);
  }

  [[nodiscard]] std::string text() const {
    std::string text = statement_.text();
    for (auto each = additions_.rbegin(); each != additions_.rend(); ++each) text.insert(each->first, each->second);
    return text;
  }

 private:
  template <typename Message>
  static const Message* as(const ProtobufCMessage* message, const ProtobufCMessageDescriptor& kind) {
    return message->descriptor == &kind ? reinterpret_cast<const Message*>(message) : nullptr;
  }

  void add(int location, const std::string& schema) {
    if (!schema.empty()) additions_[statement_.grammar_text().original_offset(location)] = quote_name(schema) + ".";
  }

  // Without RECURSIVE, a query sees only those before it.
  void search_with(const PgQuery__WithClause& with) {
    const std::span queries(with.ctes, with.n_ctes);
    for (const PgQuery__Node* query : with.recursive != 0 ? queries : queries.first(0))
      queries_.emplace_back(query->common_table_expr->ctename);
    for (const PgQuery__Node* query : queries) {
      search(&query->base);
      queries_.emplace_back(query->common_table_expr->ctename);
    }
  }

  // A sequence is named inside a quoted text.
  void search_sequence(const PgQuery__FuncCall& call) {
    const std::string_view function = call.funcname[call.n_funcname - 1]->string->sval;
    if (call.n_args == 0 || (function != "nextval" && function != "currval" && function != "setval")) return;
    const PgQuery__Node* argument = call.args[0];
    while (argument->node_case == PG_QUERY__NODE__NODE_TYPE_CAST) argument = argument->type_cast->arg;
    if (argument->node_case != PG_QUERY__NODE__NODE_A_CONST ||
        argument->a_const->val_case != PG_QUERY__A__CONST__VAL_SVAL)
      return;
    std::string_view written = argument->a_const->sval->sval;
    const std::optional<std::vector<std::string>> names = take_dotted_names(written);
    const int quote = statement_.grammar_text().original_offset(argument->a_const->location);
    const std::string schema = names && names->size() == 1 ? schemas_.of_relation(names->front()) : "";
    if (schema.empty() || statement_.text()[quote] != '\'') return;
    const std::string literal = enquote(quote_name(schema) + ".", '\'');
    additions_[quote + 1] = literal.substr(1, literal.size() - 2);
  }

  const Statement& statement_;
  const SchemasToAdd& schemas_;
  std::vector<std::string_view> queries_;  // of each WITH that is in reach
  std::map<int, std::string> additions_;   // by their offsets
};

}  // namespace

std::string with_schemas(const std::string& query, const SchemasToAdd& schemas) {
  const std::shared_ptr<const Statement> statement = read_statement(query);
  BareNames names(*statement, schemas);
  names.search(&statement->tree().base);
  return names.text();
}

}  // namespace tenon::sql
