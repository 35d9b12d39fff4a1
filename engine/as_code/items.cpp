#include "engine/as_code/items.h"

#include <fmt/format.h>

#include "connectors/files/wrapper.h"
#include "core/deep_thread.h"
#include "core/names.h"
#include "core/settings.h"
#include "engine/as_code/secrets.h"
#include "engine/as_code/sql_text.h"
#include "engine/tables/table_writer.h"
#include "io/http/url.h"
#include "sql/text/script.h"
#include "sql/text/table_name.h"

namespace tenon::engine::as_code {
namespace {

// Whether a query may have a path in it: a quoted text where a table would stand, or a function that takes one.
bool may_name_files(const std::string& sql) {
  std::string before;
  for (const std::string_view token : sql::rough_tokens(sql)) {
    const std::string word = ascii_lower(token);
    const bool is_path = word.ends_with('\'') && (before == "from" || before == "join" || before == "table" ||
                                                  (before == "," && word.find_first_of("./") != std::string::npos));
    if (is_path || word.starts_with("read_") || word.starts_with("profile") || word == "file_layout") return true;
    before = word;
  }
  return false;
}

size_t depth_of(const std::vector<Column>& columns) {
  size_t depth = 0;
  for (const Column& column : columns) depth = std::max(depth, column.type.detail().depth);
  return depth;
}

std::string_view action_text(catalog::ForeignKey::Action action) {
  constexpr std::array<std::string_view, 5> kNames{"NO ACTION", "RESTRICT", "CASCADE", "SET NULL", "SET DEFAULT"};
  return kNames.at(std::string_view("arcnd").find(static_cast<char>(action)));
}

class ItemLister {
 public:
  explicit ItemLister(const catalog::Snapshot& catalog) : catalog_(catalog), contents_(catalog.contents()) {}

  std::vector<Item> list() && {
    for (const std::string& schema : contents_.schemas) {
      const std::string name = quote_name(schema);
      if (schema != catalog::kPublicSchema)
        add({Stage::kSchema, "schema " + name, {"CREATE SCHEMA " + name}, "DROP SCHEMA " + name});
    }
    // A type holds only those that are less deep, and the same goes for the type of a table's rows.
    std::multimap<size_t, catalog::RelationName> types;
    for (const auto& [name, type] : contents_.types)
      types.emplace(type.id == TypeId::kRow ? type.detail().depth + 1 : 0, name);
    for (const auto& [depth, name] : types) add_type(name, contents_.types.at(name));
    std::multimap<size_t, const catalog::Relation*> relations;
    for (const auto& [name, relation] : contents_.relations) {
      const catalog::Table* table = relation->table();
      const auto holds_rows = [](const Column& column) {
        return column.type.id == TypeId::kRow || column.type.element_type().id == TypeId::kRow;
      };
      relations.emplace(table != nullptr && !table->materialization && std::ranges::any_of(table->columns, holds_rows)
                            ? depth_of(table->columns)
                            : 0,
                        relation.get());
    }
    for (const auto& [depth, relation] : relations) add_relation(*relation);
    for (const auto& [name, server] : contents_.servers) {
      if (name == catalog::kFilesServer) continue;
      const std::string own = "SERVER " + quote_name(name);
      add(item_with_options(
          {.stage = Stage::kServer, .key = "server " + quote_name(name), .drop = "DROP " + own, .can_cascade = true},
          fmt::format("CREATE {} FOREIGN DATA WRAPPER {}", own, server.wrapper), "ALTER " + own, server.options));
    }
    for (const auto& [key, rule] : contents_.rules) add_rule(rule);
    add_access_items(contents_, items_);
    std::ranges::stable_sort(items_, {}, &Item::stage);
    return std::move(items_);
  }

 private:
  Item& add(Item item) { return items_.emplace_back(std::move(item)); }

  // Empty for the catalog's own folder.
  [[nodiscard]] std::string directory_text(const std::filesystem::path& directory) const {
    std::string relative =
        catalog_.directory().empty() ? directory : directory.lexically_relative(catalog_.directory());
    if (relative.size() > 1 && relative.ends_with('/')) relative.pop_back();
    return relative == "." ? "" : relative;
  }

