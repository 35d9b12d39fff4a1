#include "connectors/sqlite/snapshot.h"

#include "connectors/sqlite/upsert.h"
#include "io/file_stamp.h"

namespace tenon::connectors::sqlite {
namespace {

using Databases = std::vector<std::shared_ptr<Database>>;

std::shared_ptr<Database> open_to_read(const Location& location, bool is_shared = false) {
  return std::make_shared<Database>(location.path, Database::Access::kRead, location.description, is_shared);
}

// A transaction keeps the rows that were there at its first read. A connection's data_version changes with every commit
// of another, so all that begin while it stays the same begin on the same rows.
class CommitWatch {
 public:
  explicit CommitWatch(const Location& location)
      : location_(location),
        inode_(FileStamp::of(location.path).inode),
        watcher_(open_to_read(location)),
        version_(version()) {
    watcher_->stop_when([] { return true; });
  }

  // None if there has been a commit since this was made, or one is under way.
  [[nodiscard]] Databases begin(size_t count) {
    Databases databases;
    try {
      while (databases.size() < count) {
        Database& database = *databases.emplace_back(open_to_read(location_));
        // None may wait for a writer, which may be waiting for those that have begun.
        database.stop_when([] { return true; });
        database.execute("BEGIN; PRAGMA schema_version");
        database.stop_when(nullptr);
      }
      if (version() == version_ && FileStamp::of(location_.path).inode == inode_) return databases;
    } catch (const Error&) {
      // What is wrong with the file shows again when it is read.
    }
    return {};
  }

 private:
  [[nodiscard]] int64_t version() { return query_integer(*watcher_, "PRAGMA data_version"); }

  Location location_;
  uint64_t inode_;
  std::shared_ptr<Database> watcher_;
  int64_t version_;
};

class FileSession final : public ServerSession {
 public:
  FileSession(const Location& location, Mode given) : ServerSession(std::move(given)) {
    const bool only_reads = !mode.queries.empty();
    if (only_reads) watch_.emplace(location);
    database_ =
        only_reads ? open_to_read(location, true)
                   : open_to_write(location, mode.writes ? Database::Access::kWrite : Database::Access::kWriteExisting);
    database_->execute(mode.writes ? "BEGIN IMMEDIATE" : "BEGIN; PRAGMA schema_version");
  }
  ~FileSession() override { database_->roll_back(); }
  FileSession(const FileSession&) = delete;
  FileSession& operator=(const FileSession&) = delete;

  void commit() override { execute("COMMIT"); }

  [[nodiscard]] std::shared_ptr<Database> database(size_t savepoints) {
    const std::scoped_lock lock(mutex_);
    // After some errors SQLite rolls back by itself, and the next write would then commit alone.
    if (!database_->is_in_transaction())
      throw Error(SqlState::kInFailedTransaction, "{} has rolled the transaction back", database_->description())
          .hint("Use ROLLBACK.");
    make_savepoints(savepoints, [&](const std::string& sql) { execute(sql); });
    return database_;
  }

  // Connections of their own let scans run side by side.
  [[nodiscard]] Databases others(size_t count) {
    const std::scoped_lock lock(mutex_);
    return watch_ ? watch_->begin(count) : Databases();
  }

 private:
  void execute(const std::string& sql) override { database_->execute(sql); }

  std::mutex mutex_;
  std::optional<CommitWatch> watch_;
  std::shared_ptr<Database> database_;
};

std::shared_ptr<FileSession> find_session(const Location& location, ServerUse use) {
  ServerSessions* sessions = ServerSessions::current();
  if (sessions == nullptr) return nullptr;
  return std::static_pointer_cast<FileSession>(sessions->find(location.key(), use, [&](ServerSession::Mode mode) {
    return std::make_shared<FileSession>(location, std::move(mode));
  }));
}

}  // namespace

std::shared_ptr<Database> open_to_write(const Location& location, Database::Access access) {
  auto database = std::make_shared<Database>(location.path, access, location.description, true);
  // SQLite enforces them only for a connection that asks.
  database->execute("PRAGMA foreign_keys = ON");
  define_upsert_functions(*database);
  return database;
}

std::shared_ptr<Database> find_held(const Location& location, ServerUse use) {
  const std::shared_ptr<FileSession> session = find_session(location, use);
  return session ? session->database(ServerSessions::current()->savepoints_for(*session, use)) : nullptr;
}

Databases open_snapshot(const Location& location, size_t count) {
  count = std::max<size_t>(count, 1);
  if (const std::shared_ptr<FileSession> session = find_session(location, ServerUse::kRead)) {
    Databases own = session->others(count);
    return own.empty() ? Databases{session->database(0)} : own;
  }
  Databases several = count > 1 ? CommitWatch(location).begin(count) : Databases();
  return several.empty() ? Databases{open_to_read(location)} : several;
}

}  // namespace tenon::connectors::sqlite
