// The bytes of one HTTP connection, which carries requests one after another.
#pragma once

#include <mutex>

#include "wire/tls.h"

namespace tenon::service::web {

// One thread reads and writes. Every call but probe() throws ConnectionLost once the client has gone.
class Connection {
 public:
  // With `tls`, does the handshake, which must be over by `deadline`.
  Connection(int socket, const wire::TlsIdentity* tls, wire::Deadline deadline);

  [[nodiscard]] bool is_encrypted() const { return tls_ != nullptr; }
  void set_deadline(wire::Deadline deadline) { socket_.set_deadline(deadline); }
  // What has arrived and no request has taken yet.
  [[nodiscard]] std::string& unparsed() { return unparsed_; }
  void receive_more();

  // What the service will send next.
  enum class Next : uint8_t { kUnknown, kStatusLine, kChunk };
  void expect(Next next);
  void send(std::string_view bytes, Next next);

  // A client that has closed its sending half may still wait for its answer, or it may have left. Only a byte that is
  // sent to it tells which, since a client that has left resets the connection. So this sends the first byte that the
  // response is bound to have, and at later calls, ever more rarely, the next one. Any thread may call it.
  void probe() noexcept;

  // With `has_unread_bytes`, waits for them a little: closing would reset the socket, and could lose the response.
  void close(bool has_unread_bytes);

 private:
  using Clock = std::chrono::steady_clock;

  void write(std::string_view bytes);

  int descriptor_;
  wire::SocketStream socket_;
  std::unique_ptr<wire::TlsStream> tls_;
  std::string unparsed_;
  std::mutex mutex_;  // held for each read and write
  Next next_ = Next::kUnknown;
  size_t probes_ = 0;  // since the last send()
  std::optional<Clock::time_point> next_probe_;
};

}  // namespace tenon::service::web