  void add_type(const catalog::RelationName& name, const Type& type) {
    const TypeDetail& detail = type.detail();
    std::vector<std::string> parts(detail.names.size());
    for (size_t i = 0; i < parts.size(); ++i) {
      type.id == TypeId::kEnum
          ? parts[detail.ranks[i]] = literal(detail.names[i])
          : parts[i] = quote_name(detail.names[i]) + " " + type_text(contents_, detail.children[i]);
    }
    const bool is_collation = type.id == TypeId::kCollatedText;
    const std::string own = (is_collation ? "COLLATION " : "TYPE ") + name_text(name);
    std::string form = fmt::format("AS {}({})", type.id == TypeId::kEnum ? "ENUM " : "", fmt::join(parts, ", "));
    if (is_collation) {
      form = detail.collation.locale.empty()
                 ? "FROM \"C\""
                 : fmt::format("(provider = icu, locale = {}, deterministic = {})", literal(detail.collation.locale),
                               detail.collation.is_deterministic);
    }
    add({.stage = Stage::kType,
         .key = "type " + name_text(name),
         .create = {fmt::format("CREATE {} {}", own, form)},
         .drop = "DROP " + own,
         .type = type.id == TypeId::kEnum ? &type : nullptr});
  }

  Item& add_own(Stage stage, const catalog::Relation& relation) {
    return add(
        {.stage = stage, .key = key_of(relation), .drop = "DROP " + kind_and_name(relation), .can_cascade = true});
  }

  void add_relation(const catalog::Relation& relation) {
    if (relation.query() != nullptr) return add_view(relation);
    if (relation.sequence() != nullptr) return add_sequence(relation);
    if (relation.foreign() != nullptr) return add_foreign_table(relation);
    const catalog::Table& table = *relation.table();
    std::vector<std::string> columns;
    std::vector<std::string> path;
    for (size_t i = 0; i < table.columns.size(); ++i) {
      columns.push_back("\n  " + ColumnText(contents_, relation, i).definition());
      // That of a serial column is no path that anyone chose.
      const catalog::StoredExpression& value = table.defaults[i].value;
      if (value.sequences.empty()) path.insert(path.end(), value.search_path.begin(), value.search_path.end());
    }
    Item& item = add_own(Stage::kTable, relation);
    item.create = {fmt::format("CREATE {} ({}\n){}", kind_and_name(relation), fmt::join(columns, ","),
                               table.is_compacted ? "" : " WITH (autovacuum_enabled = false)"),
                   "", path_text(contents_, path)};
    item.relation = &relation;
    add_table_parts(relation);
  }

  void add_constraint(Stage stage, const catalog::Relation& table, const std::string& name,
                      const std::string& definition, const std::vector<std::string>& path = {}) {
    const std::string start = "ALTER TABLE " + name_text(table.name);
    add({.stage = stage,
         .key = fmt::format("constraint {} on {}", quote_name(name), name_text(table.name)),
         .create = {fmt::format("{} ADD CONSTRAINT {} {}", start, quote_name(name), definition), "",
                    path_text(contents_, path)},
         .drop = fmt::format("{} DROP CONSTRAINT {}", start, quote_name(name)),
         .parent = key_of(table),
         .can_cascade = true});
  }

  void add_index(const catalog::Relation& table, const catalog::Index& index) {
    const std::string columns = names_text(column_names(*table.table(), index.columns));
    if (index.is_constraint && table.query() != nullptr) return;  // it is of the option key
    if (index.is_constraint)
      return add_constraint(Stage::kTablePart, table, index.name,
                            fmt::format("{} ({})", index.is_primary ? "PRIMARY KEY" : "UNIQUE", columns));
    std::vector<std::string> parts;
    for (const catalog::StoredExpression& part : index.parts) parts.push_back(part.sql);
    const std::string name = name_text({table.name.schema, index.name});
    add({.stage = Stage::kTablePart,
         .key = "index " + name,
         .create = {fmt::format("CREATE {}INDEX {} ON {} ({}){}", index.is_unique ? "UNIQUE " : "",
                                quote_name(index.name), name_text(table.name),
                                parts.empty() ? columns : fmt::format("{}", fmt::join(parts, ", ")),
                                index.predicate.sql.empty() ? "" : " WHERE " + index.predicate.sql),
                    "", parts.empty() ? "" : path_text(contents_, index.parts[0].search_path)},
         .drop = "DROP INDEX " + name,
         .parent = key_of(table),
         .can_cascade = true});
  }

