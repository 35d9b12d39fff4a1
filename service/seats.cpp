#include "service/seats.h"

namespace tenon::service {
namespace {

constexpr std::chrono::milliseconds kWaitForSeat{500};
constexpr std::chrono::milliseconds kGlanceWhileSeatless{25};
constexpr size_t kHeldForEachFreeSeat = 4;
// Past the limit, for one administrator and for all.
constexpr size_t kOwnReservedSeats = 3;
constexpr size_t kReservedSeats = 12;

}  // namespace

size_t Seats::held_by(int64_t role) const {
  const auto found = held_.find(role);
  return found != held_.end() ? found->second : 0;
}

bool Seats::has_one_for(Holder holder) const {
  const size_t held = held_by(holder.role);
  const size_t free = limit_ - std::min<size_t>(limit_, taken_);
  if (holder.is_administrator)
    return free > 0 || (held < std::min(kOwnReservedSeats, limit_) && taken_ < limit_ + kReservedSeats);
  if (held >= holder.limit) return false;
  return held == 0 ? free > 0 : free > 1 && held < free * kHeldForEachFreeSeat;
}

Error Seats::refusal(Holder holder) const {
  if (!holder.is_administrator && held_by(holder.role) >= holder.limit) {
    return Error(SqlState::kTooManyConnections, "too many connections for this role")
        .hint("Its CONNECTION LIMIT is {}. Close one.", holder.limit);
  }
  if (taken_ >= limit_)
    return Error(SqlState::kTooManyConnections, "too many connections").hint("The limit is {}. Close one.", limit_);
  return Error(SqlState::kTooManyConnections, "too many connections of this user")
      .detail("It has {} of the service's {}, and those that are free are kept for others.", held_by(holder.role),
              limit_)
      .hint("Close one, or raise --max-connections.");
}

Seats::Seat::Seat(Seats& seats, Peer& peer, Holder holder) : seats_(seats), peer_(&peer), role_(holder.role) {
  const auto deadline = std::chrono::steady_clock::now() + kWaitForSeat;
  std::unique_lock lock(seats.mutex_);
  while (!seats.has_one_for(holder)) {
    if (std::chrono::steady_clock::now() >= deadline) throw seats.refusal(holder);
    peer.require_present();
    seats.freed_.wait_for(lock, kGlanceWhileSeatless);
  }
  ++seats.held_[role_];
  ++seats.taken_;
  peer.set_stage(Peer::Stage::kSeated);
}

void Seats::Seat::leave_peer() {
  if (peer_ != nullptr) std::exchange(peer_, nullptr)->set_stage(Peer::Stage::kSpeaking);
}

Seats::Seat::~Seat() {
  leave_peer();
  const std::scoped_lock lock(seats_.mutex_);
  const auto held = seats_.held_.find(role_);
  if (--held->second == 0) seats_.held_.erase(held);
  --seats_.taken_;
  seats_.freed_.notify_all();
}

}  // namespace tenon::service
