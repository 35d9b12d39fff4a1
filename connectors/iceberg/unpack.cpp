#include "connectors/iceberg/unpack.h"

#define ZLIB_CONST
#include <zlib.h>

#include <utility>

#include "connectors/lake/faults.h"
#include "core/interrupts.h"
#include "core/memory.h"
#include "io/byte_stream.h"
#include "io/compression.h"
#include "source/source_names.h"
#include "types/operations.h"

namespace tenon::connectors::iceberg {
namespace {

void check_unpacked_size(uint64_t bytes) {
  constexpr size_t kMostBytes = 256 * kMegabyte;
  check_interrupts();
  if (bytes > kMostBytes) throw Error(SqlState::kProgramLimitExceeded, "a part of it has more than 256 MB");
}

Error cannot_unpack() { return lake::damaged("it cannot be unpacked"); }

std::string inflated(std::string_view packed, int window) {
  z_stream stream{};
  if (inflateInit2(&stream, window) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> closer(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
  stream.avail_in = packed.size();
  std::string bytes;
  for (int status = Z_OK; status != Z_STREAM_END;) {
    check_unpacked_size(stream.total_out);
    bytes.resize(stream.total_out + std::min(4 * packed.size() + 1024, kMegabyte));
    stream.next_out = reinterpret_cast<Bytef*>(bytes.data() + stream.total_out);
    stream.avail_out = bytes.size() - stream.total_out;
    status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) throw cannot_unpack();
  }
  bytes.resize(stream.total_out);
  return bytes;
}

// Avro puts a checksum after Snappy's bytes, which start with their size.
std::string from_snappy(std::string_view packed) {
  constexpr size_t kChecksumBytes = 4;
  if (packed.size() <= kChecksumBytes) throw cannot_unpack();
  const uint32_t checksum = __builtin_bswap32(load_stored<uint32_t>(packed.substr(packed.size() - kChecksumBytes)));
  packed.remove_suffix(kChecksumBytes);
  uint64_t size = 0;
  for (size_t i = 0; i < std::min<size_t>(packed.size(), 5); ++i) {
    size |= static_cast<uint64_t>(packed[i] & 0x7F) << 7 * i;
    if ((packed[i] & 0x80) == 0) break;
  }
  if (size > largest_unpacked_size(Codec::kSnappy, packed.size())) throw cannot_unpack();
  check_unpacked_size(size);
  std::string bytes(size, '\0');
  if (!decompress(Codec::kSnappy, packed, bytes) || crc32_of(bytes) != checksum) throw cannot_unpack();
  return bytes;
}

class HeldBytes final : public ByteStream {
 public:
  explicit HeldBytes(std::string_view bytes) : rest_(bytes) {}
  [[nodiscard]] std::string next() override { return std::string(std::exchange(rest_, {})); }

 private:
  std::string_view rest_;
};

std::string from_zstd(std::string_view packed) {
  const std::unique_ptr<ByteStream> stream = unpacking(std::make_unique<HeldBytes>(packed), Packing::kZstd, "");
  const auto next = [&] {
    try {
      return stream->next();
    } catch (const Error&) {
      throw cannot_unpack();
    }
  };
  std::string bytes;
  for (std::string more = next(); !more.empty(); more = next()) check_unpacked_size((bytes += more).size());
  return bytes;
}

}  // namespace

std::string unpack(std::string_view codec, std::string_view packed) {
  check_unpacked_size(packed.size());
  if (codec == "null") return std::string(packed);
  if (codec == "deflate") return inflated(packed, -MAX_WBITS);
  if (codec == "gzip") return inflated(packed, MAX_WBITS + 16);
  if (codec == "snappy") return from_snappy(packed);
  if (codec == "zstandard") return from_zstd(packed);
  throw not_supported(fmt::format("the Avro codec \"{}\"", excerpt(codec)));
}

}  // namespace tenon::connectors::iceberg
