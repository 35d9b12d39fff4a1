#pragma once

#include "connectors/remote/server.h"

namespace tenon::connectors::remote {

// A transaction's connection, while no Lease has it. The first Lease opens it.
class HeldConnection final : public ServerSession {
 public:
  HeldConnection(std::shared_ptr<const Server> server, Mode mode)
      : ServerSession(std::move(mode)), server_(std::move(server)) {}
  ~HeldConnection() override;
  HeldConnection(const HeldConnection&) = delete;
  HeldConnection& operator=(const HeldConnection&) = delete;

  void commit() override;

 private:
  friend class Lease;

  void execute(const std::string& sql) override;
  void begin(Connection& connection) const;
  void end(const Lease::Work& work, std::shared_ptr<const Cancellation> cancellation);

  // Null before it is begun, and once it is lost. `check` throws if the wait must end.
  [[nodiscard]] std::unique_ptr<Connection> borrow(const std::function<void()>& check);
  void give_back(std::unique_ptr<Connection> connection, bool is_sound) noexcept;

  std::shared_ptr<const Server> server_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::unique_ptr<Connection> connection_;
  std::atomic<size_t> waiting_ = 0;
  bool is_lent_ = false;
  std::atomic<bool> is_begun_ = false;
};

}  // namespace tenon::connectors::remote
