#include "storage/stored_scan.h"

#include "core/interrupts.h"

namespace tenon::storage {
namespace {

using connectors::Comparison;
using connectors::Filter;
using connectors::ScanRequest;

struct KeyProbes {
  KeyColumns key;
  std::vector<KeyEntry> entries;
};

// Every key that the filters allow, if those are few.
std::optional<KeyProbes> probes_for(const KeyColumns& key, const StoredTable& table, std::span<const Filter> filters) {
  std::vector<std::span<const Value>> lists;
  size_t count = 1;
  for (const size_t column : key) {
    const auto listing = std::ranges::find_if(filters, [&](const Filter& filter) {
      return filter.column == column &&
             (filter.comparison == Comparison::kEqual || filter.comparison == Comparison::kIn) &&
             filter.operands()[0].type() == table.shape().columns[column].type;
    });
    if (listing == filters.end()) return std::nullopt;
    count *= lists.emplace_back(listing->operands()).size();
    // Each may cost as much as a few thousand rows.
    if (count > std::min<uint64_t>(connectors::kMostListedValues, table.rows().live_rows() / kBatchRows))
      return std::nullopt;
  }
  Batch keys{.size = count};
  for (size_t stride = 1; const std::span<const Value> list : lists) {
    Vector& values = keys.columns.emplace_back(list[0].type(), count);
    for (size_t row = 0; row < count; ++row) values.set(row, list[row / stride % list.size()]);
    stride *= list.size();
  }
  KeyProbes probes{key};
  append_entries(keys, 0, probes.entries);
  sort_entries(probes.entries);
  return probes;
}

// One segment while it is being read.
struct OpenSegment {
  const Segment& segment;
  std::shared_ptr<const connectors::Table> table;
  std::unique_ptr<connectors::Scan> scan;
  std::optional<Selection> wanted;  // ascending; no other row can pass
  uint64_t first_morsel = 0;
};

class StoredScan final : public connectors::Scan {
 public:
  StoredScan(const StoredTable& read, ScanRequest given, MemoryAccount& memory)
      : table(read), request(std::move(given)), memory_(memory.shared_from_this()) {
    for (const KeyColumns& key : table.shape().unique_keys) {
      if (!probes_ && table.rows().live_rows() > kFewestIndexedRows) probes_ = probes_for(key, table, request.filters);
    }
    for (const Segment& segment : table.rows().segments) segments_.push_back(&segment);
    // The latest rows are mostly the greatest, and the sooner a cutoff narrows, the more is passed over.
    if (request.cutoff && request.cutoff->descending) std::ranges::reverse(segments_);
  }

  [[nodiscard]] size_t useful_readers() const override {
    return probes_ && probes_->entries.size() == 1
               ? 1
               : std::clamp<uint64_t>(table.rows().live_rows() / kBatchRows, 1, request.max_readers);
  }
  [[nodiscard]] std::unique_ptr<connectors::Reader> make_reader() override;

  // A segment that has one more morsel for the caller; null at the end.
  std::shared_ptr<OpenSegment> claim_morsel() {
    const std::scoped_lock lock(mutex_);
    while (!current_ || !current_->scan->has_morsel(claimed_ - current_->first_morsel)) {
      if (next_segment_ == segments_.size()) return nullptr;
      current_ = open(*segments_[next_segment_]);
      ++next_segment_;
      if (current_) current_->first_morsel = claimed_;
    }
    ++claimed_;
    return current_;
  }

  const StoredTable& table;
  const ScanRequest request;

 private:
  [[nodiscard]] std::optional<Selection> indexed_rows(const Part& part) const {
    const auto index = probes_ ? part.find_index(table.shape().columns, {probes_->key}) : nullptr;
    if (!index) return std::nullopt;
    Selection rows;
    try {
      index->match(probes_->entries, [&](KeyEntry /*probe*/, KeyEntry found) { rows.push_back(row_in(found)); });
    } catch (const KeyIndex::Damaged&) {
      return std::nullopt;
    }
    std::ranges::sort(rows);
    rows.erase(std::ranges::unique(rows).begin(), rows.end());
    return rows;
  }

