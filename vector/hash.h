#pragma once

#include <span>

#include "vector/vector.h"

namespace tenon {

// One hash a row of `keys`. Rows that are equal in SQL, or both NULL, hash alike. Hashes are never stored for long.
// Two values of a single integer key never hash alike.
void hash_rows(std::span<const Vector> keys, size_t size, uint64_t* hashes);

}  // namespace tenon
