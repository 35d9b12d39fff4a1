#include "formats/parquet/scan.h"

#include <variant>

#include "core/interrupts.h"
#include "formats/parquet/group_bytes.h"
#include "formats/parquet/nested_reader.h"
#include "formats/parquet/skipping.h"

namespace tenon::connectors::parquet {
namespace {

class ParquetScan final : public Scan {
 public:
  ParquetScan(const Contents& all, std::vector<const RowGroup*> wanted, ScanRequest given, MemoryAccount& account,
              HotColumns* kept, bool is_sample)
      : contents(all),
        groups(std::move(wanted)),
        request(std::move(given)),
        file(all.name),
        memory(account.shared_from_this()),
        hot(kept),
        fetches(file.is_remote() && !is_sample) {
    file.check_unchanged_since(all.stamp);
    if (!fetches) return;
    std::vector<ByteRange> ranges = index_ranges(contents, groups, request);
    uint64_t bytes = 0;
    for (const ByteRange& range : ranges) bytes += range.bytes;
    if (bytes <= MemoryBudget::limit() / 32) indexes = file.fetch(std::move(ranges));
  }

  [[nodiscard]] size_t useful_readers() const override {
    return std::clamp<size_t>(groups.size(), 1, request.max_readers);
  }
  [[nodiscard]] bool has_morsel(uint64_t number) const override { return number < groups.size(); }
  [[nodiscard]] std::unique_ptr<Reader> make_reader() override;
  [[nodiscard]] bool is_remote_file() const override { return fetches; }
  [[nodiscard]] std::unique_ptr<Fetch> fetch(uint64_t morsel) override;

  [[nodiscard]] std::vector<RowRange> wanted_rows(const RowGroup& group) const {
    const std::vector<Field>& fields = contents.fields;
    const std::optional<Cutoff>& cutoff = request.cutoff;
    if (cutoff && sorts_alike(fields[cutoff->column]) && !range_of(fields[cutoff->column], group).may_pass(*cutoff))
      return {};
    if (fetches && !indexes) return {{0, group.rows}};
    if (const std::scoped_lock lock(mutex); narrowed.contains(&group)) return narrowed.at(&group);
    return rows_that_may_pass(file, fields, group, request.filters);
  }

  [[nodiscard]] GroupBytes bytes_of(const RowGroup& group, std::span<const RowRange> wanted) const {
    std::vector<size_t> cold = request.columns;
    if (hot != nullptr)
      std::erase_if(cold, [&](size_t column) { return hot->use({group.first_row, column}) != nullptr; });
    return {file, contents, group, cold, wanted};
  }

  const Contents& contents;
  const std::vector<const RowGroup*> groups;
  const ScanRequest request;
  const File file;
  const std::shared_ptr<MemoryAccount> memory;
  HotColumns* const hot;
  const bool fetches;
  std::unique_ptr<Fetch> indexes;  // null if they are too large to fetch
  const std::shared_ptr<BufferPool> buffers =
      std::make_shared<BufferPool>(*memory, std::min(MemoryBudget::limit() / 32, 8 * kMegabyte * request.max_readers));
  std::atomic<size_t> next_group = 0;
  mutable std::mutex mutex;
  std::map<const RowGroup*, std::vector<RowRange>>
      narrowed;  // the wanted rows, where a GroupFetch has looked at the keys
};

// Which pages are wanted is known only once the indexes have come. A page of keys may span many pages of a wider
// column, so where a few keys are looked up, their own pages come next, and tell which of the others hold them.
class GroupFetch final : public Fetch {
 public:
  GroupFetch(ParquetScan& scan, const RowGroup& group) : scan_(scan), group_(group) {}

  [[nodiscard]] bool has_arrived(const Sleep& sleep) override {
    if (!wanted_ && scan_.indexes && !scan_.indexes->has_arrived(sleep)) return false;
    if (!wanted_) naming_file(scan_.file.name(), "", [&] { fetch_keys(); });
    if (!pages_ && keys_ && !keys_->has_arrived(sleep)) return false;
    if (!pages_) naming_file(scan_.file.name(), "", [&] { fetch_pages(); });
    return pages_->has_arrived(sleep);
  }
  [[nodiscard]] size_t bytes() const override { return (keys_ ? keys_->bytes() : 0) + (pages_ ? pages_->bytes() : 0); }

