#include "engine/pg_catalog/stored_texts.h"

#include <fmt/format.h>
#include "core/names.h"
#include "core/parse.h"
#include "engine/pg_catalog/object_names.h"
#include "sql/text/qualified_text.h"
#include "wire/type_oid.h"

namespace tenon::engine {
namespace {

std::string shown_query(const Objects& objects, const std::string& query, const std::vector<std::string>& search_path,
                        std::span<const catalog::RelationName> reads) {
  const auto is_visible = [&](const catalog::RelationName& name) {
    const Oid oid = objects.listing().oid_of(name);
    return oid != 0 && objects.classes().at(oid).is_visible;
  };
  const bool means_the_same =
      std::ranges::all_of(reads, is_visible) && (objects.types().empty() || search_path == objects.search_path());
  if (means_the_same) return query;
  const auto of_relation = [&](const std::string& name) -> std::string {
    for (const std::string& schema : search_path) {
      for (const catalog::RelationName& read : reads) {
        if (equal_ignoring_case(read.schema, schema) && equal_ignoring_case(read.name, name))
          return is_visible(read) ? "" : read.schema;
      }
    }
    return "";
  };
  const auto of_type = [&](const std::string& name) -> std::string {
    for (const std::string& schema : search_path) {
      if (!type_from_name(name) && objects.types().contains({schema, name}))
        return objects.is_visible_type({schema, name}) ? "" : schema;
    }
    return "";
  };
  return sql::with_schemas(query, {of_relation, of_type});
}

std::string shown_view(const Objects& objects, const catalog::View& view) {
  const std::string query = shown_query(objects, view.sql, view.search_path, view.reads);
  std::string_view text = trim_blanks(query);
  if (text.ends_with(';')) text.remove_suffix(1);
  // A comment would take in what follows it on its line.
  const std::string_view end = text.substr(text.rfind('\n') + 1).find("--") != std::string_view::npos ? "\n" : "";
  if (view.column_names.empty()) return fmt::format(" {}{};", text, end);
  std::vector<std::string> names;
  std::ranges::transform(view.column_names, std::back_inserter(names), quote_name);
  return fmt::format(" SELECT * FROM ({}{}) AS named ({});", text, end, fmt::join(names, ", "));
}

}  // namespace

std::string shown_expression(const Objects& objects, const std::string& sql,
                             const std::vector<std::string>& search_path,
                             std::span<const catalog::RelationName> reads) {
  constexpr std::string_view kSelect = "SELECT ";
  return sql.empty() ? sql
                     : shown_query(objects, std::string(kSelect) + sql, search_path, reads).substr(kSelect.size());
}

std::string shown_default(const Objects& objects, const catalog::Table& table, size_t column) {
  const catalog::StoredExpression& value = table.defaults[column].value;
  const bool is_quoted = value.sql.starts_with('\'') && value.sql.find('\'', 1) == value.sql.size() - 1;
  const std::optional<std::string> type =
      is_quoted ? format_type(objects, wire::to_postgres(table.columns[column].type).oid, -1) : std::nullopt;
  return type ? fmt::format("{}::{}", value.sql, *type) : shown_text(objects, value);
}

std::shared_ptr<const std::map<Oid, std::string>> view_texts(Objects& objects) {
  return objects.listing().remembered(reinterpret_cast<const void*>(&view_texts), [&] {
    std::map<Oid, std::string> texts;
    for (const Oid oid : objects.listing().relations) {
      const ClassObject& object = objects.classes().at(oid);
      if (object.relation->query() != nullptr && objects.names().may_see_behind(object.located()))
        texts[oid] = shown_view(objects, *object.relation->query());
    }
    return std::make_shared<const std::map<Oid, std::string>>(std::move(texts));
  });
}

}  // namespace tenon::engine