  // By their names, so that the order in which they were added does not show.
  void add_table_parts(const catalog::Relation& relation) {
    catalog::Table table = *relation.table();
    std::ranges::sort(table.indexes, {}, &catalog::Index::name);
    std::ranges::sort(table.checks, {}, &catalog::Check::name);
    std::ranges::sort(table.foreign_keys, {}, &catalog::ForeignKey::name);
    for (const catalog::Index& index : table.indexes) add_index(relation, index);
    for (const auto& [name, condition] : table.checks)
      add_constraint(Stage::kTablePart, relation, name, "CHECK (" + expression_text(condition) + ")",
                     condition.search_path);
    for (const catalog::ForeignKey& key : table.foreign_keys) {
      std::string text =
          fmt::format("FOREIGN KEY ({}) REFERENCES {} ({}){}", names_text(key.columns), name_text(key.table),
                      names_text(key.referenced), key.matches_fully ? " MATCH FULL" : "");
      if (key.on_update != catalog::ForeignKey::Action::kNone)
        text += fmt::format(" ON UPDATE {}", action_text(key.on_update));
      if (key.on_delete != catalog::ForeignKey::Action::kNone)
        text += fmt::format(" ON DELETE {}", action_text(key.on_delete));
      add_constraint(Stage::kForeignKey, relation, key.name, text);
    }
  }

  void add_sequence(const catalog::Relation& relation) {
    const catalog::Sequence& sequence = *relation.sequence();
    const std::string own = kind_and_name(relation);
    if (const catalog::Relation* table = contents_.find(sequence.table)) {
      const catalog::ColumnDefault& given = table->table()->defaults[table->table()->position_of(sequence.column)];
      if (given.is_identity() && given.value.sequences.at(0) == relation.name) return;
      const Sql link{
          fmt::format("ALTER {} OWNED BY {}.{}", own, name_text(sequence.table), quote_name(sequence.column))};
      add({Stage::kTablePart, "column of " + key_of(relation), link, fmt::format("ALTER {} OWNED BY NONE", own), link,
           key_of(relation)});
    }
    const std::string type = " AS " + Type(sequence.options.type).name();
    Item& item = add_own(Stage::kSequence, relation);
    item.create = {"CREATE " + own + (sequence.options.type == TypeId::kBigint ? "" : type) +
                   sequence_text(sequence.options, false)};
    item.alter = {"ALTER " + own + type + sequence_text(sequence.options, true)};
  }

  void add_foreign_table(const catalog::Relation& relation) {
    const catalog::ForeignTable& table = *relation.foreign();
    std::vector<std::string> columns;
    for (const Column& column : table.columns)
      columns.push_back(fmt::format("\n  {} {}{}", quote_name(column.name), type_text(contents_, column.type),
                                    column.nullable ? "" : " NOT NULL"));
    connectors::Options options = table.options;
    if (!table.header_names.empty()) options.emplace(connectors::files::kHeaderNamesOption, table.header_names);
    Item& item = add_own(Stage::kForeignTable, relation);
    item = item_with_options(item,
                             fmt::format("CREATE {} ({}{}) SERVER {}", kind_and_name(relation), fmt::join(columns, ","),
                                         columns.empty() ? "" : "\n", quote_name(table.server)),
                             "ALTER " + kind_and_name(relation), std::move(options));
  }

  [[nodiscard]] std::string view_options(const catalog::Relation& relation) const {
    std::vector<std::string> options;
    const std::string directory = directory_text(relation.query()->base_directory);
    if (!directory.empty() && may_name_files(relation.query()->sql))
      options.push_back("directory = " + literal(directory));
    if (const catalog::Table* table = relation.table()) {
      constexpr int64_t kSecond = 1'000'000;
      const int64_t micros = table->materialization->refresh_micros;
      if (micros > 0) {
        options.push_back(micros % kSecond == 0 ? fmt::format("refresh_every = '{} seconds'", micros / kSecond)
                                                : fmt::format("refresh_every = '{} microseconds'", micros));
      }
      if (!table->materialization->watermark.empty())
        options.push_back("watermark = " + literal(quote_name(table->materialization->watermark)));
      if (const catalog::Index* key = table->primary_key())
        options.push_back("key = " + literal(names_text(column_names(*table, key->columns))));
    }
    return options.empty() ? "" : fmt::format(" WITH ({})", fmt::join(options, ", "));
  }

