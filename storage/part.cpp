#include "storage/part.h"

#include "cache/file.h"
#include "cache/record.h"
#include "cache/type_record.h"
#include "core/names.h"
#include "core/random_id.h"
#include "core/statement_context.h"
#include "formats/parquet/table.h"
#include "source/read_rows.h"
#include "storage/row_frames.h"

namespace tenon::storage {
namespace {

using connectors::MemoryTable;

// Each page has a checksum of its own.
uint64_t checksum_of_footer(const File& file) {
  constexpr uint64_t kTailBytes = 8;
  if (file.size() < kTailBytes) return 0;
  const uint64_t bytes = kTailBytes + load_stored<uint32_t>(file.read_text(file.size() - kTailBytes, kTailBytes));
  return bytes > std::min(file.size(), 64 * kMegabyte) ? 0
                                                       : cache::checksum(file.read_text(file.size() - bytes, bytes));
}

Error damaged_part(std::string_view what) {
  return Error(SqlState::kDataCorrupted, "{} is damaged", what)
      .hint("Restore the catalog and its tables from a backup.");
}

// A collation's keys differ from one release of ICU to the next.
bool has_lasting_keys(const Type& type) {
  return type.id != TypeId::kCollatedText && std::ranges::all_of(type.children(), has_lasting_keys);
}

// It differs wherever the entries would.
std::string index_ending(std::span<const Column> columns, const Key& key) {
  std::vector<std::string> fields{"version 1"};
  if (!key.formula.empty()) fields.push_back(key.formula);
  for (const size_t column : key.columns)
    fields.insert(fields.end(), {std::to_string(column), cache::record_of_type(columns[column].type)});
  return fmt::format(".{:016x}.keys", cache::checksum(cache::make_record(fields)));
}

}  // namespace

Part::Part(std::span<const Column> columns, connectors::Chunks chunks, uint64_t bytes)
    : id_(random_id()),
      bytes_(bytes),
      table_(
          std::make_shared<MemoryTable>(connectors::TableFacts{{columns.begin(), columns.end()}}, std::move(chunks))) {
  rows_ = static_cast<uint64_t>(table_->describe().estimated_rows);
}

Part::Part(int64_t id, uint64_t rows, std::string frames, std::string shown)
    : id_(id), rows_(rows), bytes_(frames.size()), shown_(std::move(shown)), frames_(std::move(frames)) {}

Part::Part(int64_t id, uint64_t rows, FileRecord file, std::shared_ptr<const Folder> folder)
    : id_(id), rows_(rows), file_(std::move(file)), folder_(std::move(folder)) {}

// It delegates so that the destructor removes the file if this throws.
Part::Part(uint64_t rows, std::string name, std::shared_ptr<Draft> draft)
    : Part(random_id(), rows, FileRecord{std::move(name)}, draft->folder()) {
  draft_ = std::move(draft);
  folder_->adopt(path());
  const File written({path(), path()});
  file_->bytes = written.size();
  file_->footer_checksum = checksum_of_footer(written);
}

Part::~Part() {
  if (!draft_ || draft_->is_in_doubt()) return;
  try {
    for (const auto& [ending, index] : indexes_) unlink((path().native() + ending).c_str());
    unlink(path().c_str());
  } catch (const std::bad_alloc&) {
    draft_->set_in_doubt(true);
  }
}

void Part::mark_committed() const {
  const std::scoped_lock lock(mutex_);
  draft_.reset();
}

std::string Part::frames() const {
  const std::scoped_lock lock(mutex_);
  if (!table_) return frames_;
  std::string all;
  for (const cache::StoredBatch& chunk : dynamic_cast<const MemoryTable&>(*table_).chunks())
    append_frames(all, chunk.load());
  return all;
}

std::shared_ptr<const connectors::Table> Part::open_file(std::span<const Column> columns) const {
  const FileName name{path(), path()};
  const File file(name);
  if (file.size() != file_->bytes || checksum_of_footer(file) != file_->footer_checksum)
    throw damaged_part(fmt::format("file \"{}\"", name.shown));
  std::shared_ptr<const connectors::Table> opened = connectors::parquet::open_stored_file(name, columns);
  if (opened->describe().columns.size() != columns.size() || opened->estimated_rows() != static_cast<double>(rows_))
    throw damaged_part(fmt::format("the catalog's record of file \"{}\"", name.shown));
  stamp_ = file.stamp();
  return opened;
}

std::shared_ptr<const connectors::Table> Part::read_frames(std::span<const Column> columns) const {
  const auto memory = std::make_shared<MemoryAccount>(shown_);
  connectors::Chunks chunks;
  uint64_t rows = 0;
  for (std::string_view rest = frames_; rest.size() >= sizeof(FrameHead);) {
    const auto head = load_stored<FrameHead>(rest);
    const std::string_view body = rest.substr(sizeof(head), head.size);
    const std::optional<Batch> batch = read_frame(head, body, columns);
    if (!batch) break;
    rows += chunks.emplace_back(batch->compacted(), *memory).size();
    rest.remove_prefix(sizeof(head) + body.size());
  }
  if (rows != rows_) throw damaged_part(shown_);
  auto table =
      std::make_shared<MemoryTable>(connectors::TableFacts{{columns.begin(), columns.end()}}, std::move(chunks));
  frames_ = std::string();
  return table;
}

std::shared_ptr<const connectors::Table> Part::table(std::span<const Column> columns) const {
  const std::scoped_lock lock(mutex_);
  if (table_ && (!file_ || FileStamp::of(path()) == stamp_)) return table_;
  // It serves every user.
  const PoolScope memory(MemoryPool::process());
  return table_ = file_ ? open_file(columns) : read_frames(columns);
}

connectors::ColumnSummary Part::summary(std::span<const Column> columns, size_t column) const {
  const Type& type = columns[column].type;
  if (!type.is_basic() || type.has_key() || type.id == TypeId::kInterval) return {};
  std::unique_lock lock(mutex_);
  if (const auto known = summaries_.find(column); known != summaries_.end()) return known->second;
  lock.unlock();
  const std::shared_ptr<const connectors::Table> own = table(columns);
  std::optional<connectors::ColumnSummary> all = file_ ? std::optional(own->summary(column)) : std::nullopt;
  const connectors::RowSource rows = file_ ? nullptr : connectors::read_rows(own, {column});
  for (std::optional<Batch> batch; rows && (batch = rows());) {
    const Vector& values = batch->columns[0];
    const uint8_t* nulls = values.nulls();
    connectors::ColumnSummary chunk{.nulls = nulls != nullptr ? std::count(nulls, nulls + batch->size, 1) : 0,
                                    .is_exact = !type.is_float()};
    if (const auto bounds = connectors::bounds_of(values)) std::tie(chunk.least, chunk.greatest) = *bounds;
    if (type.storage() == Storage::kText)
      chunk.text_bytes =
          static_cast<double>(values.byte_size()) / static_cast<double>(batch->size) - sizeof(Text) / 2.0;
    all = all ? connectors::combined(*all, chunk) : chunk;
  }
  lock.lock();
  return summaries_[column] = all.value_or(connectors::ColumnSummary());
}

std::shared_ptr<const KeyIndex> Part::find_index(std::span<const Column> columns, const Key& key) const {
  const std::string ending = index_ending(columns, key);
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<const KeyIndex>& index = indexes_[ending];
  if (!index && file_) index = KeyIndex::open_file(path().native() + ending);
  return index;
}

std::shared_ptr<const KeyIndex> Part::make_index(std::span<const Column> columns, const Key& key,
                                                 cache::Shelf& shelf) const {
  std::vector<KeyEntry> entries;
  entries.reserve(rows_);
  const connectors::RowSource rows = connectors::read_rows(table(columns), key.columns);
  for (uint32_t done = 0; std::optional<Batch> keys = rows(); done += keys->size) {
    for (size_t i = 0; i < key.columns.size(); ++i)
      keys->columns[i] = in_type(keys->columns[i], columns[key.columns[i]].type);
    append_entries(key.of(*keys), done, entries);
  }
  sort_entries(entries);
  const std::string ending = index_ending(columns, key);
  std::shared_ptr<const KeyIndex> index;
  if (file_ && ascii_lower(key.formula).find("collate") == std::string::npos &&
      std::ranges::all_of(key.columns, [&](size_t column) { return has_lasting_keys(columns[column].type); })) {
    const std::filesystem::path own = path().native() + ending;
    // The name is noted first, so that the file goes with a Part that is not committed.
    static_cast<void>(find_index(columns, key));
    KeyIndex::write_file(entries, own);
    folder_->adopt(own);
    index = KeyIndex::open_file(own);
  }
  if (!index) index = std::make_shared<KeyIndex>(entries, shelf);
  const std::scoped_lock lock(mutex_);
  return indexes_[ending] = index;
}

}  // namespace tenon::storage
