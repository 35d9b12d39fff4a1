#include "io/byte_stream.h"

#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include <algorithm>

#include "core/charge.h"
#include "core/error.h"
#include "core/shared_library.h"
#include "io/transcoder.h"

#define ISAL(name) TENON_LOADED("libisal.so.2", name)

namespace tenon {
namespace {

// A stream that is made from another.
class Decoder : public ByteStream {
 protected:
  Decoder(std::unique_ptr<ByteStream> input, std::string shown) : shown_(std::move(shown)), input_(std::move(input)) {}

  // Adds to unread_, unless the input has ended.
  bool read_more() {
    const std::string more = input_->next();
    held_ = std::string(unread_) + more;
    unread_ = held_;
    return !more.empty();
  }

  [[nodiscard]] Error damaged(std::string_view what) const {
    return Error(SqlState::kDataCorrupted, "file \"{}\" cannot be unpacked: {}", shown_, what)
        .hint("Fetch or pack it again.");
  }

  std::string shown_;
  std::string_view unread_;

 private:
  std::unique_ptr<ByteStream> input_;
  std::string held_;
};

constexpr std::string_view kCutShort = "it ends too early";

class Gunzipper final : public Decoder {
 public:
  Gunzipper(std::unique_ptr<ByteStream> packed, const std::string& shown) : Decoder(std::move(packed), shown) {}

  std::string next() override {
    std::string bytes(kStreamStepBytes, '\0');
    size_t size = 0;
    while (size < bytes.size() && (is_in_member_ || start_member())) {
      state_.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(unread_.data()));
      state_.avail_in = unread_.size();
      state_.next_out = reinterpret_cast<uint8_t*>(bytes.data() + size);
      state_.avail_out = bytes.size() - size;
      if (const int status = ISAL(isal_inflate)(&state_); status != ISAL_DECOMP_OK) {
        throw damaged(status == ISAL_INCORRECT_CHECKSUM ? "it does not match its checksum"
                      : status == ISAL_INVALID_WRAPPER  ? "a header is not that of gzip"
                                                        : "its data is damaged");
      }
      unread_.remove_prefix(unread_.size() - state_.avail_in);
      size = bytes.size() - state_.avail_out;
      is_in_member_ = state_.block_state != ISAL_BLOCK_FINISH;
      if (is_in_member_ && size < bytes.size() && !read_more()) throw damaged(kCutShort);
    }
    bytes.resize(size);
    return bytes;
  }

 private:
  bool start_member() {
    // ISA-L 2.30 forgets a header that lies across two pieces of input.
    constexpr size_t kRoomForHeader = 8192;
    check_interrupts();
    if (unread_.size() < kRoomForHeader) read_more();
    if (unread_.empty() && has_started_) return false;
    if (unread_.empty()) throw damaged(kCutShort);
    ISAL(isal_inflate_init)(&state_);
    state_.crc_flag = !has_started_ && unread_[0] == '\x78' ? ISAL_ZLIB : ISAL_GZIP;
    return has_started_ = true;
  }

  inflate_state state_;
  bool has_started_ = false;
  bool is_in_member_ = false;
};

class ZstdUnpacker final : public Decoder {
 public:
  ZstdUnpacker(std::unique_ptr<ByteStream> packed, const std::string& shown) : Decoder(std::move(packed), shown) {
    if (!context_) throw std::bad_alloc();
    // The memory limit decides how large a window may be.
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  }

  std::string next() override {
    std::string bytes(kStreamStepBytes, '\0');
    ZSTD_outBuffer out{bytes.data(), bytes.size(), 0};
    while (out.pos < out.size) {
      check_interrupts();
      const bool has_input = !unread_.empty() || read_more();
      if (!has_input && is_between_frames_) break;
      ZSTD_inBuffer in{unread_.data(), unread_.size(), 0};
      const size_t before = out.pos;
      const size_t wanted = ZSTD_decompressStream(context_.get(), &out, &in);
      if (ZSTD_isError(wanted) != 0) throw damaged(ZSTD_getErrorName(wanted));
      if (!has_input && out.pos == before && wanted != 0) throw damaged(kCutShort);
      // The window's pages are touched only as it fills.
      unpacked_bytes_ += out.pos - before;
      window_.resize(std::min<uint64_t>(ZSTD_sizeof_DCtx(context_.get()), unpacked_bytes_ + 2 * kStreamStepBytes));
      unread_.remove_prefix(in.pos);
      is_between_frames_ = wanted == 0;
    }
    bytes.resize(out.pos);
    return bytes;
  }

 private:
  std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  Charge window_{"the window of a file that is packed with zstd"};
  uint64_t unpacked_bytes_ = 0;
  bool is_between_frames_ = false;
};

class Utf8Stream final : public Decoder {
 public:
  Utf8Stream(std::unique_ptr<ByteStream> text, const std::string& encoding, const std::string& shown)
      : Decoder(std::move(text), shown), encoding_(encoding), transcoder_(encoding, "UTF-8") {}

  std::string next() override {
    std::string text;
    for (bool has_more = true; has_more && text.empty();) {
      has_more = read_more();
      const bool is_valid = transcoder_.convert(unread_, text);
      line_ += std::ranges::count(text, '\n');
      if (is_valid && (has_more || unread_.empty())) continue;
      throw Error(SqlState::kCharacterNotInRepertoire,
                  "file \"{}\", line {}: invalid byte sequence for encoding \"{}\": 0x{:02x}", shown_, line_, encoding_,
                  static_cast<uint8_t>(unread_[0]))
          .hint("Set the option encoding to the one that the file was saved in.");
    }
    return text;
  }

 private:
  std::string encoding_;
  Transcoder transcoder_;
  uint64_t line_ = 1;
};

}  // namespace

std::unique_ptr<ByteStream> unpacking(std::unique_ptr<ByteStream> packed, Packing packing, const std::string& shown) {
  if (packing == Packing::kGzip) return std::make_unique<Gunzipper>(std::move(packed), shown);
  if (packing == Packing::kZstd) return std::make_unique<ZstdUnpacker>(std::move(packed), shown);
  return packed;
}

std::unique_ptr<ByteStream> transcoding(std::unique_ptr<ByteStream> text, const std::string& encoding,
                                        const std::string& shown) {
  return std::make_unique<Utf8Stream>(std::move(text), encoding, shown);
}

}  // namespace tenon
