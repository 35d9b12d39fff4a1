#include "connectors/files/united_table.h"

#include <mutex>

#include "connectors/csv/spelling.h"
#include "connectors/files/united_scan.h"
#include "connectors/source_names.h"
#include "core/names.h"
#include "vector/cast.h"

namespace tenon::connectors::files {
namespace {

// The narrowest type that holds the values of both. kUnknown has none.
Type widest(Type a, Type b) {
  if (b.id < a.id) std::swap(a, b);
  if (a == b || a.id == TypeId::kUnknown) return b;
  if (a.is_integer() && b.is_integer()) return b;
  if (a.is_array() && b.is_array()) return Type::array_of(widest(a.element_type(), b.element_type()));
  if (a.is_number() && !a.is_float() && b.id == TypeId::kPlainNumeric) return b.id;
  if (a.is_number() && b.is_float()) return a.id == TypeId::kNumeric ? TypeId::kText : TypeId::kDouble;
  if (a.is_number() && b.id == TypeId::kNumeric) {
    if (a.is_integer()) a = Type::numeric(19, 0);
    const int scale = std::max(a.scale, b.scale);
    const int precision = std::max(a.precision - a.scale, b.precision - b.scale) + scale;
    return precision <= Type::kMaxPrecision ? Type::numeric(precision, scale) : TypeId::kPlainNumeric;
  }
  if (a.id == TypeId::kDate && b.id == TypeId::kTimestamp) return b;
  return TypeId::kText;
}

Type type_of_folder_value(const std::optional<std::string>& value) {
  if (!value) return {};
  if (csv::read_integer(*value, true)) return TypeId::kBigint;
  const csv::Moment moment = csv::read_moment(*value, {});
  return value->find('-') == 4 && moment.either() && !moment.has_time ? TypeId::kDate : TypeId::kText;
}

std::vector<std::string> column_names(const std::vector<Column>& columns) {
  std::vector<std::string> names;
  for (const Column& column : columns) names.push_back(column.name);
  return names;
}

class UnitedTable final : public Table {
 public:
  UnitedTable(std::vector<Member> members, Shape shape) : members_(std::move(members)), shape_(std::move(shape)) {
    settle_columns();
    std::vector<Batch> samples;
    for (const Member& member : members_) {
      const Part& part = parts_.emplace_back(make_part(member));
      facts_.estimated_rows += part.table->describe().estimated_rows;
      scratch_bytes += part.table->scratch_bytes;
      for (const std::string& note : part.table->describe().notes) facts_.notes.push_back(note);
      if (const Batch& own = part.table->sample(); own.size > 0) samples.push_back(united_sample(part, own));
    }
    if (!samples.empty()) {
      const Batch all = Batch::concatenate(samples);
      Selection chosen(std::min(all.size, kBatchRows));
      for (size_t i = 0; i < chosen.size(); ++i) chosen[i] = i * all.size / chosen.size();
      sample_ = all.take(chosen).compacted();
    }
    const std::vector<std::string> names = column_names(facts_.columns);
    Ordering ordering;
    for (const csv::SortKey& key : shape_.sorted_by)
      ordering.push_back({find_column(key.column, names, shape_.source), key.descending});
    if (!ordering.empty()) facts_.orderings.push_back(std::move(ordering));
  }

  [[nodiscard]] const TableFacts& describe() const override { return facts_; }
  [[nodiscard]] const Batch& sample() const override { return sample_; }
  [[nodiscard]] Support support(const Filter& filter) const override {
    return can_skip_by(filter.column) ? Support::kLoose : Support::kNone;
  }
  [[nodiscard]] bool can_skip_by(size_t column) const override {
    return std::any_of(parts_.begin(), parts_.end(), [&](const Part& part) {
      return !part.positions[column] || part.table->can_skip_by(*part.positions[column]);
    });
  }
  [[nodiscard]] std::unique_ptr<Scan> scan(const ScanRequest& request, MemoryAccount& memory) const override {
    return make_united_scan(parts_, facts_, request, memory);
  }

  [[nodiscard]] uint64_t unchecked_bytes(std::span<const size_t> columns) const override {
    uint64_t bytes = 0;
    for (const Part& part : parts_) bytes += part.table->unchecked_bytes(own_columns(part, columns));
    return bytes;
  }

  void check_types(std::span<const size_t> columns, const Cancellation& cancellation) const override {
    const std::scoped_lock lock(mutex_);
    if (corrected_) return;
    std::vector<Member> members = members_;
    bool changed = false;
    for (size_t i = 0; i < parts_.size(); ++i) {
      parts_[i].table->check_types(own_columns(parts_[i], columns), cancellation);
      members[i].table = std::static_pointer_cast<const FileTable>(newest(parts_[i].table));
      changed |= members[i].table != parts_[i].table;
    }
    if (!changed) return;
    const auto table = std::make_shared<UnitedTable>(std::move(members), shape_);
    table->identity = identity;
    corrected_ = table;
  }

