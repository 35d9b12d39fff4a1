#include "service/peer.h"

#include <sys/socket.h>

namespace tenon::service {

void Peer::cancel() {
  const std::lock_guard lock(mutex_);
  if (awaited_ != nullptr) awaited_->cancel();
}

void Peer::abandon() {
  const std::lock_guard lock(mutex_);
  abandoned_ = true;
  if (awaited_ != nullptr) awaited_->cancel();
  socket().shut_down();
}

void Peer::dismiss() {
  const std::lock_guard lock(mutex_);
  must_leave_ = true;
  stop_reading_if_due();
}

bool Peer::is_dismissed() const {
  const std::lock_guard lock(mutex_);
  return dismissed_;
}

void Peer::require_present() const {
  const std::lock_guard lock(mutex_);
  if (abandoned_ || dismissed_) throw wire::ConnectionLost::because("the client has left");
}

void Peer::set_idle(bool idle) {
  const std::lock_guard lock(mutex_);
  idle_ = idle;
  stop_reading_if_due();
}

void Peer::return_to_lobby() {
  arrived_ = std::chrono::steady_clock::now();
  stage_ = Stage::kSilent;
  set_idle(true);
}

void Peer::set_probe(std::function<void()> probe) {
  const std::lock_guard lock(mutex_);
  probe_ = std::move(probe);
}

void Peer::probe() {
  const std::lock_guard lock(mutex_);
  if (probe_) probe_();
}

void Peer::await(Cancellation* statement) {
  const std::lock_guard lock(mutex_);
  awaited_ = statement;
  if (abandoned_ && statement != nullptr) statement->cancel();
}

// That wakes its thread from a read, and leaves it able to write.
void Peer::stop_reading_if_due() {
  if (!must_leave_ || !idle_) return;
  dismissed_ = true;
  shutdown(socket().descriptor(), SHUT_RD);
}

engine::Statement parse_for(Peer& peer, engine::Session& session, std::string_view text) {
  const auto cancellation = std::make_shared<Cancellation>();
  const Peer::Awaiting awaiting(peer, *cancellation);
  return session.parse(text, cancellation);
}

}  // namespace tenon::service
