#pragma once

#include "exec/joiner/join_spec.h"
#include "exec/lookup/lookup_cache.h"

namespace tenon::exec {

// Joins each row that passes to the cache, which is the right side. It gives no right row alone.
[[nodiscard]] std::unique_ptr<Operator> make_lookup(JoinSpec spec, plan::LookupProperties properties,
                                                    std::shared_ptr<LookupCache> cache);

}  // namespace tenon::exec
