#include "connectors/sqlite/snapshot.h"

#include "io/file_stamp.h"

namespace tenon::connectors::sqlite {

// A transaction keeps the rows that were there at its first read. The first connection's data_version changes with
// every commit, so if it is the same before and after all have begun, they began on the same rows.
std::vector<std::unique_ptr<Database>> open_snapshot(const std::filesystem::path& path, const std::string& description,
                                                     size_t count) {
  const uint64_t inode = FileStamp::of(path).inode;
  std::vector<std::unique_ptr<Database>> databases;
  const auto add = [&] { databases.push_back(std::make_unique<Database>(path, Database::Access::kRead, description)); };
  add();
  if (count <= 1) return databases;
  try {
    while (databases.size() < count) add();
    // None may wait for a writer, which may be waiting for those that have begun.
    for (const auto& database : databases) database->stop_when([] { return true; });
    const int64_t version = query_integer(*databases[0], "PRAGMA data_version");
    for (size_t i = count; i-- > 0;) databases[i]->execute("BEGIN; PRAGMA schema_version");
    if (query_integer(*databases[0], "PRAGMA data_version") != version || FileStamp::of(path).inode != inode)
      databases.resize(1);
  } catch (const Error&) {
    // What is wrong with the file shows again when it is read.
    databases.resize(1);
  }
  for (const auto& database : databases) database->stop_when(nullptr);
  return databases;
}

}  // namespace tenon::connectors::sqlite
