#include "service/login_throttle.h"

#include <cmath>

namespace tenon::service {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr double kFreeFailuresOfName = 3;
constexpr double kFreeFailuresOfOrigin = 10;
constexpr double kMostRememberedFailures = 30;
constexpr Seconds kTimeToForgetFailure{30};
constexpr Seconds kFirstLoginPause{0.05};
// The real user may have to wait this long for each guess that is ahead.
constexpr Seconds kLongestLoginPause{0.5};
constexpr std::chrono::milliseconds kGlanceInQueue{25};
constexpr size_t kMostLoginQueues = 4096;
constexpr size_t kMostFamiliarLogins = 10'000;

}  // namespace

void LoginThrottle::Queue::await_turn(std::unique_lock<std::mutex>& lock, const Peer& peer) {
  std::condition_variable is_first;
  const auto place = waiting.insert(waiting.end(), &is_first);
  const auto leave = [&] {
    waiting.erase(place);
    if (!waiting.empty()) waiting.front()->notify_one();
  };
  try {
    while (place != waiting.begin() || Clock::now() < next_turn) {
      peer.require_present();
      is_first.wait_for(lock, kGlanceInQueue);
    }
  } catch (...) {
    leave();
    throw;
  }
  leave();
}

void LoginThrottle::Queue::count_failure(double free_failures) {
  const Clock::time_point now = Clock::now();
  const double remembered = std::max(failures - (now - last_failure) / kTimeToForgetFailure, 0.0);
  failures = std::min(remembered + 1, kMostRememberedFailures);
  last_failure = now;
  if (failures <= free_failures) return;
  const Seconds pause =
      std::min<Seconds>(kFirstLoginPause * std::exp2(failures - free_failures - 1), kLongestLoginPause);
  next_turn = now + std::chrono::duration_cast<Clock::duration>(pause);
}

LoginThrottle::Queue& LoginThrottle::queue_for(Queues& queues, std::string_view key) {
  return queues[std::hash<std::string_view>()(key) % kMostLoginQueues];
}

void LoginThrottle::await_verdict(const Peer& peer, std::string_view user, bool is_right) {
  const std::string& origin = peer.arrival().origin;
  const std::string login = fmt::format("{}:{}{}", user.size(), user, origin);
  std::unique_lock lock(mutex_);
  Queue& of_name = familiar_.contains(login) ? queue_for(of_familiar_, login) : queue_for(of_names_, user);
  of_name.await_turn(lock, peer);
  if (is_right) {
    if (familiar_.size() >= kMostFamiliarLogins) familiar_.clear();
    familiar_.insert(login);
    return;
  }
  of_name.count_failure(kFreeFailuresOfName);
  Queue& of_origin = queue_for(of_origins_, origin);
  of_origin.await_turn(lock, peer);
  of_origin.count_failure(kFreeFailuresOfOrigin);
}

}  // namespace tenon::service
