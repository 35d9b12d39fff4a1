#include "io/packing.h"

#include "core/names.h"

namespace tenon {

Packing packing_of(const std::filesystem::path& path) {
  const std::string extension = ascii_lower(path.extension().native());
  if (extension == ".gz") return Packing::kGzip;
  return extension == ".zst" || extension == ".zstd" ? Packing::kZstd : Packing::kNone;
}

}  // namespace tenon
