// A view's text goes on using the old names: a renamed table gets its old one as an alias, and a renamed column gets
// its own in the alias's list.
#include <fmt/format.h>

#include "sql/bind/binder.h"
#include "sql/text/expression_text.h"
#include "sql/text/table_name.h"

namespace tenon::sql {
namespace {

// The places that name a relation, by their original offsets.
struct Mentions {
  std::map<int, const PgQuery__RangeVar*> tables;
  std::map<int, size_t> schemas;  // before a column's table, each with how many names stand there
};

// Binds the text of a view by itself, once `prepare` has seen the binder.
void bind_view_text(const Statement& statement, const FoundRelation& view, const BindOptions& options,
                    const std::function<void(Binder&)>& prepare) {
  with_binder(statement, options, [&](Binder& binder) {
    std::vector<catalog::RelationName> reads;
    binder.reads = &reads;
    binder.only_describes = true;
    binder.search_path = &view.view->search_path;
    binder.base_directory = &view.view->base_directory;
    (view.is_stored ? binder.stored_view : binder.session_view) = &*view.view;
    prepare(binder);
    return bind_view_query(binder, as_select(statement.tree()), view.view->column_names).ids;
  });
}

Mentions find_mentions(const Statement& statement, const FoundRelation& view, const catalog::RelationName& relation,
                       const BindOptions& options) {
  const GrammarText& text = statement.grammar_text();
  Mentions mentions;
  bind_view_text(statement, view, options, [&](Binder& binder) {
    binder.pins = Pins::holding(text, view.view->pins);
    binder.note_mention = [&](const PgQuery__RangeVar& range, const FoundRelation& found) {
      if (found.name == relation && binder.text == &text)
        mentions.tables[text.original_offset(range.location)] = &range;
    };
    binder.note_column = [&](const PgQuery__ColumnRef& reference, const NamedExpr& column) {
      if (reference.n_fields > 2 && column.table == relation.name && binder.text == &text)
        mentions.schemas[text.original_offset(reference.location)] = reference.n_fields - 2;
    };
  });
  return mentions;
}

// Pins go by their places in the text.
void replace_text(catalog::View& view, int start, int end, const std::string& text) {
  view.sql.replace(start, end - start, text);
  catalog::ColumnPins moved;
  for (auto& [place, columns] : view.pins) {
    const size_t blank = place.rfind(' ');
    const int64_t offset = blank != std::string::npos ? std::stoll(place.substr(blank)) : 0;
    moved[offset > start ? fmt::format("{} {}", place.substr(0, blank), offset + std::ssize(text) - (end - start))
                         : place] = std::move(columns);
  }
  view.pins = std::move(moved);
}

// The names that the alias is to list. Pins them to the relation's columns.
std::vector<std::string> list_columns(std::vector<catalog::PinnedColumn>& pinned, std::vector<std::string> listed,
                                      const std::string& alias, const Renaming& renaming) {
  const auto is_pinned = [&](const std::string& name) { return !matching(pinned, name).empty(); };
  for (size_t i = 0; !is_pinned(renaming.column); ++i) {
    if (is_pinned(renaming.columns.at(i))) continue;
    pinned.push_back({renaming.columns[i], alias});
    if (listed.size() < pinned.size()) listed.push_back(renaming.columns[i]);
  }
  pinned[matching(pinned, renaming.column)[0]].name = renaming.new_column;
  return listed;
}

// A name in quotes is the first argument of each function on a sequence.
void respell_sequence(catalog::View& view, const catalog::RelationName& sequence, const std::string& spelled) {
  const std::string sql = view.sql;
  const std::vector<Token> tokens = tokens_of(sql);
  for (size_t i = tokens.size(); i-- > 2;) {
    const auto text_of = [&](size_t at) { return sql.substr(tokens[at].start, tokens[at].end - tokens[at].start); };
    if (tokens[i].kind != PG_QUERY__TOKEN__SCONST || tokens[i - 2].kind != PG_QUERY__TOKEN__IDENT ||
        std::ranges::count(std::array{"nextval", "currval", "setval"}, ascii_lower(text_of(i - 2))) == 0)
      continue;
    const std::shared_ptr<const Statement> literal = parse_expression(text_of(i));
    const std::vector<std::string_view> parts = split_outside_quotes(expression_in(*literal).a_const->sval->sval, '.');
    if (equal_ignoring_case(unquoted_name(parts.back()), sequence.name) &&
        (parts.size() == 1 || equal_ignoring_case(unquoted_name(parts.rbegin()[1]), sequence.schema)))
      replace_text(view, tokens[i].start, tokens[i].end, enquote(spelled, '\''));
  }
}

}  // namespace

catalog::View after_renaming(const FoundRelation& found, const Renaming& renaming, const BindOptions& options) {
  catalog::View view = *found.view;
  const std::shared_ptr<const Statement> statement = read_statement(view.sql);
  const GrammarText& text = statement->grammar_text();
  const std::vector<Token> tokens = tokens_of(view.sql);
  const std::string spelled = quote_name(renaming.new_name.schema) + "." + quote_name(renaming.new_name.name);
  Mentions mentions = find_mentions(*statement, found, renaming.relation, options);
  for (const auto& [offset, count] : mentions.schemas) mentions.tables[offset] = nullptr;
  for (auto each = mentions.tables.rbegin(); each != mentions.tables.rend(); ++each) {
    const auto first = std::ranges::lower_bound(tokens, each->first, {}, &Token::start);
    if (each->second == nullptr) {
      replace_text(view, each->first, first[2 * mentions.schemas.at(each->first)].start, "");
      continue;
    }
    const PgQuery__RangeVar& range = *each->second;
    auto last = first + (*range.schemaname != '\0' ? 2 : 0) + (*range.catalogname != '\0' ? 2 : 0);
    std::string alias = renaming.relation.name;
    std::vector<std::string> listed;
    if (range.alias != nullptr) {
      alias = text.name(range.alias->aliasname);
      for (const Ast* name : PG_LIST(*range.alias, colnames)) listed.push_back(text.name(name->string->sval));
      last += (last[1].kind == PG_QUERY__TOKEN__AS ? 2 : 1) + (listed.empty() ? 0 : 2 * std::ssize(listed) + 1);
    }
    if (!renaming.column.empty())
      listed = list_columns(view.pins[fmt::format("alias {}", each->first)], std::move(listed), alias, renaming);
    for (std::string& name : listed) name = quote_name(name);
    replace_text(view, each->first, last->end,
                 fmt::format("{} AS {}{}", spelled, quote_name(alias),
                             listed.empty() ? "" : fmt::format(" ({})", fmt::join(listed, ", "))));
  }
  if (mentions.tables.empty()) respell_sequence(view, renaming.relation, spelled);
  std::ranges::replace(view.reads, renaming.relation, renaming.new_name);
  return view;
}

catalog::View with_column_names(const FoundRelation& found, std::vector<std::string> names,
                                const BindOptions& options) {
  const std::shared_ptr<const Statement> statement = read_statement(found.view->sql);
  const auto pins_of = [&](const FoundRelation& view) {
    catalog::ColumnPins pins;
    bind_view_text(*statement, view, options,
                   [&](Binder& binder) { binder.pins = Pins::recording(statement->grammar_text(), 0, pins); });
    return pins;
  };
  FoundRelation renamed = found;
  renamed.view->column_names = std::move(names);
  // The longer list reads more columns by their positions. Those that were pinned before stay first.
  catalog::ColumnPins before = pins_of(found);
  for (const auto& [place, columns] : pins_of(renamed)) {
    if (before[place] == columns) continue;
    std::vector<catalog::PinnedColumn>& pinned = renamed.view->pins[place];
    for (const catalog::PinnedColumn& column : columns) {
      if (std::ranges::count(pinned, column) == 0) pinned.push_back(column);
    }
  }
  return *renamed.view;
}

std::string with_sequence_renamed(const std::string& sql, const catalog::RelationName& sequence,
                                  const std::string& spelled) {
  catalog::View text{sql};
  respell_sequence(text, sequence, spelled);
  return text.sql;
}

}  // namespace tenon::sql
