// The column-batch format: a Batch, with its types, as the body of one message. docs/odbc.md gives the layout.
#pragma once

#include "vector/vector.h"
#include "wire/message.h"

namespace tenon::wire {

void write_column_batch(Writer& message, const Batch& batch);
// The Batch owns its memory. Throws 08P01 for a body that is not a whole batch of this version.
[[nodiscard]] Batch read_column_batch(Reader body);

}  // namespace tenon::wire
