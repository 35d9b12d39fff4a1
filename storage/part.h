#pragma once

#include "connectors/memory_table.h"
#include "source/value_range.h"
#include "storage/folder.h"
#include "storage/key_index.h"

namespace tenon::storage {

// The columns of a unique key.
using KeyColumns = std::vector<size_t>;

// A unique key: those columns, or what is computed from them. A row with a NULL in it has no key.
struct Key {
  KeyColumns columns;
  std::string formula;  // tells `compute` from any other
  std::function<Batch(const Batch&)> compute;

  // `rows` have its columns first.
  [[nodiscard]] Batch of(Batch rows) const {
    rows.columns.resize(columns.size());
    return compute ? compute(rows) : rows;
  }
};

// What the catalog knows of a table's file, by which it tells that the file is whole.
struct FileRecord {
  std::string name;
  uint64_t bytes = 0;
  uint64_t footer_checksum = 0;
};

// Some rows of a table, which never change: a Parquet file, or chunks that Tenon holds. Thread-safe.
//
// Each call is given the table's columns. Their names and their enums' labels may differ from one call to the next.
class Part {
 public:
  Part(std::span<const Column> columns, connectors::Chunks chunks, uint64_t bytes);
  // Of what frames() gave. `shown` names the table and its catalog.
  Part(int64_t id, uint64_t rows, std::string frames, std::string shown);
  Part(int64_t id, uint64_t rows, FileRecord file, std::shared_ptr<const Folder> folder);
  // Of a file that has just been written. It is removed with the Part, unless that is committed.
  Part(uint64_t rows, std::string name, std::shared_ptr<Draft> draft);
  ~Part();
  Part(const Part&) = delete;
  Part& operator=(const Part&) = delete;

  // Random, so that it tells a Part that is read from the catalog again from any other.
  [[nodiscard]] int64_t id() const { return id_; }
  [[nodiscard]] uint64_t rows() const { return rows_; }
  [[nodiscard]] uint64_t bytes() const { return file_ ? file_->bytes : bytes_; }
  [[nodiscard]] const std::optional<FileRecord>& file() const { return file_; }
  // Of one without a file.
  [[nodiscard]] std::string frames() const;
  void mark_committed() const;

  // Its vectors have the storage of the columns, but not always their types. Throws XX001 for a damaged file.
  [[nodiscard]] std::shared_ptr<const connectors::Table> table(std::span<const Column> columns) const;
  [[nodiscard]] connectors::ColumnSummary summary(std::span<const Column> columns, size_t column) const;

  // Null unless it has been made before, by any process.
  [[nodiscard]] std::shared_ptr<const KeyIndex> find_index(std::span<const Column> columns, const Key& key) const;
  [[nodiscard]] std::shared_ptr<const KeyIndex> make_index(std::span<const Column> columns, const Key& key,
                                                           cache::Shelf& shelf) const;

 private:
  [[nodiscard]] std::filesystem::path path() const { return folder_->path() / file_->name; }
  [[nodiscard]] std::shared_ptr<const connectors::Table> open_file(std::span<const Column> columns) const;
  [[nodiscard]] std::shared_ptr<const connectors::Table> read_frames(std::span<const Column> columns) const;

  int64_t id_;
  uint64_t rows_ = 0;
  uint64_t bytes_ = 0;
  std::optional<FileRecord> file_;
  std::shared_ptr<const Folder> folder_;
  std::string shown_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<Draft> draft_;
  mutable std::string frames_;  // until they are read
  mutable std::shared_ptr<const connectors::Table> table_;
  mutable FileStamp stamp_;  // of the file, when `table_` was opened
  mutable std::map<size_t, connectors::ColumnSummary> summaries_;
  mutable std::map<std::string, std::shared_ptr<const KeyIndex>> indexes_;  // by the ending of their file's name
};

// `values` of a Part's table, in the type of their column.
[[nodiscard]] inline Vector in_type(const Vector& values, const Type& type) {
  if (values.type() == type) return values;
  return (values.type().children().empty() && type.is_basic() ? values : values.flattened()).retyped(type);
}

}  // namespace tenon::storage