  [[nodiscard]] std::shared_ptr<const Table> corrected() const override {
    const std::scoped_lock lock(mutex_);
    return corrected_;
  }

 private:
  static std::vector<size_t> own_columns(const Part& part, std::span<const size_t> columns) {
    std::vector<size_t> own;
    for (const size_t column : columns) {
      if (part.positions[column]) own.push_back(*part.positions[column]);
    }
    return own;
  }

  void settle_columns() {
    std::vector<Column>& columns = facts_.columns;
    std::vector<std::string> names;
    const auto add = [&](const std::string& name, Type type, std::span<const std::string> beside) {
      std::optional<size_t> known = match_name(name, names);
      // Names that differ only in letter case are one column, unless a file has both.
      if (known && names[*known] != name && std::count(beside.begin(), beside.end(), names[*known]) > 0) known.reset();
      if (known) {
        columns[*known].type = widest(columns[*known].type, type);
      } else {
        columns.push_back({names.emplace_back(name), type});
      }
    };
    for (const Member& member : members_) {
      const std::vector<Column>& own = member.table->describe().columns;
      const std::vector<std::string> own_names = column_names(own);
      for (size_t i = 0; i < own.size(); ++i)
        add(own[i].name, member.table->is_untyped(i) ? Type() : own[i].type, own_names);
    }
    for (const Member& member : members_) {
      const std::vector<std::string> own_names = column_names(member.table->describe().columns);
      for (const auto& [name, value] : member.file.partition) {
        if (!match_name(name, own_names)) add(name, type_of_folder_value(value), {});
      }
    }
    for (Column& column : columns) {
      if (column.type.id == TypeId::kUnknown) column.type = TypeId::kText;
    }
    for (const Column& column : shape_.declared) static_cast<void>(find_column(column.name, names, shape_.source));
    if (!shape_.declared.empty()) columns = shape_.declared;
    names = column_names(columns);
    for (const Column& typed : shape_.types) columns[find_column(typed.name, names, shape_.source)].type = typed.type;
  }

  [[nodiscard]] Part make_part(const Member& member) const {
    Part part{member.file.name.shown, member.table};
    const std::vector<Column>& own = member.table->describe().columns;
    const std::vector<std::string> own_names = column_names(own);
    const std::vector<std::string> names = column_names(facts_.columns);
    std::vector<Column> to_retype;
    for (const Column& column : facts_.columns) {
      std::optional<size_t> position = match_name(column.name, own_names);
      if (position && match_name(own_names[*position], names) != part.positions.size()) position.reset();
      part.positions.push_back(position);
      part.constants.push_back(folder_value(member.file, column));
      if (position && own[*position].type != column.type &&
          (column.type.id == TypeId::kText || member.table->is_untyped(*position))) {
        to_retype.push_back({own[*position].name, column.type});
      }
    }
    if (auto retyped = to_retype.empty() ? nullptr : member.table->retyped(to_retype)) part.table = std::move(retyped);
    return part;
  }

  static Value folder_value(const FoundFile& file, const Column& column) {
    for (const auto& [name, value] : file.partition) {
      if (!value || !equal_ignoring_case(name, column.name)) continue;
      const Vector bytes = Vector::constant(Value::text(*value, TypeId::kBytea), 1);
      const Part folder{file.name.shown};
      return folder.converted(folder.converted(bytes, {column.name, TypeId::kText}), column).value(0);
    }
    return Value::null(column.type);
  }

  [[nodiscard]] Batch united_sample(const Part& part, const Batch& own) const {
    Batch batch{.size = own.size};
    for (size_t i = 0; i < facts_.columns.size(); ++i) {
      batch.columns.push_back(Vector::constant(part.constants[i], own.size));
      try {
        if (part.positions[i])
          batch.columns.back() = part.converted(own.columns[*part.positions[i]], facts_.columns[i]);
      } catch (const Error&) {
        // A statement that reads the column reports it.
      }
    }
    return batch;
  }

  std::vector<Member> members_;
  Shape shape_;
  std::vector<Part> parts_;
  TableFacts facts_;
  Batch sample_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Table> corrected_;
};

}  // namespace

std::shared_ptr<const Table> unite(std::vector<Member> members, Shape shape) {
  return std::make_shared<UnitedTable>(std::move(members), std::move(shape));
}

}  // namespace tenon::connectors::files
