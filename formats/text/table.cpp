#include "formats/text/table.h"

#include <map>
#include <mutex>

#include "formats/text/columns.h"
#include "formats/text/hot_scan.h"
#include "formats/text/inference.h"
#include "formats/text/margins.h"
#include "formats/text/morsels.h"
#include "formats/text/ragged_rows.h"
#include "formats/text/scan.h"
#include "formats/text/text_label.h"
#include "source/rejects.h"
#include "source/source_names.h"

namespace tenon::connectors::text {
namespace {

// All that a table is made from.
struct TableInputs {
  RecordFile source;
  TextOptions options;
  std::vector<Column> declared;
  Misfits misfits;
  std::vector<Column> retyped;  // to agree with other files
  bool is_trimmed = false;      // of its margins
  bool is_end_seen = false;     // which that of a long stream is not at first
};

// Moves the layout past what is no row, and returns the sample of the rest.
Sample settle_layout(TableInputs& recipe, const File& file, MemoryAccount& memory) {
  RecordFile& source = recipe.source;
  std::optional<Sample> sample(std::in_place, source, file, memory);
  if (!source.is_grid) recipe.is_end_seen = recipe.is_trimmed = true;
  const auto shows = [&](const auto& piece) { return shows_margins(*piece, source.layout, sample->is_whole_file()); };
  const bool sees_end = !recipe.is_end_seen && file.known_end();
  if (!recipe.is_trimmed && (recipe.options.totals_row == true || std::ranges::any_of(sample->pieces(), shows) ||
                             (sees_end && ends_in_margins(source, file, memory)))) {
    source.layout = trim_margins(source, file, recipe.options, memory);
    recipe.is_trimmed = true;
    sample.emplace(source, file, memory);
  }
  recipe.is_end_seen |= sees_end || recipe.is_trimmed;
  if (source.delimiter && allow_ragged_rows(*sample, recipe.options, source.layout))
    sample.emplace(source, file, memory);
  return *std::move(sample);
}

std::string style_of(const ColumnFormat& format) {
  std::string style = format.column.type.name();
  const NumberStyle& numbers = format.numbers;
  if (format.column.type.is_any_number()) {
    if (numbers.marks != Marks())
      style += numbers.marks.decimal == ',' && !format.column.type.is_integer() ? ", with a decimal comma"
               : numbers.marks.groups                                           ? ", with marks of thousands"
                                                                                : "";
    if (!numbers.currency.empty()) style += ", in " + numbers.currency;
    if (numbers.is_percent) style += ", from per cent";
  } else if (format.dates.order && format.column.type.storage() != Storage::kText &&
             format.column.type.id != TypeId::kBoolean) {
    style += format.dates.starts_with_year                 ? ", year first"
             : *format.dates.order == DateOrder::kDayFirst ? ", day first"
                                                           : ", month first";
  }
  return style;
}

class TextTable final : public FileTable {
 public:
  TextTable(TableInputs recipe, const File& file) : recipe_(std::move(recipe)) {
    const std::string shown = fmt::format("file \"{}\"", file.name());
    const auto memory = std::make_shared<MemoryAccount>("the sample of " + shown);
    const Sample sample = settle_layout(recipe_, file, *memory);
    const RecordFile& source = recipe_.source;
    scratch_bytes = source.name.copy ? file.size() : 0;
    text_bytes_ = file.estimated_end();
    sampled_bytes = sample.is_whole_file() ? 0 : text_bytes_;
    is_end_seen_ = recipe_.is_end_seen;
    is_trimmed_ = recipe_.is_trimmed || sample.is_whole_file() || recipe_.options.totals_row == false;
    formats_ = list_columns(source, sample, recipe_.declared, recipe_.options);
    reasons_ = infer_formats(source, sample, recipe_.misfits, recipe_.options, formats_);
    const std::vector<std::string> names = names_of(formats_);
    for (const Column& typed : recipe_.retyped) retype(formats_[find_column(typed.name, names, shown)], typed.type);

    is_checked_ = std::vector<std::atomic<bool>>(formats_.size());
    for (const ColumnFormat& format : formats_) {
      is_checked_[facts_.columns.size()] =
          !source.open_surveyed && (sample.is_whole_file() || !format.may_misfit() ||
                                    (!source.surveyed.empty() && source.surveyed[format.field].is_complete));
      facts_.columns.push_back(format.column);
      facts_.traits.push_back(format.traits);
    }
    facts_.takes_any_column = formats_.empty() && sample.estimated_rows() == 0;
    facts_.estimated_rows = sample.estimated_rows();
    facts_.orderings = orderings_of(recipe_.options.sorted_by, names, shown);
    for (const Remark& remark : source.layout.remarks) {
      if (remark.notice.empty()) continue;
      facts_.notes.push_back((remark.offset ? sample.pieces()[0]->place_at(*remark.offset) : shown) + ' ' +
                             remark.notice);
    }
    if (recipe_.options.keeps_sample) sample_ = sample.to_batch(formats_);
  }

