#include "formats/parquet/table.h"

#include <cmath>

#include "formats/parquet/bits.h"
#include "formats/parquet/decoders.h"
#include "formats/parquet/scan.h"
#include "io/plain_copy.h"
#include "source/source_names.h"
#include "source/value_range.h"
#include "vector/cast.h"

namespace tenon::connectors::parquet {
namespace {

// Whether statistics order the field's values as Tenon does.
bool sorts_alike(const Field& field) {
  return field.is_flat() && field.physical != Physical::kInt96 && field.type.id != TypeId::kInterval &&
         !field.is_parsed() && field.annotation.kind != Logical::kAlwaysNull;
}

std::optional<Value> bound_of(const Field& field, const ColumnChunk& chunk, const std::optional<std::string>& bytes) {
  if (!bytes || (chunk.has_signed_bounds && (field.physical >= Physical::kBytes || !field.annotation.is_signed)))
    return std::nullopt;
  // A long text's bound is cut short, perhaps within a character.
  if (field.type.storage() == Storage::kText) return Value::text(*bytes, field.type);
  try {
    const std::string padded = *bytes + std::string(kPagePadding, '\0');
    const Vector stored =
        field.physical == Physical::kBytes
            ? Vector::constant(Value::text(*bytes, TypeId::kBytea), 1)
            : make_decoder(field, Encoding::kPlain, std::string_view(padded).substr(0, bytes->size()), nullptr)(1);
    const Value value = to_logical(field, stored).value(0);
    if (!field.type.is_float() || !std::isnan(cast(value, TypeId::kDouble).get<double>())) return value;
  } catch (const Error&) {
    // The rows decide.
  }
  return std::nullopt;
}

ValueRange range_of(const Field& field, const RowGroup& group) {
  const ColumnChunk& chunk = group.chunks[field.first_leaf];
  ValueRange range{bound_of(field, chunk, chunk.least), bound_of(field, chunk, chunk.greatest), chunk.nulls != 0U,
                   chunk.nulls != group.rows, field.type.is_float()};
  // A writer that let NaN into one bound may have spoilt the other.
  if (range.may_have_nan && !(range.least && range.greatest)) range.least = range.greatest = std::nullopt;
  return range;
}

class ParquetTable final : public FileTable {
 public:
  ParquetTable(const FileName& name, const Opening& opening) : contents_{name} {
    const File file(name);
    contents_.stamp = file.stamp();
    scratch_bytes = name.copy ? file.size() : 0;
    naming_file(name.shown, "", [&] { read_contents(file); });
    std::vector<std::string> names;
    for (const Field& field : contents_.fields)
      names.push_back(field.name.empty() ? fmt::format("column{}", names.size() + 1) : field.name);
    make_names_unique(names);
    for (const std::vector<Column>* typed : {&opening.declared, &opening.parsed.types}) read_as_bytes(*typed, names);
    for (const Field& field : contents_.fields) {
      facts_.columns.push_back({names[facts_.columns.size()], field.whole_type()});
      const bool is_untyped = field.is_flat() && field.annotation.kind == Logical::kAlwaysNull;
      facts_.traits.push_back({.is_inferred = is_untyped, .is_untyped = is_untyped});
    }
    for (const RowGroup& group : contents_.groups) facts_.estimated_rows += static_cast<double>(group.rows);
    if (Ordering ordering = declared_ordering(); !ordering.empty()) facts_.orderings.push_back(std::move(ordering));
    if (opening.parsed.keeps_sample && !contents_.groups.empty()) take_sample();
  }

  [[nodiscard]] const TableFacts& describe() const override { return facts_; }
  [[nodiscard]] const Batch& sample() const override { return sample_; }
  [[nodiscard]] Support support(const Filter& filter) const override {
    return sorts_alike(contents_.fields[filter.column]) ? Support::kLoose : Support::kNone;
  }
  // Only if the row groups hold different ranges.
  [[nodiscard]] bool can_skip_by(size_t column) const override {
    const Field& field = contents_.fields[column];
    if (!sorts_alike(field) || contents_.groups.empty()) return false;
    const ValueRange first = range_of(field, contents_.groups.front());
    const ValueRange last = range_of(field, contents_.groups.back());
    if (!first.least || !first.greatest || !last.least || !last.greatest) return false;
    return contents_.groups.size() == 1 || !comes_before(*last.least, *first.greatest) ||
           !comes_before(*first.least, *last.greatest);
  }

  [[nodiscard]] std::unique_ptr<Scan> scan(const ScanRequest& request, MemoryAccount& memory) const override {
    std::vector<const RowGroup*> groups;
    for (const RowGroup& group : contents_.groups) {
      const auto may_pass = [&](const Filter& filter) {
        return range_of(contents_.fields[filter.column], group).may_pass(filter);
      };
      if (std::all_of(request.filters.begin(), request.filters.end(), may_pass)) groups.push_back(&group);
    }
    return make_scan(contents_, std::move(groups), request, memory);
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
    for (const RowGroup& group : contents_.groups) {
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

  // The first rows of a few row groups. Each costs a page of every column, and some writers make a page of a whole
  // group.
  void take_sample() {
    constexpr double kAffordableBytes = 8 * kMegabyte;
    constexpr double kMostGroups = 8;
    const std::vector<RowGroup>& all = contents_.groups;
    double bytes = 1;
    for (const ColumnChunk& chunk : all[0].chunks) bytes += static_cast<double>(chunk.unpacked_bytes);
    std::vector<const RowGroup*> groups(
        std::min(static_cast<size_t>(std::clamp(kAffordableBytes / bytes, 1.0, kMostGroups)), all.size()));
    for (size_t i = 0; i < groups.size(); ++i) groups[i] = &all[(2 * i + 1) * all.size() / (2 * groups.size())];
    const auto memory = std::make_shared<MemoryAccount>("the sample");
    std::vector<Batch> parts;
    for (const RowGroup* group : groups) {
      Batch& part = parts.emplace_back(Batch{.size = kBatchRows / groups.size()});
      for (size_t column = 0; column < facts_.columns.size(); ++column) {
        const std::unique_ptr<Scan> one = make_scan(contents_, {group}, {.columns = {column}}, *memory);
        const std::unique_ptr<Reader> reader = one->make_reader();
        TENON_CHECK(reader->next_morsel().has_value());
        part.size = std::min(part.size, reader->next_rows());
        try {
          part.columns.push_back(reader->column(0, all_rows(part.size)).compacted());
        } catch (const Error&) {
          part.columns.push_back(Vector::all_null(facts_.columns[column].type, part.size));
        }
      }
      part = part.slice(0, part.size);
    }
    sample_ = Batch::concatenate(parts).compacted();
  }

  Contents contents_;
  TableFacts facts_;
  Batch sample_;
};

}  // namespace

std::shared_ptr<const FileTable> open_table(const Opening& opening) {
  return std::make_shared<ParquetTable>(unpacked(opening.name, opening.caller), opening);
}

}  // namespace tenon::connectors::parquet
