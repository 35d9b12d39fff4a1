#pragma once

#include "connectors/iceberg/metadata.h"

namespace tenon::connectors::iceberg {

// Reads the snapshot's list of manifests, and each of those.
[[nodiscard]] lake::Snapshot read_manifests(const Metadata& metadata, lake::Paths paths);

}  // namespace tenon::connectors::iceberg
