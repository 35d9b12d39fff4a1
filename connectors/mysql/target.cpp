#include "connectors/mysql/target.h"

#include <fmt/format.h>

#include "connectors/mysql/client.h"
#include "connectors/mysql/describe.h"
#include "connectors/mysql/dialect.h"
#include "connectors/mysql/session.h"
#include "connectors/remote/kept_values.h"
#include "connectors/remote/sql_target.h"
#include "core/names.h"
#include "core/parse.h"
#include "types/times/datetime.h"
#include "vector/cast.h"

namespace tenon::connectors::mysql {
namespace {

// Adding one to it is the only way for an expression to fail on purpose.
constexpr std::string_view kLargestInteger = "18446744073709551615";

remote::ExactnessTest keeps_texts(std::function<bool(std::string_view)> is_kept) {
  return [is_kept = std::move(is_kept)](const Vector& values, size_t row) {
    return (!values.type().is_string() && values.type().id != TypeId::kBytea) ||
           is_kept(values.data<Text>()[row].view());
  };
}

// The server takes a member in any letter case, or by its number, and puts those of a set in its own order.
remote::ExactnessTest keeps_members(const std::string& spelling, bool is_set) {
  const std::string list = "," + spelling.substr(spelling.find('(') + 1);
  return keeps_texts([list, is_set](std::string_view text) {
    if (is_set && text.empty()) return true;
    size_t at = 0;
    do {
      const std::string member = "," + dialect()->quoted(take_while(text, [&](char c) { return !is_set || c != ','; }));
      at = std::min(list.find(member + ",", at), list.find(member + ")", at));
      if (at++ == std::string::npos) return false;
    } while (take_char(text, ','));
    return true;
  });
}

remote::ExactnessTest keeps_of(const std::string& spelling) {
  static const std::map<std::string, size_t> kTextBytes{{"tinytext", 0xFF}, {"text", 0xFFFF}, {"mediumtext", 0xFFFFFF}};
  remote::SpelledType type(spelling);
  const std::string name = type.name;
  if (name == "json") return remote::keeps_json_numbers;
  if (name == "enum" || name == "set") return keeps_members(spelling, name == "set");
  if (name == "char") return keeps_texts([](std::string_view text) { return !text.ends_with(' '); });
  if (name == "binary")
    return keeps_texts([size = type.size](std::string_view bytes) { return std::ssize(bytes) == size; });
  if (kTextBytes.contains(name))
    return keeps_texts(
        [most = kTextBytes.at(name)](std::string_view text) { return text.size() <= most || !text.ends_with(' '); });
  if ((name == "float" || name == "double") && type.scale) return remote::keeps_decimals(*type.scale);
  // It takes 5 for 2005.
  if (name == "year")
    return [](const Vector& values, size_t row) {
      const std::string text = to_text(values.value(row));
      return text == "0" || text.size() > 2;
    };
  if (name == "float") type.name = "real";
  if (name != "date" && name != "datetime" && name != "timestamp" && name != "time")
    return remote::standard_keeps(type);
  if (name == "datetime") type.name = "timestamp";
  type.size = type.size.value_or(0);
  return [fraction = remote::standard_keeps(type)](const Vector& values, size_t row) {
    const int year = remote::year_of(values, row).value_or(1);
    const bool has_months = values.type().id == TypeId::kInterval && values.data<Interval>()[row].months != 0;
    return year >= 1 && year <= 9999 && !has_months && (!fraction || fraction(values, row));
  };
}

void append_inserted(std::string& out, const Vector& column, size_t row) {
  Value value = column.value(row);
  const TypeId id = value.type().id;
  if (id == TypeId::kBytea) {
    out += "X'" + to_text(value).substr(2) + "'";
    return;
  }
  if (id == TypeId::kTimestampTz) value = Value::of(TypeId::kTimestamp, value.get<int64_t>());
  if (id == TypeId::kReal) value = cast(value, TypeId::kDouble);
  // TIME counts hours past a day.
  if (const Interval span = id == TypeId::kInterval ? value.get<Interval>() : Interval{};
      span.months == 0 && span.days != 0 && span.span() == static_cast<int64_t>(span.span())) {
    value = Value::of(TypeId::kInterval, Interval{0, 0, static_cast<int64_t>(span.span())});
  }
  const std::optional<std::string> number = id <= TypeId::kDouble ? dialect()->literal(value) : std::nullopt;
  out += number ? *number : dialect()->quoted(to_text(value));
}

// ON DUPLICATE KEY UPDATE has no condition, acts on any unique key, and lets an assignment see those before it.
std::string duplicate_key_clause(Client& client, const remote::Write& insert) {
  const Upsert& upsert = *insert.upsert;
  const remote::Dialect& sql = *dialect();
  if (!upsert.condition.empty() || !upsert.constraint.empty() || insert.columns.empty()) throw Declined();
  size_t named = 0;
  size_t others = 0;
  for (const TableIndex& index : read_indexes(client, insert.place)) {
    const auto is_same = [](const auto& part, const std::string& name) {
      return equal_ignoring_case(part.first, name);
    };
    const auto is_named = [&](const auto& part) {
      return std::any_of(upsert.key.begin(), upsert.key.end(), std::bind_front(is_same, part));
    };
    if (!index.is_unique) continue;
    // A key that is counted up cannot repeat unless the rows give it.
    const bool is_given = std::any_of(insert.columns.begin(), insert.columns.end(),
                                      [&](const Column& column) { return is_same(index.columns[0], column.name); });
    if (index.columns.size() == upsert.key.size() &&
        std::all_of(index.columns.begin(), index.columns.end(), is_named)) {
      ++named;
    } else if (is_given || !index.is_primary) {
      ++others;
    }
  }
  if (!upsert.key.empty() && named == 0) {
    throw Error(SqlState::kInvalidColumnReference, "there is no unique key matching the ON CONFLICT specification");
  }
  if (!upsert.key.empty() && others > 0) throw Declined();
  std::vector<std::string> items;
  for (const auto& [column, value] : upsert.assignments) {
    for (size_t earlier = 0; earlier < items.size(); ++earlier) {
      const std::string old_value = sql.upsert_reference(upsert.assignments[earlier].first, false);
      for (size_t at = 0; (at = value.find(old_value, at)) != std::string::npos; ++at) {
        if (!std::string_view(value).substr(0, at).ends_with("VALUES")) throw Declined();
      }
    }
    items.push_back(sql.name(column) + " = " + value);
  }
  // An index may hold only the start of a text, and a collation may ignore letter case or blanks at the end.
  for (const Column& column : insert.columns) {
    if ((!column.type.is_string() && column.type.id != TypeId::kBytea) ||
        std::ranges::count(upsert.key, column.name) == 0)
      continue;
    items.insert(items.begin(),
                 fmt::format("{0} = IF({1} + (CAST({0} AS BINARY) <> CAST(VALUES({0}) AS BINARY)) > 0, {0}, {0})",
                             sql.name(column.name), kLargestInteger));
  }
  if (items.empty()) items.push_back(fmt::format("{0} = {0}", sql.name(insert.columns[0].name)));
  return fmt::format(" ON DUPLICATE KEY UPDATE {}", fmt::join(items, ", "));
}

}  // namespace

remote::TargetFacts describe_target(const remote::QueryRunner& ask, const remote::Place& place) {
  enum : uint8_t { kName, kType, kIsNullable, kExtra = 5 };
  remote::TargetFacts facts{.rolls_back = engine_of(ask, place).rolls_back};
  for (const auto& row : ask("SHOW COLUMNS FROM " + place.sql(*dialect()))) {
    const bool replaces_null = row[kExtra].find("auto_increment") != std::string::npos ||
                               (row[kType].starts_with("timestamp") && row[kIsNullable] == "NO");
    facts.columns.push_back({row[kName], row[kType], keeps_of(row[kType]), replaces_null});
  }
  return facts;
}

uint64_t insert_rows(Client& client, const remote::Write& insert, const Batch& rows) {
  const std::string clause = insert.upsert ? duplicate_key_clause(client, insert) : "";
  try {
    const uint64_t changed =
        client.execute(insert_head(*dialect(), insert, false) + remote::values_list(rows, append_inserted) + clause);
    // The server counts an update twice, or not at all if it changes nothing.
    return insert.upsert && insert.upsert->assignments.empty() ? changed : rows.size;
  } catch (const Error& error) {
    if (!insert.upsert || error.message().find(fmt::format("{} + ", kLargestInteger)) == std::string::npos) throw;
    throw remote::other_key_conflict();
  }
}

uint64_t change_rows(Client& client, const remote::Write& change, const Batch& rows) {
  // The server tries a CASE's branches in turn.
  constexpr size_t kRowsInUpdate = 64;
  const remote::Dialect& sql = *dialect();
  const auto literal = [&](size_t column, size_t row) {
    std::string text = rows.columns[column].is_null(row) ? "NULL" : "";
    if (text.empty()) append_inserted(text, rows.columns[column], row);
    return text;
  };
  // An assignment sees those before it, so a row whose key changes could no longer be told from the others.
  const bool changes_key = std::ranges::any_of(change.identity, [&](const Column& key) {
    return std::ranges::count(change.columns, key.name, &Column::name) > 0;
  });
  const size_t step = change.kind == WriteKind::kDelete ? kBatchRows : (changes_key ? 1 : kRowsInUpdate);
  const std::string key = column_list(sql, change.identity);
  for (size_t first = 0; first < rows.size; first += step) {
    std::vector<std::string> keys;
    for (size_t row = first; row < std::min(first + step, rows.size); ++row) {
      std::vector<std::string> parts;
      for (size_t i = 0; i < change.identity.size(); ++i) parts.push_back(literal(change.columns.size() + i, row));
      keys.push_back(fmt::format("({})", fmt::join(parts, ", ")));
    }
    const auto value = [&](size_t column) {
      if (keys.size() == 1) return literal(column, first);
      std::string choice = "CASE";
      for (size_t i = 0; i < keys.size(); ++i)
        choice += fmt::format(" WHEN {} = {} THEN {}", key, keys[i], literal(column, first + i));
      return choice + " END";
    };
    // Neither server uses an index for IN on rows in every kind of statement.
    const std::string where = change.identity.size() == 1
                                  ? fmt::format("{} IN ({})", key, fmt::join(keys, ", "))
                                  : fmt::format("{} = {}", key, fmt::join(keys, " OR " + key + " = "));
    client.execute(change.kind == WriteKind::kDelete
                       ? fmt::format("DELETE FROM {} WHERE {}", change.place.sql(sql), where)
                       : fmt::format("UPDATE {} SET {} WHERE {}", change.place.sql(sql),
                                     assignment_list(sql, change.target, change.columns, change.defaulted, value),
                                     where));
  }
  return rows.size;
}

}  // namespace tenon::connectors::mysql
