#include "service/web/connection.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>

#include "core/memory_pool.h"

namespace tenon::service::web {
namespace {

constexpr std::chrono::seconds kLongestLinger{1};
constexpr std::chrono::milliseconds kFirstProbeAfter{200};
constexpr std::string_view kStatusLineStart = "HTTP/1.1 ";

}  // namespace

Connection::Connection(int socket, const wire::TlsIdentity* tls, wire::Deadline deadline)
    : descriptor_(socket), socket_(socket) {
  socket_.set_deadline(deadline);
  if (tls != nullptr) tls_ = wire::accept_tls(socket_, *tls, "http/1.1");
}

void Connection::receive_more() {
  const std::scoped_lock lock(mutex_);
  std::array<char, 16 * kKilobyte> room{};
  unparsed_.append(room.data(), tls_ ? tls_->receive(socket_, room) : socket_.receive(room));
}

void Connection::expect(Next next) {
  const std::scoped_lock lock(mutex_);
  next_ = next;
}

void Connection::send(std::string_view bytes, Next next) {
  const std::scoped_lock lock(mutex_);
  write(bytes.substr(next_ == Next::kStatusLine ? probes_ : 0));
  next_ = next;
  probes_ = 0;
  next_probe_.reset();
}

void Connection::write(std::string_view bytes) { tls_ ? tls_->send(socket_, bytes) : socket_.send(bytes); }

void Connection::probe() noexcept {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || next_ == Next::kUnknown || probes_ == kStatusLineStart.size()) return;
  const Clock::time_point now = Clock::now();
  if (!next_probe_) next_probe_ = now + kFirstProbeAfter;
  pollfd writable{.fd = descriptor_, .events = POLLOUT};
  if (now < *next_probe_ || poll(&writable, 1, 0) <= 0) return;
  try {
    // A chunk's size may have leading zeros.
    write(next_ == Next::kChunk ? "0" : kStatusLineStart.substr(probes_, 1));
    next_probe_ = now + kFirstProbeAfter * (1 << ++probes_);
  } catch (const std::exception&) {
    shutdown(descriptor_, SHUT_RDWR);
  }
}

void Connection::close(bool has_unread_bytes) {
  const std::scoped_lock lock(mutex_);
  if (tls_) tls_->finish(socket_);
  if (!has_unread_bytes && !wire::wait_readable(descriptor_, {})) return;
  shutdown(descriptor_, SHUT_WR);
  socket_.set_deadline(Clock::now() + kLongestLinger);
  for (std::array<char, 16 * kKilobyte> room{};;) static_cast<void>(socket_.receive(room));
}

}  // namespace tenon::service::web
