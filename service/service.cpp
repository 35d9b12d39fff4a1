#include "service/service.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <thread>

#include "core/charge.h"
#include "core/log.h"
#include "engine/database.h"
#include "engine/descriptors.h"
#include "engine/rights.h"
#include "service/conversation.h"
#include "service/web/routes.h"
#include "source/hot_columns.h"

namespace tenon::service {
namespace {

using Clock = std::chrono::steady_clock;

// For clients that are logging in, or have come to cancel, while every session's thread is taken.
constexpr size_t kSpareThreads = 64;
constexpr size_t kSpareDescriptors = 16;
// Nobody who has not logged in has need of more.
constexpr size_t kLargestLoginMessage = 16 * kKilobyte;
constexpr std::chrono::milliseconds kPauseInAccepting{10};
// How long a client without a seat is safe from having to make way for a newer one.
constexpr std::chrono::milliseconds kGraceWhileSilent{20};
constexpr std::chrono::milliseconds kGraceWhileSpeaking{250};
// How long an HTTP connection is kept open for another request.
constexpr std::chrono::seconds kKeepAlive{60};
// How often the service looks at what no socket tells it of: whom to probe, and whether the last session has ended.
constexpr int kGlanceMs = 100;

// Connections take at most half of the process's descriptors, so that their statements can still open files.
size_t most_peers(const Limits& limits) {
  return std::max<size_t>(std::min(limits.connections + kSpareThreads, engine::descriptor_limit() / 2), 2);
}

size_t most_seats(const Limits& limits) {
  const size_t peers = most_peers(limits);
  return std::min(limits.connections, peers - std::min(kSpareThreads, peers / 2));
}

// Until then it is the first to make way.
void await_first_byte(Peer& peer, wire::Deadline deadline) {
  while (!wire::wait_readable(peer.socket().descriptor(), wire::time_left(deadline))) {
  }
  peer.set_stage(Peer::Stage::kSpeaking);
}

// No start-up message is so long that its length would begin with this byte.
bool opens_with_tls(const Peer& peer) {
  constexpr char kHandshakeRecord = 0x16;
  char first = 0;
  return recv(peer.socket().descriptor(), &first, 1, MSG_PEEK | MSG_DONTWAIT) == 1 && first == kHandshakeRecord;
}

Error service_is_stopping() {
  return {SqlState::kAdminShutdown, "terminating connection because the service is stopping"};
}

// A session's stack and freed heap are resident too, so the caches must leave room for them. All sessions together
// take at most an eighth of the budget.
void reserve_for_session(Charge& charge, size_t most_sessions) {
  try {
    charge.resize(std::min(kMegabyte / 4, MemoryBudget::limit() / 8 / most_sessions));
  } catch (const Interruption&) {
    // An administrator must get in to cancel whatever holds all the memory.
  }
}

void send_last_words(wire::Channel& channel, const Error& error) {
  try {
    wire::write_error(channel, wire::Severity::kFatal, error);
    channel.flush();
  } catch (const std::exception&) {
    // Nobody is left to tell, or there is no memory to tell it with.
  }
}

}  // namespace

Service::Service(std::shared_ptr<engine::Database> database, wire::Socket listener, Limits limits, Door door)
    : database_(std::move(database)),
      listener_(std::move(listener)),
      limits_(limits),
      door_(std::move(door)),
      most_peers_(most_peers(limits)),
      seats_(most_seats(limits)),
      pool_(most_peers_) {
  connectors::HotColumns::keep_for_all_files();
  if (most_seats(limits) == limits.connections || door_.is_private) return;
  Log{database_->initial_settings().tracing}.write(
      Tracing::kNormal, fmt::format("the limit of {} open files allows only {} connections", engine::descriptor_limit(),
                                    most_seats(limits)));
}

Service::~Service() {
  for (const std::shared_ptr<Peer>& peer : peers_) peer->abandon();
}

void Service::run(std::span<const int> stop_descriptors) {
  while (attend(stop_descriptors, -1)) {
  }
}

void Service::drain(std::span<const int> stop_descriptors, std::chrono::milliseconds patience) {
  const Clock::time_point deadline = Clock::now() + patience;
  // The listener stays, for requests to cancel.
  is_draining_ = true;
  for (const std::shared_ptr<Peer>& peer : peers_) peer->dismiss();
  web_sessions_.dismiss_all();
  while (seats_.taken() > 0 && Clock::now() < deadline && attend(stop_descriptors, kGlanceMs)) {
  }
}

bool Service::attend(std::span<const int> stop_descriptors, int timeout_ms) {
  // A client's socket is watched only for its end: the client has vanished, or its session is over. Dismissing a client
  // ends the reading half as well, so then only the end of both counts.
  std::vector<pollfd> watched;
  const int16_t ends = is_draining_ || door_.is_private ? 0 : POLLRDHUP;
  for (const std::shared_ptr<Peer>& peer : peers_) {
    watched.push_back({.fd = peer->socket().descriptor(), .events = peer->has_closed_half ? int16_t{0} : ends});
    if (!peer->has_closed_half) continue;
    peer->probe();
    timeout_ms = kGlanceMs;
  }
  const size_t peer_count = watched.size();
  for (const int descriptor : stop_descriptors) watched.push_back({.fd = descriptor, .events = POLLIN});
  watched.push_back({.fd = listener_.descriptor(), .events = POLLIN});
  watched.push_back({.fd = web_listener_.descriptor(), .events = POLLIN});  // poll() passes over -1
  if (poll(watched.data(), watched.size(), timeout_ms) < 0 && errno != EINTR)
    throw system_error("wait for clients", errno);

  for (size_t i = peer_count; i + 2 < watched.size(); ++i) {
    if (watched[i].revents != 0) return false;
  }
  for (size_t i = peer_count; i-- > 0;) {
    if (watched[i].revents == 0) continue;
    if (watched[i].revents == POLLRDHUP && peers_[i]->may_close_half) {
      peers_[i]->has_closed_half = true;
      continue;
    }
    peers_[i]->abandon();
    const std::lock_guard lock(peers_mutex_);
    peers_.erase(peers_.begin() + static_cast<ptrdiff_t>(i));
  }
  if (watched[watched.size() - 2].revents != 0) accept_client(false);
  if (watched.back().revents != 0) accept_client(true);
  return true;
}

// Whoever has no seat can be anyone, so a full lobby must not keep a newcomer out. One of those from the origin that
// has most makes way, once it has had time to log in. Until then the newcomer waits in the listener's queue.
bool Service::make_way() {
  std::map<std::string_view, size_t> crowds;
  size_t largest = 0;
  for (const std::shared_ptr<Peer>& peer : peers_) {
    if (peer->stage() != Peer::Stage::kSeated) largest = std::max(largest, ++crowds[peer->arrival().origin]);
  }
  const Clock::time_point now = Clock::now();
  for (const Peer::Stage stage : {Peer::Stage::kSilent, Peer::Stage::kSpeaking}) {
    const auto oldest = std::ranges::find_if(peers_, [&](const std::shared_ptr<Peer>& peer) {
      if (peer->stage() != stage || crowds[peer->arrival().origin] < largest) return false;
      if (now - peer->arrived() >= kGraceWhileSpeaking) return true;
      return stage == Peer::Stage::kSilent && now - peer->arrived() >= kGraceWhileSilent &&
             !wire::wait_readable(peer->socket().descriptor(), {});
    });
    if (oldest == peers_.end()) continue;
    (*oldest)->abandon();
    const std::lock_guard lock(peers_mutex_);
    peers_.erase(oldest);
    return true;
  }
  return false;
}

// Statements may have taken every descriptor, and an administrator must still get in to end them.
std::optional<Arrival> Service::accept_with_spares(const wire::Socket& listener) {
  while (spare_descriptors_.size() < kSpareDescriptors) {
    wire::Socket spare(fcntl(listener_.descriptor(), F_DUPFD_CLOEXEC, 0));
    if (spare.descriptor() < 0) break;
    spare_descriptors_.push_back(std::move(spare));
  }
  while (true) {
    std::optional<Arrival> arrival = accept_from(listener);
    if (arrival || (errno != EMFILE && errno != ENFILE)) return arrival;
    if (spare_descriptors_.empty()) break;
    spare_descriptors_.pop_back();
  }
  make_way();
  return std::nullopt;
}

void Service::accept_client(bool is_web) {
  std::optional<Arrival> arrival;
  if (peers_.size() < most_peers_ || make_way()) arrival = accept_with_spares(is_web ? web_listener_ : listener_);
  if (!arrival) return std::this_thread::sleep_for(kPauseInAccepting);
  const wire::BackendKey key{database_->activity().new_session_id(), static_cast<int32_t>(random_())};
  const auto peer = std::make_shared<Peer>(*std::move(arrival), key);
  peer->may_close_half = is_web;
  try {
    const std::lock_guard lock(peers_mutex_);
    pool_.submit([this, peer, is_web, deadline = Clock::now() + limits_.login_time] {
      is_web ? serve_web(*peer, deadline) : serve(peer, deadline);
    });
    peers_.push_back(peer);
  } catch (const Error& error) {
    if (is_web) return;
    wire::Channel channel(peer->socket().descriptor(), 0);
    send_last_words(channel, error);
  }
}

Seats::Holder Service::holder_of(const engine::Login& login) const {
  if (!login.role_id) return {0, true};
  const std::shared_ptr<const catalog::Snapshot> catalog = catalog_for_login(*database_);
  const catalog::Role& role = *engine::role_of_login(catalog->contents().access, login);
  return {role.id, role.is_administrator, role.connection_limit < 0 ? SIZE_MAX : role.connection_limit};
}

void Service::serve(const std::shared_ptr<Peer>& peer, wire::Deadline login_deadline) {
  wire::Channel channel(peer->socket().descriptor(), kLargestLoginMessage);
  std::optional<Seats::Seat> seat;
  std::optional<std::string> user;  // while the client is logging in
  try {
    await_first_byte(*peer, login_deadline);
    channel.set_deadline(login_deadline);
    if (door_.tls && opens_with_tls(*peer)) channel.start_direct_tls(*door_.tls);
    const Startup startup = read_startup(channel, door_);
    if (startup.cancels) {
      cancel(*startup.cancels);
    } else {
      if (!door_.is_private) user = startup.user();
      engine::Login login = log_in(channel, door_, *peer, startup, *database_);
      login.hang_up = [peer] { peer->abandon(); };
      seat.emplace(seats_, *peer, holder_of(login));
      if (is_draining_) throw service_is_stopping();
      if (std::exchange(user, std::nullopt)) log_login(*database_, login, "PostgreSQL's protocol");
      Charge memory("a session");
      if (!door_.is_private) reserve_for_session(memory, limits_.connections);
      channel.set_deadline(std::nullopt);
      channel.set_max_message_size(limits_.message_size);
      Conversation(*peer, channel, database_, std::move(login)).run(startup.parameters);
    }
  } catch (const wire::TimedOut&) {
    const Error error(SqlState::kProtocolViolation, "the login took longer than {} ms", limits_.login_time.count());
    if (user) log_refusal(*database_, *peer, *user, error);
    send_last_words(channel, error);
  } catch (const wire::ConnectionLost&) {
    // A client such as psql leaves when it is asked for a password, to ask its user.
    send_last_words(channel, peer->is_dismissed() ? service_is_stopping() : current_error());
  } catch (const std::exception&) {
    const Error error = peer->is_dismissed() ? service_is_stopping() : current_error();
    if (user) log_refusal(*database_, *peer, *user, error);
    send_last_words(channel, error);
  }
  seat.reset();
  peer->abandon();
}

void Service::serve_web(Peer& peer, wire::Deadline head_deadline) {
  std::optional<web::Connection> connection;
  try {
    await_first_byte(peer, head_deadline);
    connection.emplace(peer.socket().descriptor(), door_.tls ? &*door_.tls : nullptr, head_deadline);
    peer.set_probe([&] { connection->probe(); });
    while (answer_request(peer, *connection) && !is_draining_) {
      peer.return_to_lobby();
      connection->set_deadline(Clock::now() + kKeepAlive);
      if (connection->unparsed().empty()) connection->receive_more();
      peer.return_to_lobby();
      peer.set_stage(Peer::Stage::kSpeaking);
      connection->set_deadline(Clock::now() + limits_.login_time);
    }
  } catch (const std::exception&) {
    // The client has gone, or has had its time.
  }
  peer.set_probe(nullptr);
  peer.abandon();
}

bool Service::answer_request(Peer& peer, web::Connection& connection) {
  const auto admit = [&](const engine::Login& login) {
    auto admission = std::make_unique<web::Admission>();
    try {
      admission->seat.emplace(seats_, peer, holder_of(login));
    } catch (const Error& error) {
      log_refusal(*database_, peer, login.user, error);
      throw;
    }
    if (is_draining_) throw service_is_stopping();
    reserve_for_session(admission->memory, limits_.connections);
    return admission;
  };
  web::Exchange exchange(connection, limits_.message_size);
  web::answer({peer, exchange, database_, door_, web_sessions_, admit, [&] { return is_draining_.load(); }});
  return exchange.finish();
}

void Service::cancel(wire::BackendKey key) {
  const std::lock_guard lock(peers_mutex_);
  for (const std::shared_ptr<Peer>& peer : peers_) {
    if (peer->key() == key) peer->cancel();
  }
}

}  // namespace tenon::service