  // Null if none of its rows can pass.
  [[nodiscard]] std::shared_ptr<OpenSegment> open(const Segment& segment) const {
    check_interrupts();
    const std::vector<Column>& columns = table.shape().columns;
    for (const Filter& filter : request.filters) {
      if (!may_pass(segment.part->summary(columns, filter.column), filter)) return nullptr;
    }
    std::optional<Selection> wanted = indexed_rows(*segment.part);
    if (wanted && wanted->empty()) return nullptr;
    auto opened =
        std::make_shared<OpenSegment>(OpenSegment{segment, segment.part->table(columns), nullptr, std::move(wanted)});
    const auto compares_alike = [&](size_t column) {
      return !table.is_row_id(column) && !columns[column].type.has_key() &&
             opened->table->describe().columns[column].type == columns[column].type;
    };
    ScanRequest own{
        .columns = request.columns, .max_readers = request.max_readers, .cancellation = request.cancellation};
    // The id is never asked of the part, but the others keep their positions.
    std::ranges::replace(own.columns, columns.size(), 0);
    if (columns.empty()) own.columns.clear();
    std::ranges::copy_if(request.filters, std::back_inserter(own.filters), [&](const Filter& filter) {
      return compares_alike(filter.column) && opened->table->support(filter) != connectors::Support::kNone;
    });
    if (request.cutoff && compares_alike(request.cutoff->column)) own.cutoff = request.cutoff;
    opened->scan = opened->table->scan(own, *memory_);
    return opened;
  }

  std::shared_ptr<MemoryAccount> memory_;
  std::optional<KeyProbes> probes_;
  std::vector<const Segment*> segments_;
  std::mutex mutex_;
  size_t next_segment_ = 0;
  std::shared_ptr<OpenSegment> current_;
  uint64_t claimed_ = 0;
};

class StoredReader final : public connectors::Reader {
 public:
  explicit StoredReader(StoredScan& scan) : scan_(scan) {}

  [[nodiscard]] std::optional<uint64_t> next_morsel() override {
    const std::shared_ptr<OpenSegment> claimed = scan_.claim_morsel();
    if (claimed != open_) {
      reader_.reset();
      open_ = claimed;
      if (open_) reader_ = open_->scan->make_reader();
    }
    if (!open_) return std::nullopt;
    const uint64_t morsel = open_->first_morsel + reader_->next_morsel().value();
    first_ = reader_->first_row();
    size_ = 0;
    return morsel;
  }

  [[nodiscard]] size_t next_rows() override {
    do {
      first_ += size_;
      size_ = reader_->next_rows();
    } while (size_ > 0 && !choose_rows());
    return size_ > 0 && !is_whole_ ? chosen_.size() : size_;
  }

  [[nodiscard]] Vector column(size_t position, std::optional<Rows> rows) override {
    if (!is_whole_ && rows) {
      picked_.resize(rows->size());
      std::ranges::transform(*rows, picked_.begin(), [&](uint32_t row) { return chosen_[row]; });
    }
    if (!is_whole_) rows = rows ? picked_ : chosen_;
    const size_t column = scan_.request.columns[position];
    if (!scan_.table.is_row_id(column))
      return in_type(reader_->column(position, rows), scan_.table.shape().columns[column].type);
    const Rows own = rows.value_or(all_rows(size_));
    Vector ids(TypeId::kBigint, own.size());
    std::ranges::transform(own, ids.mutable_data<RowId>(),
                           [&](uint32_t row) { return open_->segment.first_row + first_ + row; });
    return ids;
  }

 private:
  // False if there is none.
  bool choose_rows() {
    const Segment& segment = open_->segment;
    const RowSet& deleted = scan_.table.rows().deleted;
    const RowId first = segment.first_row + first_;
    chosen_.clear();
    is_whole_ = false;
    if (const std::optional<Selection>& wanted = open_->wanted) {
      for (auto row = std::ranges::lower_bound(*wanted, first_); row != wanted->end() && *row < first_ + size_; ++row) {
        if (!deleted.contains(segment.first_row + *row)) chosen_.push_back(*row - first_);
      }
      return !chosen_.empty();
    }
    is_whole_ = segment.live_rows == segment.part->rows() || deleted.count(first, first + size_) == 0;
    if (is_whole_) return true;
    const Rows all = all_rows(size_);
    size_t next = 0;
    const auto choose_until = [&](RowId row) {
      chosen_.insert(chosen_.end(), all.begin() + static_cast<ptrdiff_t>(next),
                     all.begin() + static_cast<ptrdiff_t>(row - first));
      next = row - first + 1;
    };
    deleted.for_each(first, first + size_, choose_until);
    choose_until(first + size_);
    return !chosen_.empty();
  }

  StoredScan& scan_;
  std::shared_ptr<OpenSegment> open_;
  std::unique_ptr<connectors::Reader> reader_;
  uint64_t first_ = 0;  // the part's current rows
  size_t size_ = 0;
  bool is_whole_ = true;  // or else only those that are chosen
  Selection chosen_;
  Selection picked_;
};

std::unique_ptr<connectors::Reader> StoredScan::make_reader() { return std::make_unique<StoredReader>(*this); }

}  // namespace

std::unique_ptr<connectors::Scan> make_stored_scan(const StoredTable& table, const ScanRequest& request,
                                                   MemoryAccount& memory) {
  return std::make_unique<StoredScan>(table, request, memory);
}

}  // namespace tenon::storage
