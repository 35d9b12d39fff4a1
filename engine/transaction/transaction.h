// A session's transaction: the catalog as it sees it, its temporary relations, its locks, and its sessions on servers.
//
// It works on its own copy of the catalog, which its commit merges into the newest. So a savepoint is a few pointers.
#pragma once

#include "catalog/catalog.h"
#include "connectors/server_sessions.h"

namespace tenon::engine {

class SessionState;

// Thrown where a statement must run again, after the statements before it have been committed.
struct CommitFirst {};

// 40001, for which a statement runs again under READ COMMITTED.
[[nodiscard]] Error concurrent_change(std::string_view table);

// A table on the server that a transaction writes to, beside which its receipt is stored.
struct WrittenServer {
  std::string key;
  catalog::Relation table;
};

class Transaction {
 public:
  // An implicit block is the statements of one message, or those before one Sync.
  enum class Block : uint8_t { kNone, kImplicit, kExplicit };
  using SnapshotPtr = std::shared_ptr<const catalog::Snapshot>;
  using ContentsPtr = std::shared_ptr<const catalog::Contents>;

  explicit Transaction(SessionState& session);

  [[nodiscard]] Block block() const { return block_; }
  [[nodiscard]] bool has_failed() const { return has_failed_; }
  [[nodiscard]] bool is_repeatable() const;
  // Whether it is too late to change its isolation.
  [[nodiscard]] bool has_begun_work() const { return block_ != Block::kNone && has_read_; }
  void note_work() { has_read_ = true; }
  [[nodiscard]] bool has_savepoints() const { return !savepoints_.empty(); }
  [[nodiscard]] bool has_written() const { return work_.writes_store || work_.server || work_.own != work_.base; }
  [[nodiscard]] bool writes_to_store() const { return work_.writes_store; }
  // Whether a ROLLBACK would take, or its failure has taken, anything from it: a change, a setting or a snapshot.
  [[nodiscard]] bool has_work_to_lose() const { return has_failed_ ? has_lost_work_ : holds(work_); }
  [[nodiscard]] int64_t start_time() const { return start_time_; }
  [[nodiscard]] const std::shared_ptr<connectors::ServerTransaction>& servers() const { return servers_; }

  // Statements. Outside a block, the end of one commits.
  void begin_statement();
  [[nodiscard]] bool can_undo_statement() const;
  void undo_statement();
  void end_statement();
  // In its place, for a statement that has only been described.
  void end_description();
  void fail() noexcept;
  // Compacts the tables of the last commit, and removes the files that nobody reads any more.
  void tidy_committed_rows() noexcept;

  // Blocks.
  void begin_block() { block_ = Block::kExplicit; }
  // While this is on, a statement outside a block begins an implicit one.
  void set_implicit(bool is_on) { is_implicit_ = is_on; }
  void commit();
  void roll_back() noexcept;
  void add_savepoint(const std::string& name);
  void release_savepoint(const std::string& name);
  void roll_back_to(const std::string& name);

  // The catalog with its own changes. Under READ COMMITTED, each statement's first call takes up others' commits.
  [[nodiscard]] const SnapshotPtr& catalog();
  // The same with all that has been committed by now, which under READ COMMITTED is what catalog() gives from then on.
  [[nodiscard]] SnapshotPtr latest_catalog();
  // What rights go by: the newest catalog, whatever the isolation level, with the transaction's own definitions.
  [[nodiscard]] SnapshotPtr catalog_for_rights();
  // While it lives, the files of those catalogs' tables stay.
  [[nodiscard]] std::shared_ptr<const void> pin() const { return work_.base; }
  [[nodiscard]] const ContentsPtr& temporary() const { return work_.temporary; }

  // One of these two comes before a write. They throw 0A000 for a second place.
  void write_to_store();
  void write_to_server(WrittenServer server);
  // For a write that no ROLLBACK could undo. Throws 25001 in a block.
  void leave(std::string_view write);

  // Whatever `edit` does, or nothing if it throws. It locks each table whose definition changes.
  void change_catalog(const std::function<void(catalog::Change&)>& edit);
  void change_temporary(const std::function<void(catalog::Contents&)>& edit);
  void drop_temporary();
  void put_rows(const catalog::RelationName& table, bool is_temporary, catalog::TableState state);
  [[nodiscard]] storage::Locks& locks();
  // Whether others can see the table, so that it takes a lock to write it.
  [[nodiscard]] bool is_committed(storage::TableId table) const {
    return work_.base->contents().states.contains(table);
  }
  // Where a stored table's new files go. Null for a catalog in memory.
  [[nodiscard]] std::function<std::shared_ptr<storage::Draft>()> draft_maker();

  // Call before a setting changes.
  void keep_settings();
  // For SET LOCAL: what the setting is to be after the transaction. Nothing is for a plain SET.
  void set_after_end(const std::string& setting, std::optional<std::string> value);
  void forget_local_settings() { after_end_.clear(); }
  // `action` does what could not be undone.
  void after_commit(std::function<void()> action);
  // Tells a cursor's age, so that a rollback closes the later ones.
  [[nodiscard]] uint64_t new_cursor_number() { return ++cursor_count_; }

 private:
  struct Work {
    SnapshotPtr base;  // as it was committed; null until it is needed
    SnapshotPtr own;
    ContentsPtr temporary;
    bool writes_store = false;
    std::shared_ptr<const WrittenServer> server;
    size_t action_count = 0;
    bool has_defined = false;
  };
  struct KeptSettings {
    Settings settings;
    std::map<std::string, std::string> after_end;
  };
  struct Savepoint {
    std::string name;
    Work work;
    uint64_t cursor_count = 0;
    std::shared_ptr<const KeptSettings> settings;  // null until one has changed
  };
  using TableNames = std::set<std::pair<catalog::RelationName, bool>>;  // each with whether it is temporary

  [[nodiscard]] bool holds(const Work& work) const;
  [[nodiscard]] size_t find_savepoint(const std::string& name) const;
  void go_back_to(const Savepoint& savepoint);
  void roll_back_servers(size_t savepoint);
  void release_servers();
  [[noreturn]] void refuse_second_place(std::string_view place) const;
  void end() noexcept;

  // commit.cpp
  void commit_lasting_work();
  void tidy_own_rows();
  void commit_catalog(const catalog::Catalog::Commit& commit);
  [[nodiscard]] bool compact_once(const catalog::RelationName& name);
  void apply_on_commit();

  SessionState& session_;
  Block block_ = Block::kNone;
  bool is_implicit_ = false;
  bool has_failed_ = false;
  bool has_lost_work_ = false;
  bool has_read_ = false;
  bool has_caught_up_ = false;  // in this statement
  bool has_clashed_ = false;    // with another's commit, which no new try can mend
  int64_t start_time_ = 0;
  Work work_;
  SnapshotPtr repeatable_snapshot_;
  std::optional<Savepoint> start_;
  std::vector<Savepoint> savepoints_;
  std::optional<Work> before_statement_;
  TableNames written_by_statement_;
  std::set<catalog::RelationName> written_tables_;
  std::set<catalog::RelationName> tables_to_tidy_;
  std::map<std::string, std::string> after_end_;
  std::vector<std::function<void()>> actions_;
  uint64_t cursor_count_ = 0;
  bool has_commit_actions_ = false;  // some temporary table may have ON COMMIT
  std::optional<storage::Locks> locks_;
  std::shared_ptr<storage::Draft> draft_;
  std::shared_ptr<connectors::ServerTransaction> servers_;
};

}  // namespace tenon::engine
