#include "connectors/csv/table.h"

#include <map>
#include <mutex>

#include "connectors/csv/inference.h"
#include "connectors/csv/scan.h"
#include "connectors/source_names.h"

namespace tenon::connectors::csv {
namespace {

std::vector<std::string> field_names(const Layout& layout) {
  std::vector<std::string> names = layout.names;
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i].empty()) names[i] = fmt::format("column{}", i + 1);
  }
  make_names_unique(names);
  return names;
}

std::vector<ColumnFormat> own_columns(const Layout& layout, const Sample& sample) {
  std::vector<ColumnFormat> formats;
  for (const std::string& name : field_names(layout)) {
    formats.push_back({.column = {name}, .field = static_cast<uint32_t>(formats.size())});
  }
  // A delimiter at the end of each line makes no column, where it is certain that no value is lost.
  while (formats.size() > 1 && layout.has_header && layout.names[formats.back().field].empty() &&
         sample.is_whole_file() && has_no_value(sample, formats.back().field)) {
    formats.pop_back();
  }
  return formats;
}

// By name where the header has them all. Otherwise by position, unless a name says that this would be wrong.
std::vector<ColumnFormat> declared_columns(const Layout& layout, const std::vector<Column>& declared,
                                           const std::string& source) {
  const std::vector<std::string> names = field_names(layout);
  bool all_named = layout.has_header;
  bool in_place = declared.size() == names.size();
  for (size_t i = 0; i < declared.size() && layout.has_header; ++i) {
    const std::optional<size_t> field = match_name(declared[i].name, names);
    all_named &= field.has_value();
    in_place &= field.value_or(i) == i;
  }
  if (!layout.has_header && !in_place) {
    throw Error(SqlState::kBadFileFormat, "{} has {} columns, but {} are declared", source, names.size(),
                declared.size());
  }
  std::vector<ColumnFormat> formats;
  for (const Column& column : declared) {
    const size_t field = in_place && !all_named ? formats.size() : find_column(column.name, names, source);
    formats.push_back({.column = column, .field = static_cast<uint32_t>(field), .inferred = false});
  }
  return formats;
}

class CsvTable final : public Table {
 public:
  CsvTable(FileName name, const CsvOptions& options, const std::vector<Column>& declared)
      : name_(std::move(name)), morsel_bytes_(options.morsel_bytes) {
    const std::string source = fmt::format("file \"{}\"", name_.shown);
    const auto memory = std::make_shared<MemoryAccount>("the sample of " + source);
    const File file(name_);
    stamp_ = file.stamp();
    layout_ = detect_layout(file, options, *memory);
    if (layout_.names.empty()) {
      if (declared.empty()) {
        throw Error(SqlState::kBadFileFormat, "{} is empty", source).hint("It needs a header, or declared columns.");
      }
      layout_.names.resize(declared.size());
    }
    const Sample sample(file, layout_, *memory);
    formats_ = declared.empty() ? own_columns(layout_, sample) : declared_columns(layout_, declared, source);

    std::vector<std::string> names;
    for (const ColumnFormat& format : formats_) names.push_back(format.column.name);
    for (const Column& typed : options.types) {
      ColumnFormat& format = formats_[find_column(typed.name, names, source)];
      if (!format.inferred) {
        throw Error(SqlState::kDuplicateColumn, "the type of column \"{}\" is given more than once", typed.name);
      }
      format.column.type = typed.type;
      format.inferred = false;
    }
    infer_formats(sample, layout_, options, formats_);

    for (const ColumnFormat& format : formats_) facts_.columns.push_back(format.column);
    facts_.estimated_rows = sample.estimated_rows();
    Ordering ordering;
    for (const SortKey& key : options.sorted_by)
      ordering.push_back({find_column(key.column, names, source), key.descending});
    if (!ordering.empty()) facts_.orderings.push_back(std::move(ordering));
    sample_ = sample.to_batch(formats_);
  }

  [[nodiscard]] const TableFacts& describe() const override { return facts_; }
  [[nodiscard]] const Batch& sample() const override { return sample_; }

  [[nodiscard]] std::unique_ptr<Scan> scan(const ScanRequest& request, MemoryAccount& memory) const override {
    // The buffers of one scan take about a sixteenth of the memory limit at most.
    const size_t share = std::max(MemoryBudget::limit() / 32 / request.max_readers, 16 * kKilobyte);
    ScanPlan plan{.file = std::make_unique<File>(name_),
                  .layout = layout_,
                  .morsel_bytes = std::min(morsel_bytes_, share),
                  .max_readers = request.max_readers,
                  .cancellation = request.cancellation};
    plan.file->check_unchanged_since(stamp_);
    for (const size_t column : request.columns) {
      ColumnFormat& format = plan.formats.emplace_back(formats_[column]);
      if (format.order_in_doubt) format.date_order = settled_order(plan, format, memory);
    }
    return make_scan(std::move(plan), memory);
  }

 private:
  // Left until a statement reads the column, since it may take a pass over the whole file.
  std::optional<DateOrder> settled_order(const ScanPlan& plan, const ColumnFormat& format,
                                         MemoryAccount& memory) const {
    const std::scoped_lock lock(mutex_);
    if (!settled_orders_.contains(format.field)) {
      Chunk chunk(*plan.file, layout_.dialect, memory);
      settled_orders_[format.field] = search_date_order(chunk, *plan.file, layout_, format, plan.cancellation.get());
    }
    return settled_orders_[format.field];
  }

  FileName name_;
  size_t morsel_bytes_;
  FileStamp stamp_;
  Layout layout_;
  std::vector<ColumnFormat> formats_;
  TableFacts facts_;
  Batch sample_;
  mutable std::mutex mutex_;
  mutable std::map<uint32_t, std::optional<DateOrder>> settled_orders_;
};

}  // namespace

std::shared_ptr<const Table> open_table(const FileName& name, const CsvOptions& options,
                                        const std::vector<Column>& declared) {
  return std::make_shared<CsvTable>(name, options, declared);
}

}  // namespace tenon::connectors::csv
