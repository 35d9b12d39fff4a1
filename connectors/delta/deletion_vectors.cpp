#include "connectors/delta/deletion_vectors.h"

#include "connectors/delta/roaring.h"
#include "connectors/lake/faults.h"
#include "io/compression.h"
#include "io/http/url.h"
#include "source/source_names.h"

namespace tenon::connectors::delta {
namespace {

std::string from_z85(std::string_view text) {
  constexpr std::string_view kDigits =
      "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
  if (text.size() % 5 != 0 || text.find_first_not_of(kDigits) != std::string_view::npos)
    throw lake::damaged("a deletion vector is not in Base85");
  std::string bytes;
  for (; !text.empty(); text.remove_prefix(5)) {
    uint32_t word = 0;
    for (const char digit : text.substr(0, 5)) word = word * 85 + kDigits.find(digit);
    for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(word >> shift);
  }
  return bytes;
}

// `text` is an optional folder, and then a UUID.
std::string path_from_uuid(std::string_view text) {
  constexpr size_t kUuidDigits = 20;
  if (text.size() < kUuidDigits) throw lake::damaged("a deletion vector's name is too short");
  std::string path(text.substr(0, text.size() - kUuidDigits));
  path += path.empty() ? "deletion_vector_" : "/deletion_vector_";
  for (size_t i = 0; const char byte : from_z85(text.substr(text.size() - kUuidDigits))) {
    path += fmt::format("{}{:02x}", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", static_cast<uint8_t>(byte));
    ++i;
  }
  return path + ".bin";
}

// In its file, a bitmap lies between its size and its checksum.
std::string read_bitmap_in(const File& file, const DeletionVector& vector) {
  constexpr size_t kNumberBytes = 4;
  if (vector.offset > file.size() || vector.bytes + 2 * kNumberBytes > file.size() - vector.offset)
    throw lake::damaged("it ends early");
  // The usual file has one bitmap, and then one read gives the format's version too.
  const uint64_t start = vector.offset == 1 ? 0 : vector.offset;
  std::string bytes(vector.offset - start + vector.bytes + 2 * kNumberBytes, '\0');
  file.read(start, bytes);
  if (start < vector.offset && bytes[0] != 1) throw not_supported(fmt::format("its format {}", int{bytes[0]}));
  const std::string_view framed = std::string_view(bytes).substr(vector.offset - start);
  const std::string_view bitmap = framed.substr(kNumberBytes, vector.bytes);
  const auto number_at = [&](size_t at) { return __builtin_bswap32(load_stored<uint32_t>(framed.substr(at))); };
  if (number_at(0) != vector.bytes) throw lake::damaged("its size is not the one in the log");
  if (number_at(kNumberBytes + vector.bytes) != crc32_of(bitmap)) throw lake::damaged("its checksum is wrong");
  return std::string(bitmap);
}

lake::RowBitmap checked_rows(std::string_view bitmap, const DeletionVector& vector, uint64_t rows) {
  lake::RowBitmap deleted = read_roaring(bitmap, rows);
  if (deleted.count() != vector.rows)
    throw lake::damaged("it has {} rows, but the log says {}", deleted.count(), vector.rows);
  return deleted;
}

}  // namespace

DeletionVector DeletionVector::from(lake::Json descriptor) {
  const std::string storage = descriptor.required("storageType").string();
  const std::string text = descriptor.required("pathOrInlineDv").string();
  DeletionVector vector{.offset = descriptor["offset"] ? descriptor["offset"].count() : 1,
                        .bytes = descriptor.required("sizeInBytes").count(),
                        .rows = descriptor.required("cardinality").count()};
  if (storage == "i") {
    vector.bitmap = from_z85(text).substr(0, vector.bytes);
  } else if (storage == "u" || storage == "p") {
    vector.path = storage == "u" ? path_from_uuid(text) : http::percent_decoded(text);
  } else {
    throw not_supported(fmt::format("a deletion vector of the storage type \"{}\"", excerpt(storage)));
  }
  return vector;
}

std::string DeletionVector::id_of(lake::Json descriptor) {
  if (!descriptor) return {};
  const std::string id = descriptor.required("storageType").string() + descriptor.required("pathOrInlineDv").string();
  return descriptor["offset"] ? fmt::format("{}@{}", id, descriptor["offset"].count()) : id;
}

lake::Deletes::Find DeletionVectors::start(const lake::Snapshot& snapshot) const {
  return [this, &snapshot](size_t file, uint64_t rows) {
    lake::DeletedRows deleted;
    const auto found = by_file.find(file);
    if (found == by_file.end()) return deleted;
    const DeletionVector& vector = found->second;
    if (vector.path.empty()) {
      lake::naming("the log's deletion vector of", snapshot.paths.shown(snapshot.files[file].path),
                   [&] { deleted.positions = checked_rows(vector.bitmap, vector, rows); });
      return deleted;
    }
    const File stored(snapshot.paths.file(vector.path));
    lake::naming("deletion vector", stored.name(),
                 [&] { deleted.positions = checked_rows(read_bitmap_in(stored, vector), vector, rows); });
    return deleted;
  };
}

}  // namespace tenon::connectors::delta
