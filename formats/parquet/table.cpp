#include "formats/parquet/table.h"

#include "formats/parquet/estimates.h"
#include "formats/parquet/skipping.h"
#include "io/plain_copy.h"
#include "source/lazy_sample.h"
#include "source/source_names.h"

namespace tenon::connectors::parquet {
namespace {

class ParquetTable final : public FileTable {
 public:
  // `stored` has the columns of the stored table that the file is a part of, if it is one.
  ParquetTable(const FileName& name, const Opening& opening, std::span<const Column> stored = {},
               const Adaptation& adaptation = {})
      : contents_{name},
        is_one_of_many_(opening.parsed.is_one_of_many || !stored.empty()),
        keeps_hot_columns_(!stored.empty() || HotColumns::is_for_all_files()),
        skips_no_pages_(adaptation.skips_no_pages) {
    const File file(name);
    contents_.name.stamp = contents_.stamp = file.stamp();
    scratch_bytes = name.copy ? file.size() : 0;
    naming_file(name.shown, "", [&] { read_contents(file); });
    if (adaptation.change_fields) naming_file(name.shown, "", [&] { adaptation.change_fields(contents_.fields); });
    std::vector<std::string> names;
    for (const Field& field : contents_.fields)
      names.push_back(field.name.empty() ? fmt::format("column{}", names.size() + 1) : field.name);
    make_names_unique(names);
    for (const std::vector<Column>* typed : {&opening.declared, &opening.parsed.types}) read_as_bytes(*typed, names);
    for (size_t i = 0; i < std::min(stored.size(), contents_.fields.size()); ++i) {
      Field& field = contents_.fields[i];
      const Type& type = stored[i].type;
      if (field.is_flat() && type.is_basic() && (type.id == field.type.id || type.is_string())) field.type = type;
    }
    for (const Field& field : contents_.fields) {
      facts_.columns.push_back({names[facts_.columns.size()], field.whole_type()});
      const bool is_untyped = field.is_flat() && field.annotation.kind == Logical::kAlwaysNull;
      facts_.traits.push_back({.is_inferred = is_untyped, .is_untyped = is_untyped});
    }
    for (const RowGroup& group : contents_.groups) facts_.estimated_rows += static_cast<double>(group.rows);
    if (Ordering ordering = declared_ordering(); !ordering.empty()) facts_.orderings.push_back(std::move(ordering));
    facts_.has_exact_rows = true;
  }

  [[nodiscard]] const TableFacts& describe() const override { return facts_; }
  [[nodiscard]] Vector sample(size_t column) const override {
    return sample_.get(column, [&] { return sample_of(contents_, column); });
  }
  [[nodiscard]] size_t sample_bytes() const override { return sample_.byte_size(); }
  [[nodiscard]] bool has_remote_samples() const override { return contents_.name.is_remote(); }
  void expect_samples(std::span<const size_t> columns) const override {
    std::vector<size_t> untaken(columns.begin(), columns.end());
    std::erase_if(untaken, [&](size_t column) { return sample_.has(column); });
    if (has_remote_samples()) fetch_samples(contents_, untaken, is_one_of_many_);
  }
  [[nodiscard]] ColumnSummary summary(size_t column) const override { return summary_of(contents_, column); }
  [[nodiscard]] DistinctBounds distinct_values(size_t column) const override {
    const std::scoped_lock lock(distinct_mutex_);
    const auto known = distinct_.find(column);
    return known != distinct_.end() ? known->second : distinct_[column] = distinct_bounds_of(contents_, column);
  }
  [[nodiscard]] Support support(const Filter& filter) const override {
    return sorts_alike(contents_.fields[filter.column]) ? Support::kLoose : Support::kNone;
  }
  // Only if the row groups hold different ranges, or their pages may.
  [[nodiscard]] bool can_skip_by(size_t column) const override {
    const Field& field = contents_.fields[column];
    if (!sorts_alike(field) || contents_.groups.empty()) return false;
    const ValueRange first = range_of(field, contents_.groups.front());
    const ValueRange last = range_of(field, contents_.groups.back());
    if (!first.least || !first.greatest || !last.least || !last.greatest) return false;
    if (contents_.groups.size() == 1)
      return is_one_of_many_ || contents_.groups[0].chunks[field.first_leaf].page_bounds.bytes > 0;
    return !comes_before(*last.least, *first.greatest) || !comes_before(*first.least, *last.greatest);
  }

  [[nodiscard]] std::unique_ptr<Scan> scan(const ScanRequest& request, MemoryAccount& memory) const override {
    std::vector<const RowGroup*> groups;
    for (const RowGroup& group : contents_.groups) {
      const auto may_pass = [&](const Filter& filter) {
        return range_of(contents_.fields[filter.column], group).may_pass(filter);
      };
      if (std::all_of(request.filters.begin(), request.filters.end(), may_pass)) groups.push_back(&group);
    }
    if (request.cutoff && request.ordering.empty()) put_best_first(groups, *request.cutoff);
    ScanRequest own = request;
    if (skips_no_pages_) own.filters.clear();
    // An index that lies on another machine is read only if it is likely to spare pages.
    if (contents_.name.is_remote())
      std::erase_if(own.filters,
                    [&](const Filter& filter) { return !can_skip_by(filter.column) && !asks_bloom_filter(filter); });
    return make_scan(contents_, std::move(groups), own, memory, keeps_hot_columns_ ? &hot_ : nullptr);
  }

