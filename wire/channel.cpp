#include "wire/channel.h"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "core/memory.h"

namespace tenon::wire {
namespace {

constexpr size_t kLengthSize = sizeof(uint32_t);
constexpr size_t kMaxStartupSize = 64 * kKilobyte;
constexpr size_t kSmallestBuffer = 16 * kKilobyte;
// A buffer that one large message has stretched past this is given back.
constexpr size_t kLargestKeptBuffer = 4 * kMegabyte;

[[noreturn]] void lose(std::string_view reason) {
  throw ConnectionLost(Error(SqlState::kConnectionFailure, "the connection is lost: {}", reason));
}

}  // namespace

void Channel::watch_silence(std::chrono::milliseconds interval, std::function<void()> on_silence) {
  const timeval timeout{.tv_sec = interval.count() / 1000, .tv_usec = interval.count() % 1000 * 1000};
  if (setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)) != 0) {
    throw system_error("set a socket's timeout", errno);
  }
  on_silence_ = std::move(on_silence);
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

Reader Channel::read_startup() {
  const std::string_view body = frame(0, kMaxStartupSize);
  begin_ += kLengthSize + body.size();
  return Reader(body);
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
    const ssize_t count = recv(socket_, input_.data() + end_, input_.size() - end_, 0);
    if (count > 0) {
      end_ += count;
    } else if (count == 0) {
      lose("the other end closed it");
    } else if (errno != EAGAIN && errno != EINTR) {
      lose(std::generic_category().message(errno));
    } else if (errno == EAGAIN) {
      on_silence_();
    }
  }
}

void Channel::flush() {
  for (size_t sent = 0; sent < output_.size();) {
    const ssize_t count = send(socket_, output_.data() + sent, output_.size() - sent, MSG_NOSIGNAL);
    if (count >= 0) {
      sent += count;
    } else if (errno != EINTR) {
      output_.clear();
      lose(std::generic_category().message(errno));
    }
  }
  output_.clear();
  if (output_.capacity() > kLargestKeptBuffer) output_.shrink_to_fit();
}

}  // namespace tenon::wire
