#include "connectors/csv/table.h"

#include <map>
#include <mutex>

#include "connectors/csv/inference.h"
#include "connectors/csv/margins.h"
#include "connectors/csv/scan.h"
#include "connectors/files/scratch_file.h"
#include "connectors/rejects.h"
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
    formats.push_back({.column = {name}, .field = layout.first_field + static_cast<uint32_t>(formats.size())});
  }
  // A delimiter at the end of each line makes no column, where it is certain that no value is lost.
  while (formats.size() > 1 && layout.has_header && layout.names[formats.size() - 1].empty() &&
         sample.is_whole_file() && has_no_value(sample, formats.back().field)) {
    formats.pop_back();
  }
  return formats;
}

// By name where the header has them all, and otherwise by the names that `header_names` gives, if it does.
std::vector<ColumnFormat> declared_columns(const Layout& layout, const std::vector<Column>& declared,
                                           const std::vector<std::string>& header_names, const std::string& source) {
  const std::vector<std::string> names = field_names(layout);
  if (!layout.has_header && declared.size() != names.size()) {
    throw Error(SqlState::kBadFileFormat, "{} has {} columns, but {} are declared", source, names.size(),
                declared.size());
  }
  const bool are_all_named =
      std::ranges::all_of(declared, [&](const Column& column) { return match_name(column.name, names).has_value(); });
  const std::vector<std::string> wanted =
      are_all_named || header_names.empty() ? match_declared(declared, names) : header_names;
  std::vector<ColumnFormat> formats;
  for (const Column& column : declared) {
    const size_t place = formats.size();
    const size_t field =
        layout.has_header ? find_column(wanted.empty() ? column.name : wanted[place], names, source) : place;
    formats.push_back(
        {.column = column, .field = layout.first_field + static_cast<uint32_t>(field), .inferred = false});
  }
  return formats;
}

// All that a table is made from.
struct Recipe {
  FileName name;
  CsvOptions options;
  std::vector<Column> declared;
  std::optional<Layout> layout;
  std::optional<FileStamp> stamp;
  std::vector<uint64_t> odd_records;                     // that a check has found, and that the sample must now hold
  std::vector<Column> retyped;                           // to agree with other files
  std::optional<std::vector<std::string>> margin_notes;  // once they are trimmed
};

class CsvTable final : public FileTable {
 public:
  explicit CsvTable(Recipe recipe) : recipe_(std::move(recipe)) {
    const std::string source = fmt::format("file \"{}\"", recipe_.name.shown);
    const auto memory = std::make_shared<MemoryAccount>("the sample of " + source);
    const File file(recipe_.name);
    if (recipe_.stamp) file.check_unchanged_since(*recipe_.stamp);
    recipe_.stamp = file.stamp();
    scratch_bytes = recipe_.name.copy ? file.size() : 0;
    Layout& layout =
        recipe_.layout ? *recipe_.layout : recipe_.layout.emplace(detect_layout(file, recipe_.options, *memory));
    if (layout.names.empty()) {
      if (recipe_.declared.empty()) {
        throw Error(SqlState::kBadFileFormat, "{} is empty", source).hint("It needs a header, or declared columns.");
      }
      layout.names.resize(recipe_.declared.size());
    }
    // A JSON record is always data.
    if (!recipe_.margin_notes && layout.only_strings.empty())
      recipe_.margin_notes = trim_margins(recipe_.name, layout, recipe_.options, *memory);
    if (recipe_.margin_notes) facts_.notes = *recipe_.margin_notes;
    const std::unique_ptr<File> data = open_file();
    const Sample sample(*data, layout, recipe_.odd_records, *memory);
    formats_ = recipe_.declared.empty()
                   ? own_columns(layout, sample)
                   : declared_columns(layout, recipe_.declared, recipe_.options.header_names, source);
    std::vector<std::string> names;
    for (const ColumnFormat& format : formats_) names.push_back(format.column.name);
    settle_types(sample, names, source);

    for (const ColumnFormat& format : formats_) {
      facts_.columns.push_back(format.column);
      is_checked_.push_back(sample.is_whole_file() || !format.inferred || format.column.type.id == TypeId::kText ||
                            format.column.type.is_json());
    }
    facts_.estimated_rows = sample.estimated_rows();
    Ordering ordering;
    for (const SortKey& key : recipe_.options.sorted_by)
      ordering.push_back({find_column(key.column, names, source), key.descending});
    if (!ordering.empty()) facts_.orderings.push_back(std::move(ordering));
    if (recipe_.options.keeps_sample) sample_ = sample.to_batch(formats_);
  }

  [[nodiscard]] const TableFacts& describe() const override { return facts_; }
  [[nodiscard]] const Batch& sample() const override { return sample_; }
  [[nodiscard]] bool is_untyped(size_t column) const override { return is_untyped_[column]; }

  [[nodiscard]] std::shared_ptr<const FileTable> retyped(const std::vector<Column>& columns) const override {
    Recipe recipe = recipe_;
    recipe.retyped.insert(recipe.retyped.end(), columns.begin(), columns.end());
    return std::make_shared<CsvTable>(std::move(recipe));
  }

