#include "connectors/files/united_table.h"

#include <map>
#include <mutex>

#include "connectors/files/united_columns.h"
#include "connectors/files/united_scan.h"
#include "core/in_parallel.h"
#include "core/interrupts.h"
#include "formats/text/columns.h"
#include "source/lazy_sample.h"
#include "source/source_names.h"
#include "source/value_range.h"

namespace tenon::connectors::files {
namespace {

constexpr size_t kSampledFiles = 8;
constexpr size_t kSampledRemoteFiles = 2;
constexpr size_t kMostKeptColumns = 4096;
// Each holds a descriptor.
constexpr size_t kMostKeptCopies = 16;
constexpr size_t kMostNotes = 8;

using Tables = std::map<size_t, std::shared_ptr<const FileTable>>;  // by file

class UnitedTable final : public Table {
 public:
  UnitedTable(std::shared_ptr<const Members> members, Shape shape, Tables kept)
      : members_(std::move(members)), shape_(std::move(shape)), kept_(std::move(kept)) {
    settle_columns(survey());
    for (const auto& [file, table] : kept_) {
      parts_.emplace(file, std::make_shared<Part>(*members_, file, table, facts_.columns));
      scratch_bytes += table->scratch_bytes;
    }
    facts_.orderings = text::orderings_of(shape_.sorted_by, column_names(facts_.columns), shape_.source);
  }

  [[nodiscard]] const TableFacts& describe() const override { return facts_; }
  [[nodiscard]] Vector sample(size_t column) const override {
    return sample_.get(column, [&] { return take_sample(column); });
  }
  [[nodiscard]] size_t sample_bytes() const override {
    size_t bytes = sample_.byte_size();
    for (const auto& [file, table] : kept_) bytes += table->sample_bytes();
    return bytes;
  }
  [[nodiscard]] bool has_remote_samples() const override { return kept_.begin()->second->has_remote_samples(); }
  void expect_samples(std::span<const size_t> columns) const override {
    for (const auto& [file, part] : parts_) {
      if (is_sampled(file)) part->table->expect_samples(own_columns(part->positions, columns));
    }
  }
  // Only while every file is at hand.
  [[nodiscard]] ColumnSummary summary(size_t column) const override {
    if (parts_.size() < file_count()) return {};
    std::optional<ColumnSummary> all;
    for (const auto& [file, part] : parts_) {
      const std::optional<size_t> own = part->positions[column];
      if (!own || part->table->describe().columns[*own].type != facts_.columns[column].type) return {};
      all = all ? combined(*all, part->table->summary(*own)) : part->table->summary(*own);
    }
    return all.value_or(ColumnSummary());
  }
  [[nodiscard]] Support support(const Filter& filter) const override {
    return can_skip_by(filter.column) ? Support::kLoose : Support::kNone;
  }
  [[nodiscard]] bool can_skip_by(size_t column) const override {
    return tallies_[column].can_skip || tallies_[column].files < file_count();
  }
  [[nodiscard]] std::unique_ptr<Scan> scan(const ScanRequest& request, MemoryAccount& memory) const override {
    const auto part = [this](size_t file) {
      const auto kept = parts_.find(file);
      return kept != parts_.end() ? kept->second : std::make_shared<Part>(*members_, file, open(file), facts_.columns);
    };
    return make_united_scan(
        {*members_, facts_.columns, is_constant_, part, [this](size_t file) { return parts_.contains(file); }}, request,
        memory);
  }

  [[nodiscard]] uint64_t unchecked_bytes(std::span<const size_t> columns) const override {
    if (are_checked(columns)) return 0;
    uint64_t bytes = 0;
    for (const auto& [file, unchecked] : in_doubt_) {
      const auto kept = parts_.find(file);
      bytes += kept != parts_.end() ? unchecked_bytes_of(*kept->second, columns) : unchecked;
    }
    return bytes;
  }

  [[nodiscard]] bool may_hold_totals() const override { return sampled_bytes > 0; }

