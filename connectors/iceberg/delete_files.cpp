#include "connectors/iceberg/delete_files.h"

#include <list>
#include <mutex>

#include "connectors/lake/faults.h"
#include "connectors/lake/mapped_file.h"
#include "source/read_rows.h"

namespace tenon::connectors::iceberg {
namespace {

constexpr std::string_view kDeleteFile = "Iceberg delete file";

void read_delete_file(const lake::Snapshot& snapshot, const DeleteFile& file,
                      std::span<const lake::Field* const> fields, lake::Matching matching,
                      const std::function<void(std::span<const Vector>)>& take) {
  const FileName name = snapshot.paths.file(file.path, file.bytes);
  const lake::MappedFile mapped(name, fields, matching);
  std::vector<size_t> columns;
  lake::naming(kDeleteFile, name.shown, [&] {
    if (mapped.rows() != file.rows)
      throw lake::damaged("it has {} rows, but its manifest says {}", mapped.rows(), file.rows);
    for (const lake::Field* field : fields) {
      const std::optional<size_t> column = mapped.column_of(columns.size());
      if (!column) throw lake::damaged("it lacks the column \"{}\"", field->name);
      columns.push_back(*column);
    }
  });
  const RowSource next = read_rows(mapped.table(), columns);
  while (std::optional<Batch> rows = next()) {
    for (size_t i = 0; i < columns.size(); ++i) rows->columns[i] = mapped.converted(i, rows->columns[i]);
    lake::naming(kDeleteFile, name.shown, [&] { take(rows->columns); });
  }
}

struct DeletedPositions {
  std::map<std::string, lake::RowBitmap, std::less<>> by_path;

  void add(const Vector& paths, const Vector& rows) {
    auto last = by_path.end();
    for (size_t i = 0; i < rows.size(); ++i) {
      if (paths.is_null(i) || rows.is_null(i) || rows.data<int64_t>()[i] < 0) throw lake::damaged("a row names no row");
      if (last == by_path.end() || last->first != paths.stored(i))
        last = by_path.try_emplace(std::string(paths.stored(i))).first;
      last->second.add(rows.data<int64_t>()[i]);
    }
  }

  [[nodiscard]] size_t byte_size() const {
    size_t bytes = 0;
    for (const auto& [path, rows] : by_path) bytes += path.size() + rows.byte_size();
    return bytes;
  }
};

DeletedPositions read_positions(const lake::Snapshot& snapshot, const DeleteFile& file) {
  const lake::Field path{
      .name = "file_path", .type = TypeId::kText, .id = kDeletedPathId, .stored_names = {"file_path"}};
  const lake::Field row{.name = "pos", .type = TypeId::kBigint, .id = kDeletedPathId - 1, .stored_names = {"pos"}};
  DeletedPositions positions;
  read_delete_file(snapshot, file, std::array{&path, &row}, lake::Matching::kIdsElseNames,
                   [&](std::span<const Vector> columns) { positions.add(columns[0], columns[1]); });
  return positions;
}

lake::DeletedKeys read_keys(const lake::Snapshot& snapshot, std::span<const size_t> positions,
                            std::span<const DeleteFile> files) {
  std::vector<const lake::Field*> fields;
  for (const size_t position : positions) fields.push_back(&snapshot.fields[position]);
  std::vector<const DeleteFile*> latest_first;
  for (const DeleteFile& file : files) latest_first.push_back(&file);
  std::ranges::sort(latest_first, std::greater(), &DeleteFile::sequence);
  lake::DeletedKeys keys;
  for (const DeleteFile* file : latest_first) {
    read_delete_file(snapshot, *file, fields, snapshot.matching,
                     [&](std::span<const Vector> columns) { keys.add(columns, file->sequence); });
  }
  keys.finish();
  return keys;
}

// What a scan has read last, as long as it is in use or takes little room. Thread-safe.
template <typename Content>
class RecentlyRead {
 public:
  template <typename Read>
  [[nodiscard]] std::shared_ptr<const Content> get(const void* key, Read read) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = std::ranges::find(entries_, key, &Entry::key); found != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, found);
      return found->content;
    }
    constexpr size_t kMostEntries = 256;
    size_t bytes = 0;
    size_t count = 0;
    entries_.remove_if([&](const Entry& entry) {
      const bool is_past = (bytes += entry.bytes) > MemoryBudget::limit() / 16 || ++count > kMostEntries;
      return is_past && entry.content.use_count() == 1;
    });
    auto content = std::make_shared<const Content>(read());
    entries_.push_front({key, content, content->byte_size()});
    return content;
  }

 private:
  struct Entry {
    const void* key;
    std::shared_ptr<const Content> content;
    size_t bytes;
  };

  std::mutex mutex_;
  std::list<Entry> entries_;
};

}  // namespace

