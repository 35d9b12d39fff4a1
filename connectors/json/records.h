// Cuts a JSON file into its records without parsing them, so that none but the current one is held.
#pragma once

#include <functional>

#include "connectors/files/input_file.h"
#include "core/cancellation.h"

namespace tenon::connectors::json {

using RecordVisitor = std::function<void(uint64_t line, std::string_view text)>;

void for_each_record(const File& file, bool by_lines, const Cancellation& cancellation, const RecordVisitor& visit);

}  // namespace tenon::connectors::json