  void check_types(std::span<const size_t> columns, const Cancellation& cancellation) const override {
    const std::scoped_lock lock(check_mutex_);
    if (corrected() || are_checked(columns)) return;
    Tables kept = kept_;
    for (const auto& [file, unchecked] : in_doubt_) {
      const auto part = parts_.find(file);
      if (part != parts_.end() && !part->second->table->corrected() && unchecked_bytes_of(*part->second, columns) == 0)
        continue;
      const std::shared_ptr<const FileTable> table = open(file);
      table->check_types(own_columns(match_columns(facts_.columns, table->describe().columns), columns), cancellation);
      if (table->corrected()) kept[file] = std::static_pointer_cast<const FileTable>(newest(table));
    }
    std::shared_ptr<UnitedTable> table;
    if (kept != kept_) {
      table = std::make_shared<UnitedTable>(members_, shape_, std::move(kept));
      table->identity = identity;
    }
    const UnitedTable& checked = table ? *table : *this;
    checked.are_ends_checked_ = true;
    for (const size_t column : columns) checked.is_checked_[column] = true;
    const std::scoped_lock corrected_lock(corrected_mutex_);
    corrected_ = std::move(table);
  }

  [[nodiscard]] std::shared_ptr<const Table> corrected() const override {
    const std::scoped_lock lock(corrected_mutex_);
    return corrected_;
  }

  [[nodiscard]] std::string reason_for_type(size_t column) const override {
    const std::shared_ptr<const FileTable> table = open(tallies_[column].deciding_file);
    const std::optional<size_t> own = match_columns(facts_.columns, table->describe().columns)[column];
    return own ? table->reason_for_type(*own) : "";
  }

  [[nodiscard]] std::vector<Finding> findings() const override {
    std::vector<Finding> found;
    for (size_t file = 0; file < file_count(); ++file) {
      if (members_->list.is_many)
        found.push_back({"file", members_->list.files[file].shown, {}, "the path matches it"});
      std::ranges::move(open(file)->findings(), std::back_inserter(found));
    }
    return found;
  }

 private:
  [[nodiscard]] size_t file_count() const { return members_->list.files.size(); }
  [[nodiscard]] bool is_sampled(size_t file) const {
    const size_t most =
        members_->list.base.is_remote() || is_url(members_->list.files[0].shown) ? kSampledRemoteFiles : kSampledFiles;
    return file % ((file_count() + most - 1) / most) == 0;
  }
  [[nodiscard]] std::shared_ptr<const FileTable> open(size_t file) const {
    check_interrupts();
    const auto kept = kept_.find(file);
    return kept != kept_.end() ? kept->second : members_->open(file, is_sampled(file));
  }

  static std::vector<size_t> own_columns(std::span<const std::optional<size_t>> positions,
                                         std::span<const size_t> columns) {
    std::vector<size_t> own;
    for (const size_t column : columns) {
      if (positions[column]) own.push_back(*positions[column]);
    }
    return own;
  }

  static uint64_t unchecked_bytes_of(const Part& part, std::span<const size_t> columns) {
    return part.table->unchecked_bytes(own_columns(part.positions, columns));
  }

  [[nodiscard]] bool are_checked(std::span<const size_t> columns) const {
    return are_ends_checked_ && std::ranges::all_of(columns, [&](size_t column) { return is_checked_[column].load(); });
  }

  // Throws for the first of them that cannot be opened.
  [[nodiscard]] std::vector<std::shared_ptr<const FileTable>> open_together(size_t first, size_t count) const {
    std::vector<std::shared_ptr<const FileTable>> tables(count);
    std::vector<std::optional<Error>> failures(count);
    std::atomic<size_t> next = 0;
    std::vector<std::unique_ptr<Fetch>> tails;
    for (const FoundFile& file : std::span(members_->list.files).subspan(first, count))
      tails.push_back(fetch_tail(members_->list.name_of(file)));
    run_in_parallel(count / 2, [&] {
      for (size_t i = next++; i < count; i = next++) {
        try {
          tables[i] = open(first + i);
        } catch (const Error& error) {
          failures[i] = error;
        }
      }
    });
    for (const std::optional<Error>& failure : failures) {
      if (failure) throw Error(*failure);
    }
    return tables;
  }