  [[nodiscard]] std::unique_ptr<Scan> scan(const ScanRequest& request, MemoryAccount& memory) const override {
    // The buffers of one scan take about a sixteenth of the memory limit at most.
    const size_t share = std::max(MemoryBudget::limit() / 32 / request.max_readers, 16 * kKilobyte);
    ScanPlan plan{.file = open_file(),
                  .layout = *recipe_.layout,
                  .morsel_bytes = std::min(recipe_.options.morsel_bytes, share),
                  .max_readers = request.max_readers,
                  .cancellation = request.cancellation};
    const FilePass pass{*plan.file, plan.layout, request.cancellation.get()};
    const std::scoped_lock lock(mutex_);
    for (const size_t column : request.columns) plan.formats.push_back(settled_format(pass, column));
    if (recipe_.options.rejects_as && request.rejects != nullptr) {
      plan.rejects = request.rejects;
      plan.rejects->expect(plan.table = *recipe_.options.rejects_as);
      for (size_t column = 0; column < formats_.size(); ++column) {
        if (!formats_[column].inferred) plan.declared.push_back(settled_format(pass, column));
      }
    }
    return make_scan(std::move(plan), memory);
  }

  [[nodiscard]] uint64_t unchecked_bytes(std::span<const size_t> columns) const override {
    const std::scoped_lock lock(mutex_);
    return unchecked(columns).empty() ? 0 : recipe_.stamp->size;
  }

  // A value that does not fit joins the sample, and the types are inferred again.
  void check_types(std::span<const size_t> wanted, const Cancellation& cancellation) const override {
    const std::scoped_lock lock(mutex_);
    const std::vector<size_t> columns = unchecked(wanted);
    if (columns.empty() || corrected_) return;
    const std::unique_ptr<File> file = open_file();
    const FilePass pass{*file, *recipe_.layout, &cancellation};
    std::vector<ColumnFormat> formats;
    for (const size_t column : columns) formats.push_back(settled_format(pass, column));
    const std::vector<std::optional<uint64_t>> offsets = search_odd_records(pass, formats);
    Recipe recipe = recipe_;
    for (size_t i = 0; i < columns.size(); ++i) {
      is_checked_[columns[i]] = true;
      if (offsets[i]) recipe.odd_records.push_back(*offsets[i]);
    }
    if (recipe.odd_records == recipe_.odd_records) return;
    const auto table = std::make_shared<CsvTable>(std::move(recipe));
    // What no type makes right, such as a date in doubt, is left for the scan to report.
    if (table->formats_ == formats_) return;
    table->identity = identity;
    for (size_t i = 0; i < formats_.size(); ++i) {
      if (table->formats_[i] == formats_[i]) table->is_checked_[i] = is_checked_[i];
    }
    table->check_types(wanted, cancellation);
    corrected_ = table;
  }

  [[nodiscard]] std::shared_ptr<const Table> corrected() const override {
    const std::scoped_lock lock(mutex_);
    return corrected_;
  }

 private:
  void settle_types(const Sample& sample, const std::vector<std::string>& names, const std::string& source) {
    for (const Column& typed : recipe_.options.types) {
      if (recipe_.options.is_one_of_many && !match_name(typed.name, names)) continue;
      ColumnFormat& format = formats_[find_column(typed.name, names, source)];
      if (!format.inferred) {
        throw Error(SqlState::kDuplicateColumn, "the type of column \"{}\" is given more than once", typed.name);
      }
      format.column.type = typed.type;
      format.inferred = false;
    }
    infer_formats(sample, *recipe_.layout, recipe_.options, formats_);
    for (const ColumnFormat& format : formats_)
      is_untyped_.push_back(format.inferred && has_no_value(sample, format.field));
    for (const Column& typed : recipe_.retyped) {
      const size_t column = find_column(typed.name, names, source);
      if (typed.type.id == TypeId::kText || is_untyped_[column]) formats_[column].column.type = typed.type;
    }
  }

  [[nodiscard]] std::unique_ptr<File> open_file() const {
    auto file = std::make_unique<File>(recipe_.name);
    file->check_unchanged_since(*recipe_.stamp);
    return file;
  }

  [[nodiscard]] std::vector<size_t> unchecked(std::span<const size_t> columns) const {
    std::vector<size_t> left;
    std::copy_if(columns.begin(), columns.end(), std::back_inserter(left),
                 [&](size_t column) { return !is_checked_[column]; });
    return left;
  }

  // The order of dates is left until a statement reads the column, since it may take a pass over the whole file.
  [[nodiscard]] ColumnFormat settled_format(const FilePass& pass, size_t column) const {
    ColumnFormat format = formats_[column];
    if (!format.order_in_doubt) return format;
    if (!settled_orders_.contains(column)) settled_orders_.emplace(column, search_date_order(pass, format));
    format.date_order = settled_orders_[column];
    return format;
  }

  Recipe recipe_;
  std::vector<ColumnFormat> formats_;
  std::vector<bool> is_untyped_;
  TableFacts facts_;
  Batch sample_;
  mutable std::mutex mutex_;
  mutable std::map<size_t, std::optional<DateOrder>> settled_orders_;
  mutable std::vector<bool> is_checked_;
  mutable std::shared_ptr<const Table> corrected_;
};

}  // namespace

std::vector<std::string> match_declared(const std::vector<Column>& declared, const std::vector<std::string>& names) {
  std::vector<std::string> matched;
  bool is_in_place = declared.size() == names.size();
  for (size_t i = 0; i < declared.size(); ++i) {
    const std::optional<size_t> field = match_name(declared[i].name, names);
    if (field) matched.push_back(names[*field]);
    is_in_place &= field.value_or(i) == i;
  }
  if (matched.size() == declared.size()) return matched;
  return is_in_place ? names : std::vector<std::string>();
}

std::shared_ptr<const FileTable> open_table(const FileName& name, const CsvOptions& options,
                                            const std::vector<Column>& declared,
                                            const std::optional<Layout>& known_layout) {
  return std::make_shared<CsvTable>(Recipe{name, options, declared, known_layout});
}

}  // namespace tenon::connectors::csv