  [[nodiscard]] std::string reason_for_type(size_t column) const override {
    return fmt::format("file \"{}\" has the type {} in column \"{}\"", contents_.name.shown,
                       facts_.columns[column].type.name(), facts_.columns[column].name);
  }

  [[nodiscard]] std::vector<Finding> findings() const override {
    std::vector<Finding> found{{"row groups", std::to_string(contents_.groups.size()), {}, "the footer lists them"}};
    for (const Column& column : facts_.columns)
      found.push_back({"column " + column.name, column.type.name(), {}, "the file declares it"});
    return found;
  }

 private:
  // A string may hold what text cannot, such as U+0000.
  void read_as_bytes(const std::vector<Column>& typed, const std::vector<std::string>& names) {
    for (const Column& column : typed) {
      const std::optional<size_t> found =
          column.type.id == TypeId::kBytea ? match_name(column.name, names) : std::nullopt;
      if (found && contents_.fields[*found].type.id == TypeId::kText && contents_.fields[*found].is_flat())
        contents_.fields[*found].type = TypeId::kBytea;
    }
  }

  void read_contents(const File& file) {
    Footer footer = read_footer(file);
    contents_.fields = read_fields(footer);
    contents_.groups = std::move(footer.groups);
    for (uint64_t rows = 0; RowGroup & group : contents_.groups) {
      group.first_row = std::exchange(rows, rows + group.rows);
      require(group.chunks.size() == contents_.fields.back().end_leaf, "a row group's columns are not the schema's");
      for (const Field& field : contents_.fields) {
        const uint64_t values = group.chunks[field.first_leaf].values;
        require(field.is_flat() ? values == group.rows : values >= group.rows,
                "a column's values are not as many as its rows");
      }
    }
  }

  // The format declares an order only within a row group. The groups' bounds must show that they follow each other.
  [[nodiscard]] Ordering declared_ordering() const {
    const std::vector<RowGroup>& groups = contents_.groups;
    const std::vector<Field>& fields = contents_.fields;
    Ordering ordering;
    for (const SortingColumn& key : groups.empty() ? std::vector<SortingColumn>() : groups[0].sorting) {
      const auto field =
          std::find_if(fields.begin(), fields.end(), [&](const Field& each) { return each.first_leaf == key.leaf; });
      if (field == fields.end() || !sorts_alike(*field) || field->type.is_float()) break;
      ordering.push_back({static_cast<size_t>(field - fields.begin()), key.descending});
      // Nanoseconds that differ may fall in one microsecond.
      if (field->annotation.unit == TimeUnit::kNanos) break;
    }
    for (size_t i = 1; i < groups.size() && !ordering.empty(); ++i) {
      const std::optional<Value> high =
          range_of(fields[ordering[0].column], groups[ordering[0].descending ? i : i - 1]).greatest;
      const std::optional<Value> low =
          range_of(fields[ordering[0].column], groups[ordering[0].descending ? i - 1 : i]).least;
      if (groups[i].sorting != groups[0].sorting || !high || !low || comes_before(*low, *high)) return {};
      if (!comes_before(*high, *low)) ordering.resize(1);
    }
    return ordering;
  }

  // The sooner the cutoff narrows, the more groups are passed over.
  void put_best_first(std::vector<const RowGroup*>& groups, const Cutoff& cutoff) const {
    const Field& field = contents_.fields[cutoff.column];
    std::vector<std::pair<Value, const RowGroup*>> ranked;
    for (const RowGroup* group : groups) {
      const ValueRange range = sorts_alike(field) ? range_of(field, *group) : ValueRange();
      if (!range.least || !range.greatest) return;
      ranked.emplace_back(cutoff.descending ? *range.greatest : *range.least, group);
    }
    std::ranges::stable_sort(ranked, [&](const auto& a, const auto& b) {
      return cutoff.descending ? comes_before(b.first, a.first) : comes_before(a.first, b.first);
    });
    std::ranges::transform(ranked, groups.begin(), [](const auto& each) { return each.second; });
  }

  Contents contents_;
  TableFacts facts_;
  bool is_one_of_many_;
  bool keeps_hot_columns_;
  bool skips_no_pages_;
  mutable HotColumns hot_;
  LazySample sample_;
  mutable std::mutex distinct_mutex_;
  mutable std::map<size_t, DistinctBounds> distinct_;
};

}  // namespace

std::shared_ptr<const FileTable> open_table(const Opening& opening) {
  return std::make_shared<ParquetTable>(unpacked(opening.name, opening.caller), opening);
}

std::shared_ptr<const FileTable> open_stored_file(const FileName& name, std::span<const Column> columns) {
  return std::make_shared<ParquetTable>(name, Opening{name, {}, {}, {}, {}}, columns);
}

std::shared_ptr<const FileTable> open_adapted_file(const FileName& name, const Adaptation& adaptation) {
  return std::make_shared<ParquetTable>(name, Opening{name, {}, {}, {}, {}}, std::span<const Column>(), adaptation);
}

}  // namespace tenon::connectors::parquet