 private:
  void fetch_keys() {
    wanted_ = scan_.wanted_rows(group_);
    for (const Filter& filter : scan_.request.filters) {
      const Field& field = scan_.contents.fields[filter.column];
      const bool is_look_up = (filter.comparison == Comparison::kEqual || filter.comparison == Comparison::kIn) &&
                              filter.operands().size() < group_.rows / kBatchRows * scan_.groups.size();
      if (!is_look_up || !scan_.indexes || field.type.is_float() ||
          group_.chunks[field.first_leaf].page_bounds.bytes == 0)
        continue;
      look_up_ = &filter;
      keys_.emplace(scan_.file, scan_.contents, group_, std::span(&filter.column, 1), *wanted_);
      return;
    }
  }

  void fetch_pages() {
    if (look_up_ != nullptr) {
      const Field& field = scan_.contents.fields[look_up_->column];
      LeafReader column(scan_.file, field, group_.chunks[field.first_leaf], *scan_.buffers);
      column.set_places(keys_->places(look_up_->column));
      wanted_ = rows_near_matches(column, *wanted_, *look_up_);
      const std::scoped_lock lock(scan_.mutex);
      scan_.narrowed[&group_] = *wanted_;
    }
    pages_.emplace(scan_.bytes_of(group_, *wanted_));
  }

  ParquetScan& scan_;
  const RowGroup& group_;
  std::optional<std::vector<RowRange>> wanted_;
  const Filter* look_up_ = nullptr;
  std::optional<GroupBytes> keys_;
  std::optional<GroupBytes> pages_;
};

std::unique_ptr<Fetch> ParquetScan::fetch(uint64_t morsel) {
  return fetches ? std::make_unique<GroupFetch>(*this, *groups[morsel]) : nullptr;
}

// A column is opened, and its earlier rows skipped, only when some of its rows are asked for.
class ParquetReader final : public Reader {
 public:
  explicit ParquetReader(ParquetScan& scan) : scan_(scan), columns_(scan.request.columns.size()) {}

  [[nodiscard]] std::optional<uint64_t> next_morsel() override {
    const size_t morsel = scan_.next_group++;
    if (morsel >= scan_.groups.size()) return std::nullopt;
    group_ = scan_.groups[morsel];
    first_row_ = size_ = 0;
    naming_file(scan_.file.name(), "", [&] {
      wanted_ = scan_.wanted_rows(*group_);
      if (scan_.fetches) bytes_.emplace(scan_.bytes_of(*group_, wanted_));
    });
    std::ranges::reverse(wanted_);
    double bytes = 1;
    for (const size_t column : scan_.request.columns) {
      const Field& field = scan_.contents.fields[column];
      for (size_t leaf = field.first_leaf; leaf < field.end_leaf; ++leaf)
        bytes += static_cast<double>(group_->chunks[leaf].unpacked_bytes);
    }
    batch_rows_ =
        static_cast<size_t>(std::clamp(kMegabyte * static_cast<double>(group_->rows) / bytes, 1.0, double{kBatchRows}));
    return morsel;
  }

  [[nodiscard]] uint64_t first_row() const override { return group_->first_row; }

  [[nodiscard]] size_t next_rows() override {
    first_row_ += size_;
    if (!wanted_.empty() && first_row_ == wanted_.back().end) wanted_.pop_back();
    if (!wanted_.empty()) first_row_ = std::max(first_row_, wanted_.back().begin);
    size_ = wanted_.empty() ? 0 : std::min<uint64_t>(wanted_.back().end - first_row_, batch_rows_);
    if (scan_.hot != nullptr) size_ = std::min(size_, kBatchRows - first_row_ % kBatchRows);
    if (size_ > 0 && bytes_) bytes_->move_to(first_row_);
    if (size_ > 0) return size_;
    for (OpenColumn& column : columns_) {
      column.reader.emplace<std::monostate>();
      column.next_row = 0;
      // Its texts would keep this group's last page alive beside the next group's first.
      column.last = {};
      column.hot.reset();
    }
    bytes_.reset();
    scan_.file.check_unchanged_since(scan_.contents.stamp);
    return 0;
  }

