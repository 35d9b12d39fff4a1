#include "wire/channel.h"

#include <algorithm>
#include <utility>

#include "core/memory.h"

namespace tenon::wire {
namespace {

constexpr size_t kLengthSize = sizeof(uint32_t);
constexpr size_t kMaxStartupSize = 64 * kKilobyte;
constexpr size_t kSmallestBuffer = 16 * kKilobyte;
// A buffer that one large message has stretched past this is given back.
constexpr size_t kLargestKeptBuffer = 4 * kMegabyte;
constexpr size_t kLargestIdleBuffer = 128 * kKilobyte;

}  // namespace

void Channel::watch_silence(std::chrono::milliseconds interval, std::function<void()> on_silence) {
  socket_.watch_silence(interval, std::move(on_silence));
}

void Channel::start_tls(const TlsIdentity& identity) {
  prepare_for_tls();
  tls_ = accept_tls(socket_, identity, "postgresql");
}

void Channel::start_direct_tls(const TlsIdentity& identity) {
  start_tls(identity);
  if (tls_->has_agreed_protocol()) return;
  throw ConnectionLost(Error(SqlState::kProtocolViolation,
                             "a connection that opens with TLS must name the protocol postgresql by ALPN"));
}

void Channel::start_tls(const TlsTrust& trust) {
  prepare_for_tls();
  tls_ = connect_tls(socket_, trust);
}

// Anyone on the path could have put bytes behind the request, and they must not pass for encrypted ones.
void Channel::prepare_for_tls() {
  if (tls_) throw ConnectionLost(Error(SqlState::kProtocolViolation, "the connection is already encrypted"));
  if (begin_ != end_) {
    throw ConnectionLost(Error(SqlState::kProtocolViolation, "unencrypted data came before the TLS handshake"));
  }
  flush();
}

Message Channel::peek() {
  const std::string_view body = frame(1, max_message_size_);
  return {input_[begin_], Reader(body)};
}

Message Channel::read() {
  const std::string_view body = frame(1, max_message_size_);
  const char type = input_[begin_];
  begin_ += 1 + kLengthSize + body.size();
  return {type, Reader(body)};
}

char Channel::skip() {
  fill(1 + kLengthSize);
  const char type = input_[begin_];
  size_t left = 1 + size_t{static_cast<uint32_t>(Reader({input_.data() + begin_ + 1, kLengthSize}).int32())};
  for (; left > end_ - begin_; fill(1)) {
    left -= end_ - begin_;
    begin_ = end_;
  }
  begin_ += left;
  return type;
}

Reader Channel::read_startup() {
  const std::string_view body = frame(0, kMaxStartupSize);
  begin_ += kLengthSize + body.size();
  return Reader(body);
}

char Channel::read_unframed() {
  fill(1);
  return input_[begin_++];
}

std::string_view Channel::frame(size_t offset, size_t max_size) {
  fill(offset + kLengthSize);
  const size_t length = static_cast<uint32_t>(Reader({input_.data() + begin_ + offset, kLengthSize}).int32());
  if (length < kLengthSize || length > max_size) {
    throw ConnectionLost(
        Error(SqlState::kProtocolViolation, "a message of {} bytes is outside the limit of {}", length, max_size));
  }
  fill(offset + length);
  return {input_.data() + begin_ + offset + kLengthSize, length - kLengthSize};
}

void Channel::fill(size_t size) {
  if (end_ - begin_ >= size) return;
  if (begin_ > 0) std::memmove(input_.data(), input_.data() + begin_, end_ - begin_);
  end_ -= std::exchange(begin_, 0);
  if (end_ == 0 && input_.size() > kLargestKeptBuffer) input_ = std::vector<char>();
  while (end_ < size) {
    // The buffer grows with the bytes that arrive, not with the length that was claimed.
    if (end_ == input_.size()) input_.resize(std::max(kSmallestBuffer, input_.size() * 2));
    const std::span<char> room = std::span(input_).subspan(end_);
    end_ += tls_ ? tls_->receive(socket_, room) : socket_.receive(room);
  }
}

void Channel::flush() {
  try {
    tls_ ? tls_->send(socket_, output_) : socket_.send(output_);
  } catch (const ConnectionLost&) {
    output_.clear();
    throw;
  }
  output_.clear();
  if (output_.capacity() > kLargestKeptBuffer) output_.shrink_to_fit();
}

void Channel::shrink() {
  if (output_.capacity() > kLargestIdleBuffer) output_.shrink_to_fit();
  if (begin_ < end_ || input_.size() <= kLargestIdleBuffer) return;
  input_ = std::vector<char>();
  begin_ = end_ = 0;
}

}  // namespace tenon::wire
