// The connections that stay with a transaction or a statement, so that it sees one state of a server and its own
// writes.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "cache/shelf.h"

namespace tenon::connectors {

// A transaction that is open on one server. Destroying it rolls that back.
class ServerSession {
 public:
  struct Mode {
    bool writes = false;         // from its start
    bool is_repeatable = false;  // it has one snapshot
    bool is_block = false;       // it may serve several statements
    // Of one that serves a single query: what that will read.
    std::vector<std::string> queries;
  };

  explicit ServerSession(Mode given) : mode(std::move(given)) {}
  virtual ~ServerSession() = default;
  ServerSession(const ServerSession&) = delete;
  ServerSession& operator=(const ServerSession&) = delete;

  virtual void commit() = 0;
  // Savepoints are numbered from 1. The first keeps that one, and the second keeps those up to it.
  void roll_back_to(size_t savepoint);
  void release_after(size_t savepoint);
  [[nodiscard]] size_t savepoint_count() const { return savepoint_count_; }

  const Mode mode;
  std::atomic<bool> is_abandoned = false;  // nothing more will be asked of it, so what runs on it may be broken off

 protected:
  virtual void execute(const std::string& sql) = 0;
  // They are made only when the server is next used, since most of a transaction's do not concern it.
  void make_savepoints(size_t count, const std::function<void(const std::string&)>& run);

  std::atomic<bool> has_failed_ = false;  // and has not been rolled back since

 private:
  std::atomic<size_t> savepoint_count_ = 0;
};

// What one transaction has on servers. A server is known by Table::server_key.
struct ServerTransaction {
  std::mutex mutex;  // for `sessions`; the rest changes only while no query of the transaction reads a server
  std::map<std::string, std::shared_ptr<ServerSession>> sessions;
  bool is_block = false;
  bool holds_snapshots = false;
  std::string written;                    // the one that it may write to
  std::atomic<bool> has_written = false;  // so that what reads that server must use its session
  std::atomic<size_t> savepoints = 0;
  // The statement can be started again, for which its first write makes one more savepoint.
  bool wants_statement_savepoint = false;
  std::function<void()> store_receipt;  // is called before the commit
  bool has_found_receipt = false;       // an earlier try has committed all that it is to write
};

enum class ServerUse : uint8_t {
  kQuestion,  // whose failure leaves the transaction as it was
  kRead,
  kWrite,
  kApart,  // outside any transaction
};

// What one statement finds its servers' sessions in. Thread-safe.
class ServerSessions {
 public:
  using Make = std::function<std::shared_ptr<ServerSession>(ServerSession::Mode)>;

  ServerSessions(std::shared_ptr<ServerTransaction> transaction, std::filesystem::path working_directory)
      : transaction_(std::move(transaction)), working_directory_(std::move(working_directory)) {}
  // Those of the calling thread's statement; null if it has none.
  [[nodiscard]] static ServerSessions* current();

  [[nodiscard]] ServerTransaction& transaction() const { return *transaction_; }
  [[nodiscard]] bool reads_in_transaction(const std::string& server) const;
  // Null where any connection will do.
  [[nodiscard]] std::shared_ptr<ServerSession> find(const std::string& server, ServerUse use, const Make& make);
  // How many savepoints a session must have before it is used so.
  [[nodiscard]] size_t savepoints_for(const ServerSession& session, ServerUse use) const;

  // Until end_snapshots, that server's tables are read in one snapshot.
  void share_snapshot(const std::string& server, std::vector<std::string> queries);
  // The first lets the queries that still run be broken off.
  void abandon_snapshots() noexcept;
  void end_snapshots() noexcept;

  // For rows that must make way for another query on their connection.
  [[nodiscard]] std::shared_ptr<cache::Shelf> make_shelf() const;

 private:
  struct Snapshot {
    std::vector<std::string> queries;
    std::shared_ptr<ServerSession> session;
  };

  std::shared_ptr<ServerTransaction> transaction_;
  std::filesystem::path working_directory_;
  std::mutex mutex_;
  std::map<std::string, Snapshot> snapshots_;
};

}  // namespace tenon::connectors
