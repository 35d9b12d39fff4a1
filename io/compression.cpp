#include "io/compression.h"

#define ZLIB_CONST
#include <brotli/decode.h>
#include <lz4.h>
#include <snappy.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "core/error.h"
#include "core/memory.h"
#include "io/snappy_decoder.h"

namespace tenon {
namespace {

constexpr int kGzipWindow = MAX_WBITS + 16;
constexpr int kGzipOrZlibWindow = MAX_WBITS + 32;

std::string gzip(std::string_view bytes) {
  z_stream stream{};
  if (deflateInit2(&stream, 4, Z_DEFLATED, kGzipWindow, 8, Z_DEFAULT_STRATEGY) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> closer(&stream, deflateEnd);
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  TENON_CHECK(deflate(&stream, Z_FINISH) == Z_STREAM_END);
  packed.resize(stream.total_out);
  return packed;
}

bool gunzip_into(std::string_view packed, std::span<char> into) {
  z_stream stream{};
  if (inflateInit2(&stream, kGzipOrZlibWindow) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> closer(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
  stream.avail_in = packed.size();
  stream.next_out = reinterpret_cast<Bytef*>(into.data());
  stream.avail_out = into.size();
  do {
    if (inflate(&stream, Z_FINISH) != Z_STREAM_END) return false;
    inflateReset(&stream);
  } while (stream.avail_in > 0 && stream.avail_out > 0);
  return stream.avail_out == 0;
}

}  // namespace

std::string compress(Codec codec, std::string_view bytes) {
  if (codec == Codec::kGzip) return gzip(bytes);
  std::string packed;
  if (codec == Codec::kSnappy) {
    snappy::Compress(bytes.data(), bytes.size(), &packed);
    return packed;
  }
  TENON_CHECK(codec == Codec::kZstd);
  const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  packed.resize(ZSTD_compressBound(bytes.size()));
  const size_t size = ZSTD_compress2(context.get(), packed.data(), packed.size(), bytes.data(), bytes.size());
  TENON_CHECK(ZSTD_isError(size) == 0);
  packed.resize(size);
  return packed;
}

bool decompress(Codec codec, std::string_view packed, std::span<char> into) {
  size_t size = into.size();
  switch (codec) {
    case Codec::kSnappy:
      return decode_snappy(
          packed.size(), [&](size_t offset, std::span<char> piece) { packed.copy(piece.data(), piece.size(), offset); },
          into);
    case Codec::kGzip: return gunzip_into(packed, into);
    case Codec::kZstd: return ZSTD_decompress(into.data(), size, packed.data(), packed.size()) == size;
    case Codec::kBrotli:
      return BrotliDecoderDecompress(packed.size(), reinterpret_cast<const uint8_t*>(packed.data()), &size,
                                     reinterpret_cast<uint8_t*>(into.data())) == BROTLI_DECODER_RESULT_SUCCESS &&
             size == into.size();
    case Codec::kLz4: break;
  }
  return decompress_lz4_within(packed, into) == size;
}

uint64_t largest_unpacked_size(Codec codec, uint64_t packed_bytes) {
  switch (codec) {
    case Codec::kSnappy: return packed_bytes * 22;  // three bytes copy 64
    case Codec::kLz4: return packed_bytes * 255;
    case Codec::kGzip: return packed_bytes * 1032;
    case Codec::kZstd: return packed_bytes * 32'768;  // four bytes repeat one for a block of 128 kB
    case Codec::kBrotli: break;
  }
  return packed_bytes << 22;
}

std::optional<size_t> decompress_lz4_within(std::string_view packed, std::span<char> into) {
  const int size =
      LZ4_decompress_safe(packed.data(), into.data(), static_cast<int>(packed.size()), static_cast<int>(into.size()));
  return size >= 0 ? std::optional<size_t>(size) : std::nullopt;
}

uint32_t crc32_of(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace tenon
