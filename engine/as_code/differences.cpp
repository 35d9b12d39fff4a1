#include "engine/as_code/differences.h"

#include <fmt/format.h>

#include "catalog/attachments.h"
#include "core/names.h"
#include "engine/as_code/secrets.h"
#include "engine/as_code/sql_text.h"

namespace tenon::engine::as_code {
namespace {

using Generation = catalog::ColumnDefault::Kind;

// A secret counts only where the file gives one.
bool are_alike(const Sql& now, const Sql& wanted) {
  return now.search_path == wanted.search_path && (wanted.shown.empty() ? now.safe_text() : now.text) == wanted.text;
}

Sql altering_options(const Item& now, const Item& wanted) {
  const connectors::Options safe = without_secrets(wanted.options);
  std::vector<std::string> parts;
  std::vector<std::string> shown;
  for (const auto& [name, value] : now.options) {
    if (!wanted.options.contains(name)) shown.push_back(parts.emplace_back("DROP " + quote_name(name)));
  }
  for (const auto& [name, value] : wanted.options) {
    if (connectors::find_option(now.options, name) == value) continue;
    const std::string start = fmt::format("{} {} ", now.options.contains(name) ? "SET" : "ADD", quote_name(name));
    parts.push_back(start + literal(value));
    shown.push_back(start + literal(connectors::find_option(safe, name).value_or("***")));
  }
  return {fmt::format("{} OPTIONS ({})", now.alters_options, fmt::join(parts, ", ")),
          fmt::format("{} OPTIONS ({})", now.alters_options, fmt::join(shown, ", "))};
}

std::vector<std::string> labels_of(const Type& type) {
  std::vector<std::string> labels(type.detail().names.size());
  for (size_t i = 0; i < labels.size(); ++i) labels[type.detail().ranks[i]] = type.detail().names[i];
  return labels;
}

// Nothing unless the enum only gains labels.
std::optional<std::vector<Step>> adding_labels(const Item& now, const Item& wanted) {
  const std::vector<std::string> known = labels_of(*now.type);
  std::vector<Step> steps;
  size_t next = 0;
  for (const std::string& label : labels_of(*wanted.type)) {
    if (next < known.size() && known[next] == label) {
      ++next;
    } else {
      steps.push_back({now.key,
                       {fmt::format("ALTER TYPE{} ADD VALUE {}{}", now.key.substr(now.key.find(' ')), literal(label),
                                    next < known.size() ? " BEFORE " + literal(known[next]) : "")}});
    }
  }
  return next == known.size() ? std::optional(steps) : std::nullopt;
}

// Whether every value stays what it is. One that does not fit an integer or a varchar fails, which loses nothing.
bool keeps_values(const Type& from, const Type& to) {
  const Type& a = from.uncollated();
  const Type& b = to.uncollated();
  if (a == b || (a.is_integer() && (b.is_integer() || b.is_numeric()))) return true;
  if (a.is_string() && b.is_string())
    return a.id != TypeId::kChar && b.id != TypeId::kChar && (b.length == 0 || (a.length > 0 && b.length >= a.length));
  if (a.is_numeric() && b.is_numeric())
    return b == Type(TypeId::kPlainNumeric) ||
           (a.id == TypeId::kNumeric && b.id == TypeId::kNumeric && b.scale >= a.scale);
  return (a.id == TypeId::kReal && b.id == TypeId::kDouble) || (a.id == TypeId::kDate && b == Type(TypeId::kTimestamp));
}

class TableComparer {
 public:
  TableComparer(const Form& now, const Form& wanted) : now_(now), wanted_(wanted), table_(*now.item.relation) {}

  std::vector<Step> compare(bool may_drop, std::set<std::string>& kept) && {
    const catalog::Table& old = *table_.table();
    const catalog::Table& table = *wanted_.item.relation->table();
    if (old.is_compacted != table.is_compacted)
      throw not_supported(fmt::format("changing autovacuum_enabled of {}", now_.item.key));
    for (size_t i = 0; i < table.columns.size(); ++i) {
      const ColumnText column(wanted_.contents, *wanted_.item.relation, i);
      const size_t at = std::ranges::find(old.columns, table.columns[i].name, &Column::name) - old.columns.begin();
      if (at == old.columns.size()) {
        add("ADD COLUMN " + column.definition());
      } else {
        compare_column(ColumnText(now_.contents, table_, at), column,
                       keeps_values(old.columns[at].type, table.columns[i].type));
      }
    }
    for (const Column& column : old.columns) {
      if (std::ranges::count(table.columns, column.name, &Column::name) > 0) continue;
      may_drop ? drop_column(quote_name(column.name), "")
               : void(kept.insert(fmt::format("column {} of {}", quote_name(column.name), now_.item.key)));
    }
    if (steps_.empty() && old.columns.size() == table.columns.size() &&
        !std::ranges::equal(old.columns, table.columns, {}, &Column::name, &Column::name))
      kept.insert("this order of the columns of " + now_.item.key);
    return std::move(steps_);
  }

 private:
  Step& add(const std::string& action) {
    return steps_.emplace_back(
        Step{now_.item.key,
             {fmt::format("ALTER {} {}", kind_and_name(table_), action), "", wanted_.item.create.search_path}});
  }

