// Takes a column apart into the leaves that Parquet stores: an array is a list, and a row a struct.
#pragma once

#include "formats/parquet/chunk_writer.h"

namespace tenon::connectors::parquet {

// False if any array among the values or their parts is no list, as it has several dimensions or another start.
[[nodiscard]] bool holds_only_lists(const Vector& values);
// Appends the column's elements of the schema, parents first.
void add_schema_elements(const Column& column, std::vector<SchemaElement>& schema);
// Adds `values` to the writers of their leaves, which are the first of `writers`.
void add_to_leaves(const Vector& values, std::span<ChunkWriter> writers);

}  // namespace tenon::connectors::parquet
