// The framing and fields of PostgreSQL protocol messages. Integers are big-endian.
#pragma once

#include <cstdint>
#include <cstring>
#include <exception>
#include <string>

#include "core/error.h"

namespace tenon::wire {

// A message's type byte; the two directions reuse letters.
enum class Request : char {
  kStartup = '\0',  // has no type byte on the wire
  kBind = 'B',
  kClose = 'C',
  kDescribe = 'D',
  kExecute = 'E',
  kFlush = 'H',
  kParse = 'P',
  kQuery = 'Q',
  kSync = 'S',
  kTerminate = 'X',
  kCopyDone = 'c',
  kCopyData = 'd',
  kCopyFail = 'f',
  kPassword = 'p',  // and each answer in a SASL exchange
};

enum class Reply : char {
  kParseComplete = '1',
  kBindComplete = '2',
  kCloseComplete = '3',
  kCommandComplete = 'C',
  kDataRow = 'D',
  kError = 'E',
  kCopyIn = 'G',
  kCopyOut = 'H',
  kEmptyQuery = 'I',
  kBackendKey = 'K',
  kNotice = 'N',
  kAuthentication = 'R',
  kParameterStatus = 'S',
  kRowDescription = 'T',
  kReady = 'Z',
  kColumnBatch = 'b',  // Tenon's own
  kCopyDone = 'c',
  kCopyData = 'd',
  kNoData = 'n',
  kColumnOrigins = 'o',  // Tenon's own
  kPortalSuspended = 's',
  kParameterDescription = 't',
  kNegotiateVersion = 'v',
};

// Appends one message to a buffer. The length is filled in on destruction; an exception takes the message back.
class Writer {
 public:
  Writer(std::string& buffer, char type) : buffer_(buffer), start_(buffer.size()) {
    if (type != '\0') buffer_ += type;
    length_at_ = buffer_.size();
    int32(0);
  }
  ~Writer() {
    if (std::uncaught_exceptions() > exceptions_) {
      buffer_.resize(start_);
    } else {
      patch(length_at_, buffer_.size() - length_at_);
    }
  }
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;

  Writer& byte(char value) {
    buffer_ += value;
    return *this;
  }
  Writer& int16(uint16_t value) { return raw(__builtin_bswap16(value)); }
  Writer& int32(uint32_t value) { return raw(__builtin_bswap32(value)); }
  Writer& bytes(std::string_view value) {
    buffer_.append(value);
    return *this;
  }
  // With a terminator, so it ends at any zero byte of its own.
  Writer& string(std::string_view value) { return bytes(value.substr(0, value.find('\0'))).byte('\0'); }
  // What `append(std::string&)` adds, after its length.
  template <typename Append>
  Writer& counted(Append append) {
    const size_t at = buffer_.size();
    int32(0);
    append(buffer_);
    patch(at, buffer_.size() - at - sizeof(uint32_t));
    return *this;
  }
  // Room for the caller to fill, valid until the next call.
  [[nodiscard]] char* extend(size_t size) {
    buffer_.resize(buffer_.size() + size);
    return buffer_.data() + buffer_.size() - size;
  }

 private:
  template <typename T>
  Writer& raw(T value) {
    return bytes({reinterpret_cast<const char*>(&value), sizeof(value)});
  }
  void patch(size_t at, size_t length) {
    const uint32_t value = __builtin_bswap32(static_cast<uint32_t>(length));
    std::memcpy(buffer_.data() + at, &value, sizeof(value));
  }

  std::string& buffer_;
  size_t start_;
  size_t length_at_ = 0;
  int exceptions_ = std::uncaught_exceptions();
};

// Reads a message's fields in turn. Throws 08P01 past its end.
class Reader {
 public:
  explicit Reader(std::string_view body) : rest_(body) {}

  std::string_view bytes(size_t size) {
    if (size > rest_.size()) throw Error(SqlState::kProtocolViolation, "a message ends before its last field");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }
  char byte() { return bytes(1)[0]; }
  uint16_t int16() { return __builtin_bswap16(raw<uint16_t>()); }
  int32_t int32() { return static_cast<int32_t>(__builtin_bswap32(raw<uint32_t>())); }
  std::string_view string() {
    const std::string_view text = bytes(rest_.find('\0'));
    rest_.remove_prefix(1);
    return text;
  }
  std::string_view rest() { return bytes(rest_.size()); }
  void expect_end() const {
    if (!rest_.empty()) throw Error(SqlState::kProtocolViolation, "a message goes on after its last field");
  }

 private:
  template <typename T>
  T raw() {
    T value;
    std::memcpy(&value, bytes(sizeof(T)).data(), sizeof(T));
    return value;
  }

  std::string_view rest_;
};

struct Message {
  char type;
  Reader body;
};

}  // namespace tenon::wire
