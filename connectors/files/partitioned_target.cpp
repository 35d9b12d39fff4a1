#include "connectors/files/partitioned_target.h"

#include "connectors/files/file_list.h"
#include "core/interrupts.h"
#include "core/parse.h"
#include "core/random_id.h"
#include "formats/registry.h"
#include "io/http/url.h"
#include "source/source_names.h"
#include "vector/printed.h"

namespace tenon::connectors::files {
namespace {

constexpr std::string_view kAppendOption = "append";
constexpr std::string_view kNullFolder = "__HIVE_DEFAULT_PARTITION__";
constexpr size_t kMostPartitions = 100'000;

std::string folder_name(const std::string& column, const Vector& texts, size_t row) {
  const std::string_view value = texts.is_null(row) ? kNullFolder : texts.data<Text>()[row].view();
  if (value.empty()) {
    throw Error(SqlState::kInvalidParameterValue,
                "the partition column \"{}\" has an empty text, which a folder cannot tell from NULL", column)
        .hint("Replace it, as with nullif(…, '').");
  }
  // Readers take these two for NULL unless a letter is escaped.
  const bool looks_null = !texts.is_null(row) && (value == "NULL" || value == kNullFolder);
  const std::string name = http::percent_encoded(column);
  // A name that starts with a dot would hide the folder.
  return fmt::format("{}={}", name.starts_with('.') ? "%2E" + name.substr(1) : name,
                     looks_null ? fmt::format("%{:02X}{}", static_cast<uint8_t>(value[0]), value.substr(1))
                                : http::percent_encoded(value));
}

// Gives the rows of one partition after another, without the columns that their folder holds.
class Partitions {
 public:
  Partitions(const Target& target, std::vector<size_t> keys, const RowSource& next)
      : target_(target), keys_(std::move(keys)), next_(next) {}

  // Nothing after the last.
  [[nodiscard]] std::optional<std::string> next_folder() {
    return has_row() ? std::optional(folder_ = folder_of(row_)) : std::nullopt;
  }

  [[nodiscard]] std::optional<Batch> next_rows() {
    if (!has_row() || folder_of(row_) != folder_) return std::nullopt;
    const size_t first = row_;
    const auto repeats = [&](const Vector& texts) {
      return texts.is_null(row_) == texts.is_null(first) &&
             (texts.is_null(first) || texts.data<Text>()[row_].view() == texts.data<Text>()[first].view());
    };
    while (row_ < batch_.size && std::ranges::all_of(texts_, repeats)) ++row_;
    Batch rows{.size = row_ - first};
    for (size_t column = 0; column < batch_.columns.size(); ++column) {
      if (std::ranges::count(keys_, column) == 0)
        rows.columns.push_back(batch_.columns[column].slice(first, rows.size));
    }
    return rows;
  }

 private:
  bool has_row() {
    while (row_ == batch_.size) {
      std::optional<Batch> more = is_ended_ ? std::nullopt : next_();
      is_ended_ = !more;
      if (is_ended_) return false;
      batch_ = *std::move(more);
      row_ = 0;
      texts_.clear();
      for (const size_t key : keys_) texts_.push_back(printed(batch_.columns[key], target_.zone));
    }
    return true;
  }

  [[nodiscard]] std::string folder_of(size_t row) const {
    std::string path;
    for (size_t i = 0; i < keys_.size(); ++i) path += folder_name(target_.columns[keys_[i]].name, texts_[i], row) + '/';
    return path;
  }

  const Target& target_;
  std::vector<size_t> keys_;
  const RowSource& next_;
  Batch batch_;
  std::vector<Vector> texts_;
  size_t row_ = 0;
  bool is_ended_ = false;
  std::string folder_;
};

void check_folder(const Target& target) {
  bool appends = false;
  const std::string given = find_option(target.options, kAppendOption).value_or("false");
  if (parse_boolean(given, appends) != Parsed::kOk) throw bad_option(kAppendOption, given, "true or false");
  const std::optional<FolderEntry> entry = target.place.find();
  if (!entry) return;
  if (!entry->is_folder) throw system_error(fmt::format("write partitions into \"{}\"", target.shown), ENOTDIR);
  if (table_format_of(target.place) != TableFormat::kNone)
    throw not_supported(fmt::format("writing to the Delta Lake, Iceberg or Hudi table in \"{}\"", target.shown));
  if (appends) return;
  // A failed COPY leaves its folders behind, empty.
  const auto has_file = [](const Location& folder, const auto& self) -> bool {
    return std::ranges::any_of(visible_entries(folder), [&](const FolderEntry& each) {
      return !each.is_folder || each.is_link || self(folder / each.name, self);
    });
  };
  if (has_file(target.place, has_file)) {
    throw Error(SqlState::kObjectNotInPrerequisiteState, "the folder \"{}\" has files already", target.shown)
        .hint("Name another, empty it, or add to it with the option append.");
  }
}

}  // namespace

std::vector<size_t> partition_columns(const Options& options, const std::vector<Column>& columns) {
  const std::optional<std::string> list = find_option(options, kPartitionOption);
  if (!list) return {};
  std::vector<std::string> names;
  for (const Column& column : columns) names.push_back(column.name);
  std::vector<size_t> keys;
  for (const std::string& name : text::parse_names(*list)) {
    if (std::ranges::count(keys, keys.emplace_back(find_column(name, names, "the query"))) > 1)
      throw Error(SqlState::kDuplicateColumn, "the option {} names the column \"{}\" twice", kPartitionOption, name);
    if (std::ranges::count(names, names[keys.back()]) > 1)
      throw Error(SqlState::kAmbiguousColumn, "the query has several columns named \"{}\"", name);
  }
  if (keys.size() == columns.size())
    throw bad_option(kPartitionOption, *list, "a list that leaves a column for the files");
  return keys;
}

uint64_t write_partitions(const Target& target, const RowSource& next) {
  check_folder(target);
  const std::vector<size_t> keys = partition_columns(target.options, target.columns);
  Target file{.options = target.options, .zone = target.zone, .caller = target.caller};
  file.options.erase(std::string(kPartitionOption));
  file.options.erase(std::string(kAppendOption));
  const std::string_view extension = format_of(target.shown, target.options).name;
  for (size_t column = 0; column < target.columns.size(); ++column) {
    if (std::ranges::count(keys, column) == 0) file.columns.push_back(target.columns[column]);
  }

  Partitions partitions(target, keys, next);
  const int64_t id = random_id();
  std::vector<std::string> written;
  uint64_t rows = 0;
  try {
    while (const std::optional<std::string> folder = partitions.next_folder()) {
      check_interrupts();
      if (written.size() == kMostPartitions)
        throw Error(SqlState::kProgramLimitExceeded, "COPY cannot write more than {} partitions", kMostPartitions);
      const std::string name = fmt::format("{}part-{:016x}-{}.{}", *folder, id, written.size(), extension);
      file.place = target.place / name;
      file.shown = joined_path(target.shown, name);
      written.push_back(file.place.path);
      rows += write_target(
          file, [&] { return partitions.next_rows(); }, true);
    }
  } catch (...) {
    try {
      for (const std::string& path : written) target.place.system->remove(path);
    } catch (const std::exception&) {
      // The first failure says more, and a store that is down would fail for every file.
    }
    throw;
  }
  return rows;
}

}  // namespace tenon::connectors::files
