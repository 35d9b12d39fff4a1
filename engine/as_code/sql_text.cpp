#include "engine/as_code/sql_text.h"

#include <fmt/format.h>

#include "core/names.h"
#include "core/parse.h"
#include "sql/bind.h"
#include "sql/text/script.h"

namespace tenon::engine::as_code {
namespace {

// The name of a declared type or collation, or of the table whose rows have that type.
std::optional<catalog::RelationName> declared_name(const catalog::Contents& contents, const Type& type) {
  const Collation& collation = type.detail().collation;
  for (const auto& [name, declared] : contents.types) {
    const Collation& own = declared.detail().collation;
    if (type.id == TypeId::kCollatedText ? own.name == collation.name && own.locale == collation.locale
                                         : declared.oid() == type.oid())
      return name;
  }
  for (const std::string& schema : contents.schemas) {
    if (type.id == TypeId::kRow && contents.relations.contains({schema, type.detail().name}))
      return catalog::RelationName{schema, type.detail().name};
  }
  return std::nullopt;
}

// ALTER TABLE takes more kinds of default without brackets than CREATE TABLE does.
std::string default_text(const std::string& sql) {
  try {
    static_cast<void>(sql::parse(fmt::format("CREATE TABLE t (c int DEFAULT {})", sql)));
    return sql;
  } catch (const Error& error) {
    if (error.state() != SqlState::kSyntaxError) throw;
    return "(" + sql + ")";
  }
}

}  // namespace

std::string name_text(const catalog::RelationName& name) {
  return quote_name(name.schema) + "." + quote_name(name.name);
}

std::string literal(std::string_view text) { return enquote(text, '\''); }

std::string role_text(std::string_view role) {
  if (role == catalog::kEveryone) return "PUBLIC";
  return quote_name(role.empty() ? catalog::kCatalogOwnerName : role);
}

std::string names_text(const std::vector<std::string>& names) {
  std::string list;
  for (const std::string& name : names) list += (list.empty() ? "" : ", ") + quote_name(name);
  return list;
}

std::string options_text(const connectors::Options& options) {
  std::vector<std::string> items;
  for (const auto& [name, value] : options)
    items.push_back((name == "user" ? name : quote_name(name)) + " " + literal(value));
  return items.empty() ? "" : fmt::format(" OPTIONS ({})", fmt::join(items, ", "));
}

std::string type_text(const catalog::Contents& contents, const Type& type) {
  if (type.id == TypeId::kArray) return type_text(contents, type.element_type().uncollated()) + "[]";
  if (type.id != TypeId::kCollatedText && type.id != TypeId::kEnum && type.id != TypeId::kRow) return type.name();
  const std::optional<catalog::RelationName> declared = declared_name(contents, type);
  if (type.id != TypeId::kCollatedText) return declared ? name_text(*declared) : type.name();
  return fmt::format("{} COLLATE {}", type.name(),
                     declared ? name_text(*declared) : enquote(type.detail().collation.name, '"'));
}

std::string path_text(const catalog::Contents& contents, const std::vector<std::string>& search_path,
                      const std::vector<catalog::RelationName>& reads) {
  std::vector<std::string> kept;
  for (const std::string& schema : search_path) {
    const auto is_in = [&](const catalog::RelationName& name) { return equal_ignoring_case(name.schema, schema); };
    const auto has_type = [&](const auto& entry) { return is_in(entry.first); };
    if (std::ranges::count(kept, schema) == 0 &&
        (std::ranges::any_of(reads, is_in) || std::ranges::any_of(contents.types, has_type)))
      kept.push_back(schema);
  }
  return kept == std::vector{std::string(catalog::kPublicSchema)} ? "" : names_text(kept);
}

std::string expression_text(const catalog::StoredExpression& expression) {
  std::string sql = expression.sql;
  for (const catalog::RelationName& sequence : expression.sequences)
    sql = sql::with_sequence_renamed(sql, sequence, name_text(sequence));
  return sql;
}

std::string query_text(const std::string& sql) {
  const std::vector<std::string_view> tokens = sql::rough_tokens(sql);
  const std::string_view last = tokens.rbegin()[tokens.back() == ";" ? 1 : 0];
  return std::string(trim_blanks(std::string_view(sql.data(), last.data() + last.size())));
}

std::string sequence_text(const catalog::Sequence::Options& options, bool is_whole) {
  const bool rises = options.increment > 0;
  const int64_t greatest =
      options.type == TypeId::kSmallint ? INT16_MAX : (options.type == TypeId::kInteger ? INT32_MAX : INT64_MAX);
  std::string text;
  const auto add = [&](std::string_view words, int64_t value, int64_t otherwise) {
    if (is_whole || value != otherwise) text += fmt::format(" {} {}", words, value);
  };
  add("INCREMENT BY", options.increment, 1);
  add("MINVALUE", options.least, rises ? 1 : -greatest - 1);
  add("MAXVALUE", options.greatest, rises ? greatest : -1);
  add("START WITH", options.start, rises ? options.least : options.greatest);
  return text + (options.cycles ? " CYCLE" : (is_whole ? " NO CYCLE" : ""));
}

ColumnText::ColumnText(const catalog::Contents& contents, const catalog::Relation& table, size_t column) {
  const Column& own = table.table()->columns[column];
  const catalog::ColumnDefault& given = table.table()->defaults[column];
  name = quote_name(own.name);
  type = type_text(contents, own.type);
  is_nullable = own.nullable;
  kind = given.kind;
  if (!given.is_identity()) {
    value = expression_text(given.value);
    if (kind == catalog::ColumnDefault::Kind::kPlain && !value.empty()) value = default_text(value);
    return;
  }
  sequence = contents.find(given.value.sequences.at(0));
  std::string options = sequence_text(sequence->sequence()->options, false);
  if (sequence->name.name != fmt::format("{}_{}_seq", table.name.name, own.name))
    options = " SEQUENCE NAME " + name_text(sequence->name) + options;
  identity = fmt::format("GENERATED {} AS IDENTITY{}",
                         kind == catalog::ColumnDefault::Kind::kIdentityAlways ? "ALWAYS" : "BY DEFAULT",
                         options.empty() ? "" : " (" + options.substr(1) + ")");
}

std::string ColumnText::definition() const {
  if (sequence != nullptr) return fmt::format("{} {} {}", name, type, identity);
  const std::string start = fmt::format("{} {}{}", name, type, is_nullable ? "" : " NOT NULL");
  if (kind == catalog::ColumnDefault::Kind::kGenerated)
    return fmt::format("{} GENERATED ALWAYS AS ({}) STORED", start, value);
  return value.empty() ? start : start + " DEFAULT " + value;
}

}  // namespace tenon::engine::as_code
