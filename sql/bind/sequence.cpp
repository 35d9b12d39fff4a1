// nextval, currval and setval, and the options of a sequence.
#include "expression/evaluate.h"
#include "sql/bind/binder.h"
#include "sql/text/table_name.h"

namespace tenon::sql {
namespace {

// Nothing for NULL, and for a parameter of a statement that is being described.
std::optional<QualifiedName> bind_sequence_name(Binder& binder, Level& level, const Ast& argument) {
  // As a regclass, a name would be sought with the session's search path and rights, and not with a view's or a
  // table's.
  const Ast* node = &argument;
  while (node->node_case == PG_NODE(TYPE_CAST)) node = node->type_cast->arg;
  const bool is_literal =
      node->node_case == PG_NODE(A_CONST) && node->a_const->val_case == PG_QUERY__A__CONST__VAL_SVAL;
  const ExprPtr name = binder.cast(bind_expression(binder, level, is_literal ? *node : argument), TypeId::kText);
  refuse(!plan::reads_only(name, {}) || name->is_volatile, "a sequence whose name differs from row to row");
  if (binder.options.parameter_types != nullptr && !name->is_constant()) return std::nullopt;
  const Value text = expression::evaluate_constant(*name);
  if (text.is_null()) return std::nullopt;
  std::vector<std::string> parts;
  for (const std::string_view part : split_outside_quotes(text.string(), '.'))
    parts.push_back(part.starts_with('"') ? unquoted_name(part) : ascii_lower(part));
  return binder.qualified(std::move(parts));
}

std::optional<int64_t> option_number(const PgQuery__DefElem& option) {
  if (option.arg == nullptr) return std::nullopt;
  if (option.arg->node_case == PG_NODE(INTEGER)) return option.arg->integer->ival;
  return cast(Value::text(option.arg->float_->fval), TypeId::kBigint).get<int64_t>();
}

void bind_sequence_option(Binder& binder, const PgQuery__DefElem& option, SequenceOptions& options) {
  static const std::map<std::string_view, SequenceOptions::Number SequenceOptions::*> kNumbers{
      {"start", &SequenceOptions::start},
      {"increment", &SequenceOptions::increment},
      {"minvalue", &SequenceOptions::least},
      {"maxvalue", &SequenceOptions::greatest},
      {"restart", &SequenceOptions::restart}};
  const std::string_view name = option.defname;
  if (const auto number = kNumbers.find(name); number != kNumbers.end()) {
    (options.*number->second).emplace(option_number(option));
  } else if (name == "as") {
    const Type type = bind_type(binder, *option.arg->type_name);
    if (!type.is_integer())
      throw Error(SqlState::kInvalidParameterValue, "sequence type must be smallint, integer, or bigint");
    options.type = type.id;
  } else if (name == "cycle") {
    options.cycles = option.arg->boolean->boolval != 0;
  } else if (name == "sequence_name") {
    options.name = binder.names(PG_LIST(*option.arg->list, items)).back();
  } else if (name == "owned_by") {
    options.owned_by = binder.names(PG_LIST(*option.arg->list, items));
    if (options.owned_by->size() == 1 && options.owned_by->front() != "none")
      throw Error(SqlState::kSyntaxError, "invalid OWNED BY option").hint("Write OWNED BY table.column, or NONE.");
    if (options.owned_by->size() == 1) options.owned_by->clear();
  } else {
    // CACHE allows gaps, and asks for none.
    refuse(name != "cache", fmt::format("the option {} of a sequence", name));
    if (option_number(option) <= 0) throw Error(SqlState::kInvalidParameterValue, "CACHE must be greater than zero");
  }
}

}  // namespace

ExprPtr bind_sequence_call(Binder& binder, Level& level, const PgQuery__FuncCall& call, const std::string& name) {
  if (name != "nextval" && name != "currval" && name != "setval") return nullptr;
  const bool is_plain =
      call.agg_star == 0 && call.agg_distinct == 0 && call.n_agg_order == 0 && call.agg_filter == nullptr;
  if (!is_plain || (name == "setval" ? call.n_args != 2 && call.n_args != 3 : call.n_args != 1))
    throw Error(SqlState::kUndefinedFunction, "function {} does not take these arguments", name);
  const std::optional<QualifiedName> written = bind_sequence_name(binder, level, *call.args[0]);
  Exprs args = bind_expressions(binder, level, PG_LIST(call, args).subspan(1));
  for (size_t i = 0; i < args.size(); ++i)
    args[i] =
        assigned(binder, args[i], i == 0 ? Column{"value", TypeId::kBigint} : Column{"is_called", TypeId::kBoolean});
  if (!written) return expression::make_constant(Value::null(TypeId::kBigint));
  const FoundSequence sequence = binder.options.relations.find_sequence(
      name, as_first_read(binder, *written), *binder.search_path, binder.stored_view, binder.stored_expression);
  if (binder.reads != nullptr) binder.reads->push_back(sequence.name);
  binder.has_side_effects = true;
  ++binder.volatile_calls;
  note_unsteady_value(binder);
  const expression::Function function{name,
                                      sequence.kernel,
                                      {.is_volatile = true},
                                      binder.context,
                                      {Value::text(sequence.name.schema), Value::text(sequence.name.name)}};
  return expression::make_call(std::make_shared<expression::Function>(function), TypeId::kBigint, std::move(args));
}

SequenceOptions bind_sequence_options(Binder& binder, NodeList nodes) {
  SequenceOptions options;
  std::set<std::string_view> seen;
  for (const Ast* node : nodes) {
    located(node->def_elem->location, [&] {
      if (!seen.insert(node->def_elem->defname).second)
        throw Error(SqlState::kSyntaxError, "conflicting or redundant options");
      bind_sequence_option(binder, *node->def_elem, options);
    });
  }
  return options;
}

}  // namespace tenon::sql
