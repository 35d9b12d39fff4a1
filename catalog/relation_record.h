// The definition of a table, a sequence or a view as one text. docs/catalog.md gives its fields.
#pragma once

#include "catalog/snapshot.h"

namespace tenon::catalog {

// A view's folder is written as it lies from `directory`, unless that is empty. A sequence's state is left out.
[[nodiscard]] std::string record_of_relation(const Relation& relation, const std::filesystem::path& directory);

using MakeCounter = std::function<std::shared_ptr<storage::Counter>(int64_t id)>;
// Nothing if it is damaged.
[[nodiscard]] std::optional<Relation> relation_in_record(std::string_view record,
                                                         const std::filesystem::path& directory,
                                                         const MakeCounter& make_counter);

}  // namespace tenon::catalog
