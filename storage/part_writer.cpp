#include "storage/part_writer.h"

#include "core/interrupts.h"
#include "formats/parquet/shredding.h"
#include "formats/parquet/writer.h"

namespace tenon::storage {

uint64_t rows_of_full_part() {
  constexpr uint64_t kEightRowGroups = 480 * kBatchRows;
  static_assert(kEightRowGroups <= kMostPartRows);
  return std::clamp<uint64_t>(MemoryBudget::limit() / 256, 8 * kBatchRows, kEightRowGroups);
}

PartWriter::PartWriter(Shape shape, Home home, bool wants_files)
    : shape_(std::move(shape)), home_(std::move(home)), wants_files_(wants_files), chunks_(home_.shelf) {
  // Parquet has no file without columns.
  if (shape_.columns.empty()) home_.draft = nullptr;
}

void PartWriter::add(const Batch& rows) {
  constexpr uint64_t kMostPartBytes = 512 * kMegabyte;
  if (rows.size == 0) return;
  if (rows_ + rows.size > rows_of_full_part() || bytes_ > kMostPartBytes) end_part();
  const size_t bytes = rows.byte_size();
  if (!file_ && home_.draft && (wants_files_ || bytes_ + bytes > kMostInlineBytes)) {
    const connectors::Chunks few = chunks_.finish();
    rows_ = bytes_ = 0;
    wants_files_ = true;
    for (const cache::StoredBatch& chunk : few) write(chunk.load());
  }
  if (wants_files_ && home_.draft) return write(rows);
  chunks_.add(rows);
  rows_ += rows.size;
  bytes_ += bytes;
}

void PartWriter::write(const Batch& rows) {
  // A file holds an array as a list, or as text if its first rows have one with several dimensions.
  std::vector<bool> are_lists;
  for (const Vector& column : rows.columns) are_lists.push_back(connectors::parquet::holds_only_lists(column));
  if (file_ && !std::ranges::equal(are_lists_, are_lists, std::less_equal())) end_part();
  if (!file_) {
    open_file();
    are_lists_ = std::move(are_lists);
  }
  writer_->write(rows);
  rows_ += rows.size;
  bytes_ += rows.byte_size();
}

void PartWriter::open_file() {
  if (!draft_) draft_ = home_.draft();
  file_name_ = draft_->new_file_name(home_.table);
  file_.emplace(draft_->folder()->path() / file_name_, OutputFile::Own{});
  writer_ = connectors::parquet::make_writer({*file_, shape_.columns});
}

void PartWriter::end_part() {
  if (rows_ == 0) return;
  if (file_) {
    writer_->finish();
    writer_.reset();
    try {
      file_->commit();
      parts_.push_back(std::make_shared<Part>(rows_, file_name_, draft_));
    } catch (...) {
      unlink(file_->name().c_str());
      throw;
    }
    file_.reset();
    check_interrupts();
  } else {
    parts_.push_back(std::make_shared<Part>(shape_.columns, chunks_.finish(), bytes_));
  }
  rows_ = bytes_ = 0;
  for (const KeyColumns& key : shape_.unique_keys)
    static_cast<void>(parts_.back()->make_index(shape_.columns, {key}, *home_.shelf));
}

Parts PartWriter::finish() {
  end_part();
  return std::move(parts_);
}

}  // namespace tenon::storage