class DeleteFiles::Loader {
 public:
  Loader(const DeleteFiles& files, const lake::Snapshot& snapshot) : files_(files), snapshot_(snapshot) {}

  [[nodiscard]] lake::DeletedRows find(size_t number, uint64_t rows) {
    const lake::DataFile& file = snapshot_.files[number];
    const int64_t sequence = files_.sequences_[number];
    lake::DeletedRows deleted;
    if (const auto own = files_.by_data_file_.find(file.path); own != files_.by_data_file_.end())
      add_positions(own->second, file, sequence, deleted);
    for (const lake::Partition* partition : std::array<const lake::Partition*, 2>{file.partition.get(), nullptr}) {
      const auto found = files_.by_partition_.find(partition);
      if (found == files_.by_partition_.end()) continue;
      add_positions(found->second.positions, file, sequence, deleted);
      for (const auto& [fields, deletes] : found->second.keys) add_keys(fields, deletes, sequence, deleted);
    }
    deleted.positions.finish();
    if (deleted.positions.end() > rows) {
      throw lake::damaged("a position delete names row {} of \"{}\", which has {}", deleted.positions.end() - 1,
                          snapshot_.paths.shown(file.path), rows)
          .hint("Restore the file, or write the table again.");
    }
    return deleted;
  }

 private:
  // A position delete applies to the files of its own commit too.
  void add_positions(std::span<const DeleteFile> deletes, const lake::DataFile& file, int64_t sequence,
                     lake::DeletedRows& deleted) {
    const Filter is_named{0, Comparison::kEqual, Value::text(file.path)};
    for (const DeleteFile& each : deletes) {
      if (each.sequence < sequence || !each.named_paths.may_pass(is_named)) continue;
      const auto positions = positions_.get(&each, [&] { return read_positions(snapshot_, each); });
      if (const auto own = positions->by_path.find(file.path); own != positions->by_path.end())
        deleted.positions.add(own->second);
    }
  }

  // All the equality deletes of a partition make one set, so that a row is looked up once however many there are.
  void add_keys(const std::vector<size_t>& fields, const std::vector<DeleteFile>& deletes, int64_t sequence,
                lake::DeletedRows& deleted) {
    if (std::ranges::none_of(deletes, [&](const DeleteFile& each) { return each.sequence > sequence; })) return;
    deleted.by_key.push_back(
        {fields, keys_.get(&deletes, [&] { return read_keys(snapshot_, fields, deletes); }), sequence});
  }

  const DeleteFiles& files_;
  const lake::Snapshot& snapshot_;
  RecentlyRead<DeletedPositions> positions_;
  RecentlyRead<lake::DeletedKeys> keys_;
};

void DeleteFiles::add_positions(DeleteFile file, const lake::Partition* partition) {
  const ValueRange& paths = file.named_paths;
  if (paths.least && paths.least == paths.greatest) {
    std::vector<DeleteFile>& own = by_data_file_[paths.least->string()];
    own.push_back(std::move(file));
  } else {
    by_partition_[partition].positions.push_back(std::move(file));
  }
}

void DeleteFiles::add_keys(DeleteFile file, const lake::Partition* partition, std::vector<size_t> fields) {
  std::ranges::sort(fields);
  by_partition_[partition].keys[std::move(fields)].push_back(std::move(file));
}

lake::Deletes::Find DeleteFiles::start(const lake::Snapshot& snapshot) const {
  return [loader = std::make_shared<Loader>(*this, snapshot)](size_t file, uint64_t rows) {
    return loader->find(file, rows);
  };
}

}  // namespace tenon::connectors::iceberg
