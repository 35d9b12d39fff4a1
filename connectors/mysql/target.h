// What a MySQL table would change of the values that it is given, and ON CONFLICT in MySQL's words.
#pragma once

#include "connectors/remote/connection.h"

namespace tenon::connectors::mysql {

class Client;

[[nodiscard]] remote::TargetFacts describe_target(const remote::Ask& ask, const remote::Place& place);
uint64_t insert_rows(Client& client, const remote::Insert& insert, const Batch& rows);

}  // namespace tenon::connectors::mysql
