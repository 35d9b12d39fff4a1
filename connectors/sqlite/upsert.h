// ON CONFLICT in SQLite, with Tenon's meaning.
//
// SQLite compares times as the texts that hold them, may compare a key under a collation, and goes on with a double
// where an integer overflows.
#pragma once

#include "connectors/remote/connection.h"
#include "connectors/sqlite/schema.h"

namespace tenon::connectors::sqlite {

// Defines the functions that the SQL below calls.
void define_upsert_functions(Database& database);
// A value of the table, in the spelling in which Tenon writes it.
[[nodiscard]] std::string respelled(const std::string& sql, Type type);
// What follows VALUES, with a parameter for each column. `schema` is the table's.
[[nodiscard]] std::string upsert_tail(Database& database, const remote::Dialect& dialect, const Schema& schema,
                                      remote::Write insert);

}  // namespace tenon::connectors::sqlite
