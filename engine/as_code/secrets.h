// What a dump leaves out of options and texts, and how tenon apply fills it in again.
#pragma once

#include "source/options.h"

namespace tenon::engine {

// Without a password or a token. A connection string has *** in their place, and a URL loses its login and its query.
[[nodiscard]] connectors::Options without_secrets(const connectors::Options& options);
// The same for each URL that a query reads.
[[nodiscard]] std::string without_secret_urls(std::string sql);
// `given`, with each secret of `known` that it leaves out and does not replace.
[[nodiscard]] connectors::Options with_secrets_of(const connectors::Options& known, connectors::Options given);

}  // namespace tenon::engine
