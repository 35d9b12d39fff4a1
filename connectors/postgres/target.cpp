#include "connectors/postgres/target.h"

#include <fmt/format.h>

#include "connectors/postgres/dialect.h"
#include "connectors/remote/key_list.h"
#include "connectors/remote/write_statements.h"
#include "formats/copy/lines.h"
#include "vector/cast.h"

namespace tenon::connectors::postgres {
namespace {

// The server would read money by its own locale.
Vector as_sent(const Vector& values) {
  return values.type().id == TypeId::kMoney ? cast(values, TypeId::kPlainNumeric) : values;
}

std::string returned_identity(const remote::Write& write) {
  std::vector<std::string> items;
  for (const Column& column : write.identity) items.push_back("t." + dialect()->name(column.name));
  return fmt::format("{}", fmt::join(items, ", "));
}

Batch identities_in(const Result& result, const remote::Write& write) {
  Batch identities{.size = static_cast<size_t>(result.rows())};
  for (const Column& column : write.identity) {
    Vector texts(TypeId::kText, identities.size);
    for (int row = 0; row < result.rows(); ++row)
      texts.set_item(row, result.text(row, static_cast<int>(identities.columns.size())));
    identities.columns.push_back(cast(texts, column.type));
  }
  return identities;
}

remote::Written insert_rows(Client& client, const remote::Write& insert, const Batch& rows) {
  const remote::Dialect& sql = *dialect();
  const auto takes_copy = [&](const Column& given) {
    const remote::TargetColumn* column = insert.target.find(given.name);
    return column != nullptr && column->takes_copy;
  };
  if (!insert.upsert && !insert.wants_identities && !insert.columns.empty() &&
      std::ranges::all_of(insert.columns, takes_copy)) {
    client.execute_with_settings(
        fmt::format("COPY {} {} FROM STDIN", insert.place.sql(sql), column_list(sql, insert.columns)));
    // As text, so that the server reads each value as its column's type, be that JSON, an array or an enum.
    std::string data;
    const copy::Format text;
    for (size_t row = 0; row < rows.size; ++row) copy::append_line(data, text, rows, row, {});
    return {client.finish_copy(data).affected_rows()};
  }
  Batch sent = rows;
  std::ranges::transform(sent.columns, sent.columns.begin(), as_sent);
  const auto append = [&](std::string& out, const Vector& column, size_t row) {
    out += sql.quoted(to_text(column.value(row)));
  };
  const Result result = client.execute_with_settings(
      insert_head(sql, insert, true) + remote::values_list(sent, append) + conflict_clause(sql, insert) +
      (insert.wants_identities ? " RETURNING " + returned_identity(insert) : ""))[0];
  return {result.affected_rows(),
          insert.wants_identities ? std::optional(identities_in(result, insert)) : std::nullopt};
}

remote::Written change_rows(Client& client, const remote::Write& change, const Batch& rows) {
  const remote::Dialect& sql = *dialect();
  std::vector<std::string> arrays;
  std::vector<std::string> names;
  for (const Vector& column : rows.columns) {
    names.push_back(fmt::format("c{}", names.size()));
    arrays.push_back(sql.quoted(remote::array_text(as_sent(column))) + "::text[]");
  }
  const auto typed = [&](size_t position, const Column& column) {
    const remote::TargetColumn* known = change.target.find(column.name);
    const std::string type = known != nullptr ? known->bare_type : (column.name == "ctid" ? "tid" : "oid");
    return fmt::format("s.c{}::{}{}", position, type == "money" ? "numeric::" : "", type);
  };
  std::vector<std::string> tests;
  for (const Column& column : change.identity)
    tests.push_back(
        fmt::format("t.{} = {}", sql.name(column.name), typed(change.columns.size() + tests.size(), column)));
  const std::string table = change.place.sql(sql) + " t";
  const std::string source = fmt::format("unnest({}) WITH ORDINALITY s ({}, n) WHERE {}", fmt::join(arrays, ", "),
                                         fmt::join(names, ", "), fmt::join(tests, " AND "));
  std::string statement = change.kind == WriteKind::kDelete
                              ? fmt::format("DELETE FROM {} USING {}", table, source)
                              : fmt::format("UPDATE {} SET {} FROM {}", table,
                                            assignment_list(sql, change.target, change.columns, change.defaulted,
                                                            [&](size_t i) { return typed(i, change.columns[i]); }),
                                            source);
  if (change.wants_identities) statement += fmt::format(" RETURNING {}, s.n - 1", returned_identity(change));
  // Any other join would read the whole table for each chunk.
  const Result result = client
                            .execute_with_settings(fmt::format(
                                "SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off; {}; "
                                "SET LOCAL enable_hashjoin TO DEFAULT; SET LOCAL enable_mergejoin TO DEFAULT",
                                statement))
                            .at(2);
  remote::Written written{result.affected_rows()};
  // A row that a trigger or a policy has passed over still has its id.
  if (written.count < rows.size &&
      written.count + std::stoull(client.ask(fmt::format("SELECT count(*) FROM {}, {}", table, source)).at(0).at(0)) <
          rows.size)
    throw remote::concurrent_change(change.place);
  if (!change.wants_identities) return written;
  written.identities = identities_in(result, change);
  for (int row = 0; row < result.rows(); ++row)
    written.rows.push_back(std::stoul(result.text(row, result.columns() - 1)));
  return written;
}

}  // namespace

remote::Written write_rows(Client& client, const remote::Write& write, const Batch& rows) {
  return write.kind == WriteKind::kInsert ? insert_rows(client, write, rows) : change_rows(client, write, rows);
}

}  // namespace tenon::connectors::postgres
