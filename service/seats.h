// Who gets the sessions that a service allows.
#pragma once

#include <condition_variable>
#include <map>

#include "service/peer.h"

namespace tenon::service {

// A user can take four fifths of the seats that the others have left, and never the last as a second one. An
// administrator can take any, and has a few more when all are taken. Thread-safe.
class Seats {
 public:
  struct Holder {
    int64_t role = 0;
    bool is_administrator = false;
    size_t limit = SIZE_MAX;  // the role's own
  };

  class Seat {
   public:
    // A client can be back before its last session has quite ended, so this waits a moment before it throws 53300.
    Seat(Seats& seats, Peer& peer, Holder holder);
    ~Seat();
    Seat(const Seat&) = delete;
    Seat& operator=(const Seat&) = delete;

    // For a session that outlasts the connection on which it began.
    void leave_peer();

   private:
    Seats& seats_;
    Peer* peer_;
    int64_t role_;
  };

  explicit Seats(size_t limit) : limit_(limit) {}

  [[nodiscard]] size_t taken() const { return taken_; }

 private:
  [[nodiscard]] size_t held_by(int64_t role) const;
  [[nodiscard]] bool has_one_for(Holder holder) const;
  [[nodiscard]] Error refusal(Holder holder) const;

  size_t limit_;
  std::mutex mutex_;
  std::condition_variable freed_;
  std::atomic<size_t> taken_ = 0;
  std::map<int64_t, size_t> held_;
};

}  // namespace tenon::service