  // After the views that it reads.
  void add_view(const catalog::Relation& relation) {
    check_stack_depth();
    if (!views_.insert(&relation).second) return;
    const catalog::View& view = *relation.query();
    for (const catalog::RelationName& read : std::set(view.reads.begin(), view.reads.end())) {
      if (const catalog::Relation* below = contents_.find(read); below != nullptr && below->query() != nullptr)
        add_view(*below);
    }
    constexpr std::array<std::string_view, 3> kChecks{"", "\nWITH LOCAL CHECK OPTION", "\nWITH CASCADED CHECK OPTION"};
    const std::string query = query_text(view.sql);
    const std::string safe_query = without_secret_urls(query);
    const auto statement = [&](std::string_view verb) {
      const auto with = [&](const std::string& text) {
        return fmt::format(
            "{} {}{}{} AS\n{}{}", verb, kind_and_name(relation),
            view.column_names.empty() ? "" : " (" + names_text(view.column_names) + ")", view_options(relation), text,
            relation.view() != nullptr ? kChecks.at(static_cast<size_t>(view.check_option)) : "\nWITH NO DATA");
      };
      return Sql{with(query), safe_query == query ? "" : with(safe_query),
                 path_text(contents_, view.search_path, view.reads)};
    };
    Item& item = add_own(Stage::kView, relation);
    item.create = statement("CREATE");
    if (relation.view() != nullptr) return void(item.alter = statement("CREATE OR REPLACE"));
    add_table_parts(relation);
    if (contents_.state_of(*relation.table()).refresh.is_populated)
      add({.stage = Stage::kRows,
           .key = "rows of " + key_of(relation),
           .create = {"REFRESH " + kind_and_name(relation)}});
  }

  void add_rule(const catalog::Rule& rule) {
    const std::string names = literal(rule.scorecard) + ", " + literal(rule.name);
    const bool names_files =
        may_name_files(fmt::format("{}\nFROM {}", rule.condition, sql::table_or_path(rule.source)));
    const std::string directory = names_files ? directory_text(rule.base_directory) : "";
    const auto call = [&](const std::string& source) {
      return fmt::format("CALL tenon.create_rule({}, {}, {}, {}{})", names, literal(source), literal(rule.condition),
                         rule.threshold, directory.empty() ? "" : ", directory => " + literal(directory));
    };
    Settings settings;
    settings.set("search_path", rule.search_path);
    const std::string safe_source = http::without_secrets(rule.source);
    const Sql create{call(rule.source), safe_source == rule.source ? "" : call(safe_source),
                     settings.search_path == Settings().search_path ? "" : names_text(settings.search_path)};
    add({Stage::kRule, "rule " + names, create, fmt::format("CALL tenon.drop_rule({})", names), create});
  }

  const catalog::Snapshot& catalog_;
  const catalog::Contents& contents_;
  std::vector<Item> items_;
  std::set<const catalog::Relation*> views_;
};

}  // namespace

std::vector<Item> items_of(const catalog::Snapshot& catalog) { return ItemLister(catalog).list(); }

std::string key_of(const catalog::Relation& relation) {
  return fmt::format("{} {}", relation.kind(), name_text(relation.name));
}

std::string kind_and_name(const catalog::Relation& relation) {
  std::string kind(relation.kind());
  for (char& c : kind) c = static_cast<char>(std::toupper(c));
  return kind + " " + name_text(relation.name);
}

Item item_with_options(Item item, std::string bare, std::string alters_options, connectors::Options options) {
  const connectors::Options safe = without_secrets(options);
  item.create = {bare + options_text(options), safe == options ? "" : bare + options_text(safe)};
  item.bare = std::move(bare);
  item.alters_options = std::move(alters_options);
  item.options = std::move(options);
  return item;
}

std::string script_of(const std::vector<Sql>& statements) {
  std::string script;
  std::string path;
  const auto set_path = [&](const std::string& wanted) {
    if (wanted == std::exchange(path, wanted)) return;
    script += path.empty() ? "RESET search_path;\n" : fmt::format("SET search_path = {};\n", literal(path));
  };
  for (const Sql& statement : statements) {
    set_path(statement.search_path);
    script += statement.safe_text() + ";\n";
  }
  set_path("");
  return script;
}

}  // namespace tenon::engine::as_code