  UnitedColumns survey() {
    constexpr size_t kOpenTogether = 32;
    UnitedColumns united;
    size_t kept_columns = 0;
    size_t kept_copies = 0;
    size_t notes = 0;
    facts_.takes_any_column = facts_.has_exact_rows = true;
    for (size_t file = 0; file < file_count();) {
      for (const auto& table : open_together(file, std::min(kOpenTogether, file_count() - file))) {
        const TableFacts& own = table->describe();
        united.add_file(file, *table);
        facts_.estimated_rows += own.estimated_rows;
        facts_.takes_any_column &= own.takes_any_column;
        facts_.has_exact_rows &= own.has_exact_rows;
        for (const std::string& note : own.notes) {
          if (++notes <= kMostNotes) facts_.notes.push_back(note);
        }
        sampled_bytes += table->sampled_bytes;
        if (const uint64_t bytes = table->unchecked_bytes(all_columns(*table)); bytes > 0)
          in_doubt_.emplace_back(file, bytes);
        kept_columns += own.columns.size() + 1;
        kept_copies += table->scratch_bytes > 0 ? 1 : 0;
        if (is_sampled(file) || (kept_columns <= kMostKeptColumns && kept_copies <= kMostKeptCopies))
          kept_.emplace(file, table);
        ++file;
      }
    }
    if (notes > kMostNotes)
      facts_.notes.push_back(
          fmt::format("{} has {} more such notes; see file_layout", shape_.source, notes - kMostNotes));
    for (const FoundFile& file : members_->list.files) united.add_folders(members_->list.partition_of(file));
    return united;
  }

  void settle_columns(const UnitedColumns& united) {
    std::vector<Column> found = united.columns();
    const size_t own_count = found.size();
    if (const std::optional<std::string>& name = members_->name_column) {
      if (match_name(*name, column_names(found))) {
        throw Error(SqlState::kDuplicateColumn, "{} already has a column \"{}\"", shape_.source, *name)
            .hint("Give the option filename another name.");
      }
      if (!shape_.declared.empty()) static_cast<void>(find_column(*name, column_names(shape_.declared), "the table"));
      found.push_back({*name, TypeId::kText});
    }
    const bool is_declared = !shape_.declared.empty();
    facts_.columns = is_declared ? shape_.declared : found;
    facts_.takes_any_column &= !is_declared;
    const std::vector<std::string> found_names = column_names(found);
    for (const Column& column : facts_.columns) {
      const size_t place = is_declared ? find_column(column.name, found_names, shape_.source) : tallies_.size();
      tallies_.push_back(place < own_count ? united.tally(place) : UnitedColumns::Tally());
      is_constant_.push_back(tallies_.back().files == 0);
      facts_.traits.push_back(place < own_count && !is_declared ? united.traits(place) : ColumnTraits());
    }
    const std::vector<std::string> names = column_names(facts_.columns);
    for (const Column& typed : shape_.types) {
      const size_t column = find_column(typed.name, names, shape_.source);
      facts_.columns[column].type = typed.type;
      facts_.traits[column] = {};
    }
    is_checked_ = std::vector<std::atomic<bool>>(names.size());
  }

  [[nodiscard]] Vector take_sample(size_t column) const {
    std::vector<Vector> samples;
    for (const auto& [file, part] : parts_) {
      if (!is_sampled(file) || part->table->describe().columns.empty()) continue;
      const Vector own = part->table->sample(part->positions[column].value_or(0));
      if (own.size() == 0) continue;
      Vector& values = samples.emplace_back(Vector::constant(part->constants[column], own.size()));
      try {
        if (part->positions[column]) values = to_united_type(own, facts_.columns[column], part->shown);
      } catch (const Error&) {
        // A statement that reads the column reports it.
      }
    }
    if (samples.empty()) return {};
    const Vector all = Vector::concatenate(facts_.columns[column].type, samples);
    Selection chosen(std::min(all.size(), kBatchRows));
    for (size_t i = 0; i < chosen.size(); ++i) chosen[i] = i * all.size() / chosen.size();
    return all.take(chosen).compacted();
  }

  std::shared_ptr<const Members> members_;
  Shape shape_;
  Tables kept_;
  std::map<size_t, std::shared_ptr<const Part>> parts_;  // of those
  std::vector<std::pair<size_t, uint64_t>> in_doubt_;    // files whose types come from a sample, and their bytes
  std::vector<UnitedColumns::Tally> tallies_;
  std::vector<bool> is_constant_;
  TableFacts facts_;
  LazySample sample_;
  mutable std::vector<std::atomic<bool>> is_checked_;
  mutable std::atomic<bool> are_ends_checked_ = false;
  mutable std::mutex check_mutex_;
  mutable std::mutex corrected_mutex_;
  mutable std::shared_ptr<const Table> corrected_;
};

}  // namespace

std::shared_ptr<const Table> unite(Members members, Shape shape) {
  return std::make_shared<UnitedTable>(std::make_shared<Members>(std::move(members)), std::move(shape), Tables());
}

}  // namespace tenon::connectors::files
