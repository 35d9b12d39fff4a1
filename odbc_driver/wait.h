#pragma once

#include <atomic>

#include "odbc_driver/system.h"
#include "wire/client.h"

namespace tenon::odbc {

using wire::Arguments;
using wire::Client;
using wire::RemoteStatement;
using wire::Response;

// One ODBC call's wait for the engine, which SQLCancel or a timeout may end. Notices become its warnings.
class Wait final : public wire::Wait {
 public:
  explicit Wait(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  // Zero seconds is no limit.
  void begin(SQLULEN seconds);
  // From any thread, without the connection's lock.
  void cancel() { cancelled_ = true; }

  [[nodiscard]] bool is_over() const override { return cancelled_ || (deadline_ && Clock::now() >= *deadline_); }
  // HY008 or HYT00.
  [[nodiscard]] Error reason() const override;
  [[nodiscard]] Error translated(const Error& error) const override;
  void notice(const std::string& message) override { diagnostics_.add({kGeneralWarning, "{}", message}); }
  [[nodiscard]] Diagnostics& diagnostics() const { return diagnostics_; }

 private:
  Diagnostics& diagnostics_;
  std::atomic<bool> cancelled_ = false;
  std::optional<Clock::time_point> deadline_;
};

}  // namespace tenon::odbc