  [[nodiscard]] Vector column(size_t position, std::optional<Rows> rows) override {
    const Field& field = scan_.contents.fields[scan_.request.columns[position]];
    OpenColumn& column = columns_[position];
    if (column.next_row == 0 && !column.hot && scan_.hot != nullptr) column.hot = find_hot(position);
    if (column.hot) return column.hot->read(first_row_, size_, rows);
    // The same column may be asked for twice.
    if (column.next_row > first_row_) return column.last;
    const auto read = [&](auto& reader) {
      reader.skip(first_row_ - column.next_row);
      column.last = reader.read(size_, rows);
      column.next_row = first_row_ + size_;
    };
    naming_file(scan_.file.name(), field.name, [&] {
      if (column.next_row == 0 && field.is_flat()) {
        column.reader.emplace<LeafReader>(scan_.file, field, group_->chunks[field.first_leaf], *scan_.buffers)
            .set_places(places_of(position));
      } else if (column.next_row == 0) {
        column.reader.emplace<NestedReader>(scan_.file, field, *group_, *scan_.buffers);
      }
      field.is_flat() ? read(std::get<LeafReader>(column.reader)) : read(std::get<NestedReader>(column.reader));
    });
    return column.last;
  }

 private:
  struct OpenColumn {
    std::variant<std::monostate, LeafReader, NestedReader> reader;
    uint64_t next_row = 0;
    Vector last;
    std::shared_ptr<const HotColumns::Run> hot;
  };

  [[nodiscard]] std::shared_ptr<const HotColumns::Run> find_hot(size_t position) const {
    const HotColumns::Key key{group_->first_row, scan_.request.columns[position]};
    const Field& field = scan_.contents.fields[key.second];
    if (!field.is_flat()) return nullptr;
    if (auto kept = scan_.hot->use(key)) return kept;
    if (!places_of(position).empty()) return nullptr;
    const ColumnChunk& chunk = group_->chunks[field.first_leaf];
    const size_t bytes =
        group_->rows * field.type.width() + (field.physical == Physical::kBytes ? chunk.unpacked_bytes : 0);
    if (bytes > MemoryBudget::limit() / 32 || !scan_.hot->wants(key, bytes)) return nullptr;
    HotColumns::Run run;
    try {
      LeafReader reader(scan_.file, field, chunk, *scan_.buffers);
      for (uint64_t done = 0; done < group_->rows; done += kBatchRows) {
        check_interrupts();
        run.append(reader.read(std::min<uint64_t>(group_->rows - done, kBatchRows), std::nullopt));
      }
      scan_.file.check_unchanged_since(scan_.contents.stamp);
    } catch (const Error&) {
      // The fault may lie in a row that the query does not read.
      scan_.hot->refuse(key);
      return nullptr;
    }
    return scan_.hot->keep(key, std::move(run));
  }

  [[nodiscard]] std::span<const IndexedPage> places_of(size_t position) const {
    return bytes_ ? bytes_->places(scan_.request.columns[position]) : std::span<const IndexedPage>();
  }

  ParquetScan& scan_;
  std::optional<GroupBytes> bytes_;  // of a remote file
  std::vector<OpenColumn> columns_;
  const RowGroup* group_ = nullptr;
  std::vector<RowRange> wanted_;  // of the group, the next one last
  size_t batch_rows_ = 0;
  uint64_t first_row_ = 0;
  size_t size_ = 0;
};

std::unique_ptr<Reader> ParquetScan::make_reader() { return std::make_unique<ParquetReader>(*this); }

}  // namespace

void naming_file(const std::string& file, std::string_view column, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    const std::string place = column.empty() ? "" : fmt::format(", column \"{}\"", column);
    throw Error(error.state(), "Parquet file \"{}\"{}: {}", file, place, error.message())
        .hint("{}", error.state() == SqlState::kDataCorrupted ? "Fetch or write the file again." : error.hint());
  }
}

std::unique_ptr<Scan> make_scan(const Contents& contents, std::vector<const RowGroup*> groups,
                                const ScanRequest& request, MemoryAccount& memory, HotColumns* hot) {
  return std::make_unique<ParquetScan>(contents, std::move(groups), request, memory, hot, false);
}

std::unique_ptr<Scan> make_sampling_scan(const Contents& contents, const RowGroup& group, size_t column,
                                         MemoryAccount& memory) {
  return std::make_unique<ParquetScan>(contents, std::vector{&group}, ScanRequest{.columns = {column}}, memory, nullptr,
                                       true);
}

}  // namespace tenon::connectors::parquet
