#pragma once

#include "io/file_system.h"
#include "io/http/request.h"

namespace tenon {

// The files of a web server. `query` is like "?sig=…". It is added to every path, and is never shown.
[[nodiscard]] std::shared_ptr<const FileSystem> web_files(std::string query, http::Credentials credentials,
                                                          http::Tls tls);

}  // namespace tenon