  [[nodiscard]] const TableFacts& describe() const override { return facts_; }
  [[nodiscard]] Vector sample(size_t column) const override { return sampled_column(sample_, column); }
  [[nodiscard]] size_t sample_bytes() const override { return sample_.byte_size(); }

  [[nodiscard]] std::shared_ptr<const FileTable> retyped(const std::vector<Column>& columns) const override {
    TableInputs recipe = recipe_;
    recipe.retyped.insert(recipe.retyped.end(), columns.begin(), columns.end());
    return remade(std::move(recipe));
  }

  [[nodiscard]] std::unique_ptr<Scan> scan(const ScanRequest& request, MemoryAccount& memory) const override {
    const bool may_be_hot = HotColumns::is_for_all_files() && !recipe_.options.rejects_as && !request.columns.empty() &&
                            unchecked_bytes(request.columns) == 0 && !may_hold_totals();
    std::unique_ptr<Scan> hot =
        may_be_hot
            ? scan_hot_columns(*this, hot_, request, [&](const ScanRequest& whole) { return scan_file(whole, memory); })
            : nullptr;
    return hot ? std::move(hot) : scan_file(request, memory);
  }

  [[nodiscard]] std::unique_ptr<Scan> scan_file(const ScanRequest& request, MemoryAccount& memory) const {
    // The buffers of one scan take about a sixteenth of the memory limit at most.
    const size_t share = std::max(MemoryBudget::limit() / 32 / request.max_readers, 16 * kKilobyte);
    const Layout& layout = recipe_.source.layout;
    ScanPlan plan{.source = recipe_.source,
                  .morsel_bytes = std::min({kUsualMorselBytes, recipe_.options.most_morsel_bytes, share,
                                            layout.affordable_bytes(layout.width())}),
                  .max_readers = request.max_readers,
                  .cancellation = request.cancellation};
    for (const size_t column : request.columns) {
      if (!is_checked_[column]) plan.unchecked.push_back(plan.formats.size());
      plan.formats.push_back(settled_format(column));
    }
    if (recipe_.options.rejects_as && request.rejects != nullptr) {
      plan.rejects = request.rejects;
      plan.rejects->expect(plan.table = *recipe_.options.rejects_as);
      for (size_t column = 0; column < formats_.size(); ++column) {
        if (!formats_[column].traits.is_inferred) plan.declared.push_back(settled_format(column));
      }
    }
    plan.on_all_checked = [this, columns = request.columns, skips_rows = plan.rejects != nullptr] {
      for (const size_t column : columns) is_checked_[column] = is_checked_[column] || !skips_rows;
      are_columns_confirmed_ = is_trimmed_ = true;
      note_whole_scan(hot_, columns);
    };
    if (!is_end_seen_)
      plan.check_end = [this](const File& file) { throw_if_corrected([&] { return without_margins_at_end(file); }); };
    if (!is_trimmed_) plan.check_margins = [this] { throw_if_corrected([this] { return without_margins(); }); };
    return make_scan(std::move(plan), memory);
  }

  [[nodiscard]] uint64_t unchecked_bytes(std::span<const size_t> columns) const override {
    return unchecked(columns).empty() && is_end_seen_ && !has_guessed_columns() ? 0 : text_bytes_;
  }

  [[nodiscard]] bool may_hold_totals() const override { return !is_trimmed_; }

  [[nodiscard]] bool has_guessed_columns() const override {
    return recipe_.source.open_surveyed && !are_columns_confirmed_;
  }

  // A value that does not fit joins the sample, and the types are inferred again.
  void check_types(std::span<const size_t> wanted, const Cancellation& /*cancellation*/) const override {
    const std::scoped_lock lock(check_mutex_);
    if (unchecked_bytes(wanted) == 0 || corrected()) return;
    if (recipe_.source.open_surveyed) {
      const auto surveyed = std::const_pointer_cast<FileTable>(recipe_.source.open_surveyed());
      surveyed->identity = identity;
      if (std::ranges::equal(surveyed->describe().columns, facts_.columns, {}, &Column::name, &Column::name))
        are_columns_confirmed_ = true;
      return correct_to(surveyed);
    }
    const std::vector<size_t> columns = unchecked(wanted);
    std::vector<ColumnFormat> formats;
    for (const size_t column : columns) formats.push_back(settled_format(column));
    std::shared_ptr<TextTable> table;
    const auto at_end = [&](const File& file) { table = without_margins_at_end(file); };
    bool shows_margin = false;
    const Misfits found =
        search_misfits(recipe_.source, formats, is_end_seen_ ? std::function<void(const File&)>() : at_end,
                       is_trimmed_ ? nullptr : &shows_margin);
    if (!table && shows_margin) table = without_margins();
    if (!table) table = with_misfits(columns, found);
    if (!table) return;
    table->check_types(wanted, {});
    correct_to(std::move(table));
  }

