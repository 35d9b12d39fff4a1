// A database server: its pool of connections, and the loan of one.
#pragma once

#include <condition_variable>
#include <thread>

#include "connectors/registry.h"
#include "connectors/remote/connection.h"
#include "connectors/server_sessions.h"

namespace tenon::connectors::remote {

// The options that every kind of server has, read.
struct Login {
  Options options;
  std::optional<std::string> password;  // or token
  std::chrono::seconds connect_timeout{10};
  std::chrono::seconds query_timeout{0};
  size_t parallel_connections = 4;

  // Without `fetches_password`, the environment is not looked at.
  static Login from(const Options& options, bool fetches_password);
};

// Throws 22023 for one that is out of range.
[[nodiscard]] int64_t number_option(const Options& options, std::string_view name, int64_t least, int64_t most,
                                    int64_t otherwise);

using Connect = std::function<std::unique_ptr<Connection>(const Login&)>;

// Thread-safe, and cheap to make: servers with the same options share one pool.
class Server {
 public:
  // Without an `own_key`, a transaction holds one of its connections. With one, which is empty if it has no
  // transactions, its connections see to that themselves.
  Server(const TableDefinition& definition, std::string_view kind, Connect connect,
         std::optional<std::string> own_key = std::nullopt);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& kind() const { return kind_; }
  [[nodiscard]] const Login& login() const { return login_; }
  [[nodiscard]] const std::string& pool_key() const { return pool_key_; }
  // As Table::server_key.
  [[nodiscard]] const std::string& key() const { return own_key_ ? *own_key_ : pool_key_; }
  [[nodiscard]] std::string without_secrets(std::string text) const;
  // With the server's name.
  [[nodiscard]] Error named(const Error& error) const;
  [[nodiscard]] bool has_named(const Error& error) const;

 private:
  friend class Lease;

  std::string name_;
  std::string kind_;
  Login login_;
  std::string pool_key_;
  Connect connect_;
  std::optional<std::string> own_key_;
};

// Puts a connection that has no transaction into its server's pool.
void keep_idle(const Server& server, std::unique_ptr<Connection> connection);
// Says goodbye to every server.
void close_idle_connections();
// Whether the error is in some server's own words, which may quote the SQL that it was sent.
[[nodiscard]] bool is_from_server(const Error& error);

class HeldConnection;
// What a Lease for a question can roll back to, within a transaction.
inline constexpr std::string_view kQuestionSavepoint = "tenon_question";

// One connection, watched: a call that outlasts the statement's cancellation or query_timeout is interrupted.
// Where the statement's transaction holds a connection, it is that one, and Leases take turns at it.
class Lease {
 public:
  using Work = std::function<void(Connection&)>;

  Lease(std::shared_ptr<const Server> server, std::shared_ptr<const Cancellation> cancellation,
        ServerUse use = ServerUse::kQuestion);
  // For what ends a transaction, or goes back in it.
  Lease(HeldConnection& held, std::shared_ptr<const Cancellation> cancellation);
  ~Lease();
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  // The first call's work must be safe to repeat: if a pooled connection turns out dead, a new one does it again.
  void run(const Work& work);
  // Gives the connection back to the pool. Without this it is closed.
  void release();
  // From any thread. The call that is running fails, and so do later ones.
  void interrupt();
  // The same, unless that would end a transaction which is still needed.
  void interrupt_if_harmless();

  // Null unless the connection is a transaction's.
  [[nodiscard]] const ServerSession* session() const;
  // Lets the next Lease have it. Unless it is sound, the transaction cannot commit without going back to a savepoint.
  void end_turn(bool is_sound) noexcept;
  // Whether another Lease waits for this one's connection.
  [[nodiscard]] bool is_in_the_way() const;

 private:
  using Clock = std::chrono::steady_clock;

  void take_turn();
  void run_connected(const Work& work);
  void run_watched(const Work& work);
  void watch();

  std::shared_ptr<const Server> server_;
  std::shared_ptr<const Cancellation> cancellation_;
  ServerUse use_;
  std::shared_ptr<ServerSession> session_;
  HeldConnection* held_ = nullptr;
  size_t savepoints_ = 0;
  std::atomic<bool> has_turn_ = false;
  bool has_own_savepoint_ = false;
  std::mutex mutex_;
  std::condition_variable ended_;
  std::unique_ptr<Connection> connection_;
  std::optional<Clock::time_point> call_start_;
  bool is_interrupted_ = false;
  bool is_timed_out_ = false;
  bool is_ending_ = false;
  std::thread watcher_;
};

}  // namespace tenon::connectors::remote
