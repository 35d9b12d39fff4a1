// Tenon's one HTTP client. A single thread, started on first use, runs every request through libcurl.
#pragma once

#include "core/interrupts.h"
#include "io/fetch.h"
#include "io/http/request.h"

namespace tenon::http {

class Transfer;

// A request that is under way. Destroying it breaks that off.
class Exchange {
 public:
  explicit Exchange(Request request);
  ~Exchange();
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;

  // As Fetch::has_arrived.
  [[nodiscard]] bool is_done(const Fetch::Sleep& sleep = nullptr);
  // Gives the last answer, whatever its status. Throws 08001 or 08006 if there was none. `check` throws to end the
  // wait.
  [[nodiscard]] Response& wait(const std::function<void()>& check = check_interrupts);

 private:
  std::shared_ptr<Transfer> transfer_;
};

[[nodiscard]] Response send(Request request);

}  // namespace tenon::http
