#include "service/wire_service.h"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <thread>

#include "service/conversation.h"

namespace tenon::service {
namespace {

// These refuse newcomers and pass on cancel requests while every session's thread is taken.
constexpr size_t kSpareThreads = 4;
constexpr std::chrono::milliseconds kPauseAfterFailedAccept{50};

// One of the sessions that the limit allows.
class Seat {
 public:
  Seat(std::atomic<size_t>& taken, size_t limit) : taken_(taken) {
    if (taken_++ < limit) return;
    --taken_;
    throw Error(SqlState::kTooManyConnections, "too many connections").hint("The limit is {}. Close one.", limit);
  }
  ~Seat() { --taken_; }
  Seat(const Seat&) = delete;
  Seat& operator=(const Seat&) = delete;

 private:
  std::atomic<size_t>& taken_;
};

void send_last_words(wire::Channel& channel, const Error& error) {
  try {
    wire::write_error(channel, wire::Severity::kFatal, error);
    channel.flush();
  } catch (const wire::ConnectionLost&) {
    // Nobody is left to tell.
  }
}

}  // namespace

WireService::WireService(std::shared_ptr<engine::Database> database, wire::Socket listener, Limits limits)
    : database_(std::move(database)),
      listener_(std::move(listener)),
      limits_(limits),
      pool_(limits.connections + kSpareThreads) {}

WireService::~WireService() {
  for (const std::shared_ptr<Peer>& peer : peers_) peer->abandon();
}

void WireService::run(std::span<const int> stop_descriptors) {
  std::vector<pollfd> watched;
  while (true) {
    // A client's socket is watched for no event, which leaves its hang-up: it has vanished, or its session has ended.
    watched.clear();
    for (const std::shared_ptr<Peer>& peer : peers_) watched.push_back({.fd = peer->socket().descriptor()});
    const size_t peer_count = watched.size();
    for (const int descriptor : stop_descriptors) watched.push_back({.fd = descriptor, .events = POLLIN});
    watched.push_back({.fd = listener_.descriptor(), .events = POLLIN});
    if (poll(watched.data(), watched.size(), -1) < 0 && errno != EINTR) throw system_error("wait for clients", errno);

    for (size_t i = peer_count; i + 1 < watched.size(); ++i) {
      if (watched[i].revents != 0) return;
    }
    for (size_t i = peer_count; i-- > 0;) {
      if (watched[i].revents == 0) continue;
      peers_[i]->abandon();
      const std::lock_guard lock(peers_mutex_);
      peers_.erase(peers_.begin() + static_cast<ptrdiff_t>(i));
    }
    if (watched.back().revents != 0) accept_client();
  }
}

void WireService::accept_client() {
  wire::Socket socket(accept4(listener_.descriptor(), nullptr, nullptr, SOCK_CLOEXEC));
  // Out of descriptors, most likely. The client stays in the queue, and the sessions carry on.
  if (socket.descriptor() < 0) return std::this_thread::sleep_for(kPauseAfterFailedAccept);
  const wire::BackendKey key{static_cast<int32_t>(++last_id_), static_cast<int32_t>(random_())};
  const auto peer = std::make_shared<Peer>(std::move(socket), key);
  {
    const std::lock_guard lock(peers_mutex_);
    peers_.push_back(peer);
  }
  try {
    pool_.submit([this, peer] { serve(*peer); });
  } catch (const Error& error) {
    wire::Channel channel(peer->socket().descriptor(), limits_.message_size);
    send_last_words(channel, error);
    peer->abandon();
  }
}

void WireService::serve(Peer& peer) {
  wire::Channel channel(peer.socket().descriptor(), limits_.message_size);
  try {
    if (const std::optional<wire::NamedValues> startup = read_startup(channel)) {
      const Seat seat(sessions_, limits_.connections);
      Conversation(peer, channel, database_).run(*startup);
    }
  } catch (const std::exception&) {
    send_last_words(channel, current_error());
  }
  peer.abandon();
}

std::optional<wire::NamedValues> WireService::read_startup(wire::Channel& channel) {
  channel.watch_silence(limits_.startup_silence,
                        [] { throw Error(SqlState::kProtocolViolation, "no start-up message came in time"); });
  wire::Reader body = channel.read_startup();
  int32_t code = body.int32();
  while (code == wire::kSslRequest || code == wire::kGssRequest) {
    channel.write_unframed('N');
    channel.flush();
    body = channel.read_startup();
    code = body.int32();
  }
  channel.watch_silence({}, nullptr);
  if (code == wire::kCancelRequest) {
    cancel({body.int32(), body.int32()});
    return std::nullopt;
  }
  if (code >> 16 != wire::kProtocol3 >> 16) {
    throw not_supported(fmt::format("protocol version {}.{}", code >> 16, code & 0xffff));
  }
  if (code != wire::kProtocol3) channel.write(wire::Reply::kNegotiateVersion).int32(wire::kProtocol3).int32(0);
  return wire::read_startup(body);
}

void WireService::cancel(wire::BackendKey key) {
  const std::lock_guard lock(peers_mutex_);
  for (const std::shared_ptr<Peer>& peer : peers_) {
    if (peer->key() == key) peer->cancel();
  }
}

}  // namespace tenon::service
