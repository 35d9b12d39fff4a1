// What a MySQL table would change of the values that it is given, and ON CONFLICT in MySQL's words.
#pragma once

#include "connectors/remote/connection.h"

namespace tenon::connectors::mysql {

class Client;

[[nodiscard]] remote::TargetFacts describe_target(const remote::QueryRunner& ask, const remote::Place& place);
uint64_t insert_rows(Client& client, const remote::Write& insert, const Batch& rows);

// The rows were locked as they were read, so each is there.
uint64_t change_rows(Client& client, const remote::Write& change, const Batch& rows);

}  // namespace tenon::connectors::mysql
