#pragma once

#include "engine/name_lookup.h"

namespace tenon::engine {

std::string define(NameLookup& names, const sql::DefineSequence& request);
// `before` with those options, or else a new one. It ignores OWNED BY.
[[nodiscard]] catalog::Sequence make_sequence(NameLookup& names, const catalog::Sequence* before,
                                              const sql::SequenceOptions& options, bool is_temporary);
// Those of a table's serial and identity columns.
[[nodiscard]] std::vector<Located> sequences_of(NameLookup& names, const catalog::RelationName& table);

}  // namespace tenon::engine
