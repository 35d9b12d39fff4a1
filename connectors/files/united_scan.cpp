#include "connectors/files/united_scan.h"

#include <mutex>

#include "connectors/value_range.h"
#include "core/parse.h"
#include "vector/cast.h"

namespace tenon::connectors::files {
namespace {

// One file while it is being read.
struct OpenPart {
  const Part& part;
  std::unique_ptr<Scan> scan;
  std::vector<std::optional<size_t>> positions;  // in its request, by position in the united one
  uint64_t first_morsel = 0;
};

class UnitedScan final : public Scan {
 public:
  UnitedScan(std::span<const Part> parts, const TableFacts& facts, ScanRequest request, MemoryAccount& memory)
      : parts_(parts), facts_(facts), request_(std::move(request)), memory_(memory.shared_from_this()) {}

  [[nodiscard]] size_t useful_readers() const override { return request_.max_readers; }
  [[nodiscard]] std::unique_ptr<Reader> make_reader() override;

  [[nodiscard]] size_t column_at(size_t position) const { return request_.columns[position]; }
  [[nodiscard]] const Column& column(size_t position) const { return facts_.columns[column_at(position)]; }

  // A file that has one more morsel for the caller; null at the end.
  std::shared_ptr<OpenPart> claim_morsel() {
    const std::scoped_lock lock(mutex_);
    for (; claimed_ == morsel_count_ && !parts_.empty(); parts_ = parts_.subspan(1)) open(parts_[0]);
    if (claimed_ == morsel_count_) return nullptr;
    ++claimed_;
    return current_;
  }

 private:
  void open(const Part& part) {
    if (request_.cancellation) request_.cancellation->check();
    ScanRequest own = request_;
    own.columns.clear();
    own.filters.clear();
    own.ordering.clear();
    for (Filter filter : request_.filters) {
      const std::optional<size_t> position = part.positions[filter.column];
      if (!position && !ValueRange::of(part.constants[filter.column]).may_pass(filter)) return;
      if (!position || part.table->describe().columns[*position].type != facts_.columns[filter.column].type) continue;
      filter.column = *position;
      if (part.table->support(filter) != Support::kNone) own.filters.push_back(std::move(filter));
    }
    current_ = std::make_shared<OpenPart>(OpenPart{.part = part, .first_morsel = morsel_count_});
    for (const size_t column : request_.columns) {
      current_->positions.push_back(part.positions[column] ? std::optional(own.columns.size()) : std::nullopt);
      if (part.positions[column]) own.columns.push_back(*part.positions[column]);
    }
    current_->scan = part.table->scan(own, *memory_);
    morsel_count_ += current_->scan->morsel_count().value();
  }

  std::span<const Part> parts_;  // not yet opened
  const TableFacts& facts_;
  ScanRequest request_;
  std::shared_ptr<MemoryAccount> memory_;
  std::mutex mutex_;
  std::shared_ptr<OpenPart> current_;
  uint64_t morsel_count_ = 0;
  uint64_t claimed_ = 0;
};

class UnitedReader final : public Reader {
 public:
  explicit UnitedReader(UnitedScan& scan) : scan_(scan) {}

  [[nodiscard]] std::optional<uint64_t> next_morsel() override {
    const std::shared_ptr<OpenPart> claimed = scan_.claim_morsel();
    if (claimed != open_) {
      reader_.reset();
      open_ = claimed;
      if (open_) reader_ = open_->scan->make_reader();
    }
    return open_ ? std::optional(open_->first_morsel + reader_->next_morsel().value()) : std::nullopt;
  }

  [[nodiscard]] size_t next_rows() override { return size_ = reader_->next_rows(); }

  [[nodiscard]] Vector column(size_t position, std::optional<Rows> rows) override {
    if (const std::optional<size_t> own = open_->positions[position]) {
      return open_->part.converted(reader_->column(*own, rows), scan_.column(position));
    }
    const Vector constant =
        Vector::constant(open_->part.constants[scan_.column_at(position)], rows ? rows->size() : size_);
    return open_->part.converted(constant, scan_.column(position));
  }

 private:
  UnitedScan& scan_;
  std::shared_ptr<OpenPart> open_;
  std::unique_ptr<Reader> reader_;
  size_t size_ = 0;
};

std::unique_ptr<Reader> UnitedScan::make_reader() { return std::make_unique<UnitedReader>(*this); }

void check_exact_in_double(const Vector& integers) {
  constexpr int64_t kLargest = int64_t{1} << 53;
  for (const int64_t value : std::span(integers.data<int64_t>(), integers.size())) {
    if (value > kLargest || value < -kLargest) {
      throw Error(SqlState::kNumericValueOutOfRange, "{} would lose digits as a double", value);
    }
  }
}

}  // namespace

Vector Part::converted(const Vector& values, const Column& united) const {
  try {
    if (!united.nullable && values.nulls() != nullptr &&
        std::count(values.nulls(), values.nulls() + values.size(), 1) > 0) {
      throw Error(SqlState::kNotNullViolation, "a value is missing in a NOT NULL column");
    }
    if (values.type() == united.type) return values;
    if (values.type().id == TypeId::kBigint && united.type.id == TypeId::kDouble) check_exact_in_double(values);
    // Older writers of Parquet do not mark their texts as such.
    if (values.type().id == TypeId::kBytea && united.type.is_string()) {
      for (const Text& text : std::span(values.data<Text>(), values.size())) {
        if (find_invalid_utf8(text.view()) == std::string_view::npos) continue;
        throw Error(SqlState::kCharacterNotInRepertoire, "a value is not UTF-8 text");
      }
      return cast(values.retyped(TypeId::kText), united.type, {.is_explicit = false});
    }
    return cast(values, united.type, {.is_explicit = false});
  } catch (const Error& error) {
    throw Error(error.state(), "file \"{}\", column \"{}\": {}", shown, united.name, error.message())
        .hint("Give the column another type with the option types.");
  }
}

std::unique_ptr<Scan> make_united_scan(std::span<const Part> parts, const TableFacts& facts, const ScanRequest& request,
                                       MemoryAccount& memory) {
  return std::make_unique<UnitedScan>(parts, facts, request, memory);
}

}  // namespace tenon::connectors::files