  [[nodiscard]] std::shared_ptr<const Table> corrected() const override {
    const std::scoped_lock lock(corrected_mutex_);
    return corrected_;
  }

  [[nodiscard]] std::string reason_for_type(size_t column) const override {
    const Witness& reason = reasons_[column];
    const std::string& name = formats_[column].column.name;
    if (!reason) return fmt::format("file \"{}\" has no value in column \"{}\"", recipe_.source.name.shown, name);
    const Places places(recipe_.source);
    return fmt::format("{}, column \"{}\" has \"{}\"", places.chunk->place_at(reason.offset), name,
                       excerpt(reason.text));
  }

  [[nodiscard]] std::vector<Finding> findings() const override {
    const Places places(recipe_.source);
    const auto line_at = [&](std::optional<uint64_t> offset) {
      return offset ? std::optional(places.chunk->line_at(*offset)) : std::nullopt;
    };
    const Layout layout = recipe_.is_trimmed ? recipe_.source.layout : with_repeated_headers(places);
    std::vector<Finding> found;
    for (const Remark& remark : layout.remarks)
      found.push_back({remark.what, remark.value, line_at(remark.offset), remark.why});
    for (size_t i = 0; i < formats_.size(); ++i) {
      const Witness& reason = reasons_[i];
      const std::string why = !formats_[i].traits.is_inferred ? "it is declared"
                              : reason                        ? fmt::format("it has \"{}\"", excerpt(reason.text))
                                                              : "it has no value";
      found.push_back({"column " + formats_[i].column.name, style_of(settled_format(i)),
                       line_at(reason ? std::optional(reason.offset) : std::nullopt), why});
    }
    return found;
  }

 private:
  // What it takes to tell the line of an offset.
  struct Places {
    explicit Places(const RecordFile& source)
        : file(source.open()), chunk(source.make_chunk(*file, source.layout, {}, *memory)) {}

    std::shared_ptr<MemoryAccount> memory = std::make_shared<MemoryAccount>("describing a file");
    std::unique_ptr<File> file;
    std::unique_ptr<Chunk> chunk;
  };

  // Scans pass over those without a word.
  [[nodiscard]] Layout with_repeated_headers(const Places& places) const {
    Layout layout = recipe_.source.layout;
    TextOptions options = recipe_.options;
    options.totals_row = false;
    options.skip = 0;
    const Layout trimmed = trim_margins(recipe_.source, *places.file, options, *places.memory);
    for (const Remark& remark : trimmed.remarks) {
      if (remark.what == "repeated header") layout.remarks.push_back(remark);
    }
    return layout;
  }

  static void retype(ColumnFormat& format, const Type& type) {
    if (type.id != TypeId::kText && !format.traits.is_untyped) return;
    // Any value in a column that had none still calls for a type of its own.
    format = {{format.column.name, type}, format.field, format.traits, format.nulls, {}, false, false, format.dates};
  }

  [[nodiscard]] std::shared_ptr<TextTable> remade(TableInputs recipe) const {
    recipe.is_end_seen |= is_end_seen_;
    const std::unique_ptr<File> file = recipe.source.open();
    auto table = std::make_shared<TextTable>(std::move(recipe), *file);
    table->identity = identity;
    return table;
  }

  void correct_to(std::shared_ptr<const Table> table) const {
    const std::scoped_lock lock(corrected_mutex_);
    corrected_ = std::move(table);
  }

  // Null if that changes nothing. What no type makes right, such as a date in doubt, is left for the scan to report.
  [[nodiscard]] std::shared_ptr<TextTable> with_misfits(std::span<const size_t> columns, const Misfits& found) const {
    TableInputs recipe = recipe_;
    recipe.misfits.resize(recipe.source.layout.width());
    for (size_t i = 0; i < columns.size(); ++i) {
      std::vector<Witness>& known = recipe.misfits[formats_[columns[i]].field];
      known.insert(known.end(), found[i].begin(), found[i].end());
    }
    const bool has_misfit = std::ranges::any_of(found, [](const auto& own) { return !own.empty(); });
    std::shared_ptr<TextTable> table = has_misfit ? remade(std::move(recipe)) : nullptr;
    const auto stays = [&](size_t column) { return !table || table->formats_[column] == formats_[column]; };
    for (const size_t column : columns) is_checked_[column] = stays(column);
    if (!table || table->formats_ == formats_) return nullptr;
    for (size_t column = 0; column < formats_.size(); ++column) {
      if (stays(column)) table->is_checked_[column] = is_checked_[column].load();
    }
    return table;
  }

