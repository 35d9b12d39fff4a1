// From a path and a server's options to the place where a file lies.
#pragma once

#include "io/file_system.h"
#include "source/options.h"

namespace tenon::connectors::files {

// The options of a server that say how to reach S3: endpoint, region, access_key_env and so on.
[[nodiscard]] std::vector<std::string_view> store_option_names();
// Those of a server of files.
void check_place_options(const Options& server_options);
// `path` is absolute, or a URL, and may lead into a zip file. Throws 0A000 for a scheme that is not built.
[[nodiscard]] Location locate(const std::string& path, const Options& server_options, const Caller& caller = {});

// The same, but it asks nothing, and so stops at a zip file.
[[nodiscard]] Location locate_outside_archives(const std::string& path, const Options& server_options);

}  // namespace tenon::connectors::files
