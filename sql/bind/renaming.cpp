// A view's text goes on using the old names: a renamed table gets its old one as an alias, and a renamed column gets
// its own in the alias's list.
#include <fmt/format.h>

#include "sql/bind/binder.h"

namespace tenon::sql {
namespace {

struct Mention {
  const PgQuery__RangeVar* range;
  std::vector<std::string> columns;  // of the relation
};

// By their original offsets.
std::map<int, Mention> find_mentions(const Statement& statement, const FoundRelation& view,
                                     const catalog::RelationName& relation, const BindOptions& options) {
  std::map<int, Mention> mentions;
  with_binder(statement, options, [&](Binder& binder) {
    std::vector<catalog::RelationName> reads;
    binder.reads = &reads;
    binder.only_describes = true;
    binder.search_path = &view.view->search_path;
    binder.base_directory = &view.view->base_directory;
    (view.is_stored ? binder.stored_view : binder.session_view) = &*view.view;
    binder.pins = Pins::holding(statement.grammar_text(), view.view->pins);
    binder.note_mention = [&](const PgQuery__RangeVar& range, const FoundRelation& found) {
      if (found.name != relation) return;
      Mention& mention = mentions[statement.grammar_text().original_offset(range.location)] = {&range};
      for (size_t i = 0; found.table && i < found.table->describe().columns.size(); ++i)
        mention.columns.push_back(found.table->describe().columns[i].name);
    };
    return bind_view_query(binder, as_select(statement.tree()), view.view->column_names).ids;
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
                                      const Mention& mention, const std::string& alias, const Renaming& renaming) {
  const auto is_pinned = [&](const std::string& name) { return !matching(pinned, name).empty(); };
  for (size_t i = 0; !is_pinned(renaming.column); ++i) {
    if (is_pinned(mention.columns.at(i))) continue;
    pinned.push_back({mention.columns[i], alias});
    if (listed.size() < pinned.size()) listed.push_back(mention.columns[i]);
  }
  pinned[matching(pinned, renaming.column)[0]].name = renaming.new_column;
  return listed;
}

}  // namespace

catalog::View after_renaming(const FoundRelation& found, const Renaming& renaming, const BindOptions& options) {
  catalog::View view = *found.view;
  const std::shared_ptr<const Statement> statement = read_statement(view.sql);
  const GrammarText& text = statement->grammar_text();
  const std::vector<Token> tokens = tokens_of(view.sql);
  const std::map<int, Mention> mentions = find_mentions(*statement, found, renaming.relation, options);
  for (auto each = mentions.rbegin(); each != mentions.rend(); ++each) {
    const PgQuery__RangeVar& range = *each->second.range;
    const auto first = std::ranges::lower_bound(tokens, each->first, {}, &Token::start);
    auto last = first + (*range.schemaname != '\0' ? 2 : 0) + (*range.catalogname != '\0' ? 2 : 0);
    std::string alias = renaming.relation.name;
    std::vector<std::string> listed;
    if (range.alias != nullptr) {
      alias = text.name(range.alias->aliasname);
      for (const Ast* name : PG_LIST(*range.alias, colnames)) listed.push_back(text.name(name->string->sval));
      last += (last[1].kind == PG_QUERY__TOKEN__AS ? 2 : 1) + (listed.empty() ? 0 : 2 * std::ssize(listed) + 1);
    }
    if (!renaming.column.empty())
      listed = list_columns(view.pins[fmt::format("alias {}", each->first)], std::move(listed), each->second, alias,
                            renaming);
    for (std::string& name : listed) name = quote_name(name);
    replace_text(view, each->first, last->end,
                 fmt::format("{}.{} AS {}{}", quote_name(renaming.new_name.schema), quote_name(renaming.new_name.name),
                             quote_name(alias), listed.empty() ? "" : fmt::format(" ({})", fmt::join(listed, ", "))));
  }
  std::ranges::replace(view.reads, renaming.relation, renaming.new_name);
  return view;
}

}  // namespace tenon::sql