  // Null if every row is data.
  [[nodiscard]] std::shared_ptr<TextTable> without_margins() const {
    if (is_trimmed_) return nullptr;
    const auto memory = std::make_shared<MemoryAccount>(fmt::format("checking file \"{}\"", recipe_.source.name.shown));
    TableInputs recipe = recipe_;
    const Layout& before = recipe_.source.layout;
    recipe.source.layout = trim_margins(recipe_.source, *recipe_.source.open(), recipe.options, *memory);
    if (recipe.source.layout.data_end == before.data_end && recipe.source.layout.left_out == before.left_out) {
      is_trimmed_ = is_end_seen_ = true;
      return nullptr;
    }
    recipe.is_trimmed = true;
    recipe.misfits.clear();
    return remade(std::move(recipe));
  }

  // `file` has been read to its end.
  [[nodiscard]] std::shared_ptr<TextTable> without_margins_at_end(const File& file) const {
    const auto memory = std::make_shared<MemoryAccount>(fmt::format("checking file \"{}\"", file.name()));
    std::shared_ptr<TextTable> table =
        !is_end_seen_ && ends_in_margins(recipe_.source, file, *memory) ? without_margins() : nullptr;
    if (!table) is_end_seen_ = true;
    return table;
  }

  void throw_if_corrected(const std::function<std::shared_ptr<TextTable>()>& correct) const {
    const std::scoped_lock lock(check_mutex_);
    if (!corrected()) correct_to(correct());
    if (!corrected()) return;
    throw Error(SqlState::kBadFileFormat, "file \"{}\" has totals or notes among its rows", recipe_.source.name.shown)
        .detail("{}", kTypeWasInferred)
        .hint("Set the option totals_row to true to leave them out, or to false to keep them.");
  }

  [[nodiscard]] std::vector<size_t> unchecked(std::span<const size_t> columns) const {
    std::vector<size_t> left;
    std::ranges::copy_if(columns, std::back_inserter(left), [&](size_t column) { return !is_checked_[column]; });
    return left;
  }

  // The order of dates is left until a statement reads the column, since it may take a pass over the whole file.
  [[nodiscard]] ColumnFormat settled_format(size_t column) const {
    ColumnFormat format = formats_[column];
    if (!format.order_in_doubt) return format;
    const std::scoped_lock lock(orders_mutex_);
    if (!settled_orders_.contains(column)) settled_orders_.emplace(column, search_date_order(recipe_.source, format));
    format.dates.order = settled_orders_[column];
    return format;
  }

  TableInputs recipe_;
  std::vector<ColumnFormat> formats_;
  std::vector<Witness> reasons_;
  TableFacts facts_;
  Batch sample_;
  uint64_t text_bytes_;
  mutable std::vector<std::atomic<bool>> is_checked_;
  mutable std::atomic<bool> is_end_seen_;
  mutable std::atomic<bool> is_trimmed_;
  mutable std::atomic<bool> are_columns_confirmed_ = false;
  mutable HotColumns hot_;
  mutable std::mutex check_mutex_;
  mutable std::mutex orders_mutex_;
  mutable std::map<size_t, std::optional<DateOrder>> settled_orders_;
  mutable std::mutex corrected_mutex_;
  mutable std::shared_ptr<const Table> corrected_;
};

}  // namespace

std::shared_ptr<const FileTable> make_table(RecordFile source, const File& file, const Opening& opening) {
  source.stamp = file.stamp();
  Layout& layout = source.layout;
  if (layout.headings.empty() && source.is_grid) {
    if (opening.declared.empty()) {
      throw Error(SqlState::kBadFileFormat, "file \"{}\" is empty", file.name())
          .hint("It needs a header, or declared columns.");
    }
    layout.headings.resize(opening.declared.size());
    source.surveyed.clear();
  }
  if (!opening.parsed.decimal_mark && opening.parsed.dates == DateStyle()) take_label(file.label(), layout);
  layout.pads_short_rows |= opening.parsed.pads_short_rows.value_or(false);
  return std::make_shared<TextTable>(TableInputs{std::move(source), opening.parsed, opening.declared}, file);
}

}  // namespace tenon::connectors::text