  void drop_column(const std::string& name, const std::string& loss) {
    Step& step = add("DROP COLUMN " + name);
    step.clears_way = dropping_readers();
    step.clears_way.push_back(step.statement.text + " CASCADE");
    step.loss = loss;
    step.table = &table_;
  }

  [[nodiscard]] std::vector<std::string> dropping_readers() const {
    std::vector<std::string> drops;
    const catalog::Access& access = now_.contents.access;
    for (const auto& [table, name] : catalog::policies_reading(access, table_.name))
      drops.push_back(fmt::format("DROP POLICY {} ON {}", quote_name(name), name_text(table)));
    if (const auto own = access.row_security.find(table_.name); own != access.row_security.end()) {
      for (const auto& [name, policy] : own->second.policies)
        drops.push_back(fmt::format("DROP POLICY {} ON {}", quote_name(name), name_text(table_.name)));
    }
    for (const catalog::RelationName& name : now_.contents.index.readers_of(table_.name)) {
      if (const catalog::Relation& reader = *now_.contents.find(name); reader.query() != nullptr)
        drops.push_back(fmt::format("DROP {} CASCADE", kind_and_name(reader)));
    }
    return drops;
  }

  void compare_column(const ColumnText& old, const ColumnText& column, bool is_lossless) {
    const std::string start = "ALTER COLUMN " + column.name;
    const std::string subject = fmt::format("column {} of {}", column.name, now_.item.key);
    if (column.kind == Generation::kGenerated &&
        (old.kind != column.kind || old.value != column.value || old.type != column.type)) {
      // The next round adds it.
      return drop_column(column.name, old.kind == Generation::kGenerated ? "" : "generating the values of " + subject);
    }
    if (old.kind == Generation::kGenerated && column.kind != old.kind) add(start + " DROP EXPRESSION");
    if (old.sequence != nullptr && column.sequence == nullptr) add(start + " DROP IDENTITY");
    const bool has_other_default =
        old.kind == Generation::kPlain ? old.value != column.value : column.kind == Generation::kPlain;
    if (old.kind == Generation::kPlain && !old.value.empty() && has_other_default &&
        (column.value.empty() || old.type != column.type))
      add(start + " DROP DEFAULT");
    if (old.type != column.type) {
      const std::string bare = column.type.substr(0, column.type.find(" COLLATE "));
      Step& step = add(fmt::format("{} TYPE {}{}", start, column.type,
                                   is_lossless ? "" : fmt::format(" USING CAST({} AS {})", column.name, bare)));
      step.clears_way = dropping_readers();
      step.loss = is_lossless ? "" : "changing the type of " + subject;
      step.table = &table_;
    }
    if (old.is_nullable != column.is_nullable) add(start + (column.is_nullable ? " DROP NOT NULL" : " SET NOT NULL"));
    if (has_other_default && !column.value.empty()) add(start + " SET DEFAULT " + column.value);
    if (column.sequence != nullptr) compare_identity(old, column, start);
  }

  void compare_identity(const ColumnText& old, const ColumnText& column, const std::string& start) {
    if (old.sequence == nullptr) return void(add(start + " ADD " + column.identity));
    if (old.kind != column.kind)
      add(start + (column.kind == Generation::kIdentityAlways ? " SET GENERATED ALWAYS" : " SET GENERATED BY DEFAULT"));
    const std::string alter = "ALTER " + kind_and_name(*old.sequence);
    const catalog::Sequence::Options& options = column.sequence->sequence()->options;
    // A new type brings its own bounds, so those are compared in the next round.
    if (old.type == column.type && old.sequence->sequence()->options != options)
      steps_.push_back({now_.item.key, {alter + sequence_text(options, true)}});
    if (old.sequence->name != column.sequence->name)
      steps_.push_back({now_.item.key, {alter + " RENAME TO " + quote_name(column.sequence->name.name)}});
  }

  const Form& now_;
  const Form& wanted_;
  const catalog::Relation& table_;
  std::vector<Step> steps_;
};

}  // namespace

Step dropping(const Item& item) {
  return {item.key, {item.drop}, item.can_cascade ? std::vector{item.drop + " CASCADE"} : std::vector<std::string>()};
}

std::vector<Step> steps_between(const Form& now, const Form& wanted, bool may_drop, std::set<std::string>& kept) {
  const Item& old = now.item;
  const Item& item = wanted.item;
  if (are_alike(old.create, item.create)) return {};
  if (item.relation != nullptr) return TableComparer(now, wanted).compare(may_drop, kept);
  if (!item.bare.empty() && item.bare == old.bare)
    return {{item.key, altering_options(old, item), dropping(old).clears_way}};
  if (!item.alter.text.empty())
    return {{item.key, item.alter, item.stage == Stage::kView ? dropping(old).clears_way : std::vector<std::string>()}};
  if (item.type != nullptr && old.type != nullptr) {
    if (std::optional<std::vector<Step>> steps = adding_labels(old, item)) return *steps;
  }
  return {dropping(old), {item.key, item.create}};
}

}  // namespace tenon::engine::as_code
