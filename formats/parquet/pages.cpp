#include "formats/parquet/pages.h"

#include "formats/parquet/bits.h"
#include "io/compression.h"
#include "io/snappy_decoder.h"

namespace tenon::connectors::parquet {
namespace {

Codec codec_of(Compression compression) {
  switch (compression) {
    case Compression::kSnappy: return Codec::kSnappy;
    case Compression::kGzip: return Codec::kGzip;
    case Compression::kBrotli: return Codec::kBrotli;
    case Compression::kZstd: return Codec::kZstd;
    case Compression::kLzo: throw not_supported("the codec LZO");
    default: return Codec::kLz4;
  }
}

// Each block is its unpacked length and then chunks, each after its packed length. The lengths are big-endian.
bool unpack_hadoop_lz4(std::string_view packed, std::span<char> into) {
  const auto take_length = [&] {
    uint32_t length = 0;
    if (packed.size() < sizeof(length)) return SIZE_MAX;
    std::memcpy(&length, take_bytes(packed, sizeof(length)).data(), sizeof(length));
    return size_t{__builtin_bswap32(length)};
  };
  while (!into.empty()) {
    size_t left = take_length();
    if (left > into.size()) return false;
    while (left > 0) {
      const size_t chunk = take_length();
      const auto size =
          chunk <= packed.size() ? decompress_lz4_within(take_bytes(packed, chunk), into.first(left)) : std::nullopt;
      if (!size) return false;
      left -= *size;
      into = into.subspan(*size);
    }
  }
  return true;
}

}  // namespace

uint64_t Pages::pass_over(uint64_t most_rows) {
  while (!places_.empty() && places_[0].offset < next_offset_) places_ = places_.subspan(1);
  if (places_.size() < 2 || places_[0].offset != next_offset_) return 0;
  const uint64_t rows = places_[1].first_row - places_[0].first_row;
  if (rows == 0 || rows > most_rows) return 0;
  require(places_[1].offset > next_offset_, "a page index is out of order");
  next_offset_ = places_[1].offset;
  return rows;
}

const PageHeader& Pages::next_header() {
  header_ = read_page_header(file_, next_offset_);
  next_offset_ += uint64_t{header_.header_bytes} + header_.packed_bytes;
  require(next_offset_ <= file_.size(), "a page lies past its end");
  return header_;
}

std::shared_ptr<Block> Pages::take_buffer(size_t bytes) {
  auto buffer = buffers_.take(bytes + kPagePadding);
  std::memset(buffer->data() + bytes, 0, kPagePadding);
  return buffer;
}

void Pages::unpack(std::string_view packed, std::span<char> into) const {
  // Writers have used the older number for plain LZ4 too.
  if (into.empty() || (compression_ == Compression::kHadoopLz4 && unpack_hadoop_lz4(packed, into))) return;
  require(decompress(codec_of(compression_), packed, into), "a page cannot be unpacked");
}

Pages::Content Pages::stream_snappy() {
  const size_t size = header_.unpacked_bytes;
  const uint64_t start = next_offset_ - header_.packed_bytes;
  require(size <= largest_unpacked_size(Codec::kSnappy, header_.packed_bytes), "a page cannot be unpacked");
  const std::shared_ptr<Block> unpacked = take_buffer(size);
  const auto read = [&](size_t offset, std::span<char> piece) { file_.read(start + offset, piece); };
  require(decode_snappy(header_.packed_bytes, read, {unpacked->data(), size}), "a page cannot be unpacked");
  return {{unpacked->data(), size}, unpacked};
}

Pages::Content Pages::read_content() {
  const bool is_all_packed = header_.is_packed && header_.repetition_bytes == 0 && header_.definition_bytes == 0;
  if (compression_ == Compression::kSnappy && is_all_packed && !header_.crc && header_.unpacked_bytes > 0)
    return stream_snappy();
  const std::shared_ptr<Block> stored = take_buffer(header_.packed_bytes);
  file_.read(next_offset_ - header_.packed_bytes, {stored->data(), header_.packed_bytes});
  std::string_view packed(stored->data(), header_.packed_bytes);
  require(!header_.crc || *header_.crc == crc32_of(packed), "a page does not match its checksum");
  if (compression_ == Compression::kNone || !header_.is_packed) return {packed, stored};

  // Version 2 leaves the levels as they are.
  const size_t size = header_.unpacked_bytes;
  const std::string_view levels = take_bytes(packed, uint64_t{header_.repetition_bytes} + header_.definition_bytes);
  require(size >= levels.size() && size - levels.size() <= largest_unpacked_size(codec_of(compression_), packed.size()),
          "a page cannot be unpacked");
  const std::shared_ptr<Block> unpacked = take_buffer(size);
  unpack(packed, {std::copy(levels.begin(), levels.end(), unpacked->data()), size - levels.size()});
  return {{unpacked->data(), size}, unpacked};
}

}  // namespace tenon::connectors::parquet
