// Slows the guessing of passwords, and locks nobody out.
#pragma once

#include <condition_variable>
#include <list>
#include <map>
#include <set>

#include "service/peer.h"

namespace tenon::service {

// After a few wrong passwords for a name, its verdicts are given one at a time, in the order of arrival, with a pause
// after each refusal. A right password waits its turn too, or a guesser could take a late answer for a refusal. An
// origin that the user has logged in from has a queue of its own, which guesses from elsewhere do not lengthen.
//
// Refusals also queue by their origin, whatever the names. That delays no right password. Thread-safe.
class LoginThrottle {
 public:
  // Returns when the client may be told. Throws ConnectionLost if it leaves first.
  void await_verdict(const Peer& peer, std::string_view user, bool is_right);

 private:
  using Clock = std::chrono::steady_clock;

  struct Queue {
    double failures = 0;  // they are forgotten one by one
    Clock::time_point last_failure;
    Clock::time_point next_turn;
    std::list<std::condition_variable*> waiting;

    void await_turn(std::unique_lock<std::mutex>& lock, const Peer& peer);
    void count_failure(double free_failures);
  };
  // Anyone can make up names, so those with the same hash share a queue.
  using Queues = std::map<size_t, Queue>;
  [[nodiscard]] static Queue& queue_for(Queues& queues, std::string_view key);

  std::mutex mutex_;
  std::set<std::string> familiar_;  // each is a name and an origin
  Queues of_familiar_;
  Queues of_names_;
  Queues of_origins_;
};

}  // namespace tenon::service
