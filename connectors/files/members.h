// The files of a united table, and where each keeps that table's columns.
#pragma once

#include "connectors/files/file_list.h"
#include "formats/file_table.h"
#include "io/caller.h"

namespace tenon::connectors::files {

struct Members {
  FileList list;
  std::optional<std::string> name_column;  // holds each row's file
  Caller caller;                           // of the statement that listed them
  std::function<std::shared_ptr<const FileTable>(const FileList&, const FoundFile&, bool keeps_sample, const Caller&)>
      open_file;

  // Throws if the file has changed since it was listed.
  [[nodiscard]] std::shared_ptr<const FileTable> open(size_t file, bool keeps_sample) const;
  // What every row of the file has in a column that the file itself lacks: its name, a folder's value, or NULL.
  [[nodiscard]] Value constant_of(size_t file, const Column& column) const;
};

// One file, ready to be read.
struct Part {
  Part(const Members& members, size_t file, std::shared_ptr<const FileTable> own, const std::vector<Column>& united);

  std::string shown;
  std::shared_ptr<const FileTable> table;
  std::vector<std::optional<size_t>> positions;  // by united column; nothing for one that it lacks
  std::vector<Value> constants;                  // for those
};

// Throws, with the file's name, for a value that the united type would change.
[[nodiscard]] Vector to_united_type(const Vector& values, const Column& united, std::string_view shown);
// For each of `wanted`, its place among `own`. Names that differ only in letter case are one, unless either has both.
[[nodiscard]] std::vector<std::optional<size_t>> match_columns(const std::vector<Column>& wanted,
                                                               const std::vector<Column>& own);
[[nodiscard]] std::vector<std::string> column_names(const std::vector<Column>& columns);

}  // namespace tenon::connectors::files
