#include "connectors/files/united_scan.h"

#include "connectors/files/file_set_scan.h"
#include "source/value_range.h"

namespace tenon::connectors::files {
namespace {

struct UnitedRequest {
  UnitedSource source;
  ScanRequest request;
  std::shared_ptr<MemoryAccount> memory;
};

// One file, in the united columns.
class PartScan final : public Scan {
 public:
  PartScan(const UnitedRequest& whole, std::shared_ptr<const Part> part, ScanRequest own)
      : whole_(whole), part_(std::move(part)) {
    for (const size_t column : whole.request.columns) {
      positions_.push_back(part_->positions[column] ? std::optional(own.columns.size()) : std::nullopt);
      if (part_->positions[column]) own.columns.push_back(*part_->positions[column]);
    }
    scan_ = part_->table->scan(own, *whole.memory);
  }

  [[nodiscard]] size_t useful_readers() const override { return scan_->useful_readers(); }
  [[nodiscard]] std::unique_ptr<Reader> make_reader() override { return std::make_unique<PartReader>(*this); }
  [[nodiscard]] bool has_morsel(uint64_t number) const override { return scan_->has_morsel(number); }
  [[nodiscard]] std::unique_ptr<Fetch> fetch(uint64_t morsel) override { return scan_->fetch(morsel); }

 private:
  class PartReader final : public Reader {
   public:
    explicit PartReader(PartScan& scan) : scan_(scan), reader_(scan.scan_->make_reader()) {}

    [[nodiscard]] std::optional<uint64_t> next_morsel() override { return reader_->next_morsel(); }
    [[nodiscard]] size_t next_rows() override { return size_ = reader_->next_rows(); }
    [[nodiscard]] Vector column(size_t position, std::optional<Rows> rows) override {
      const Part& part = *scan_.part_;
      const std::optional<size_t> own = scan_.positions_[position];
      const size_t column = scan_.whole_.request.columns[position];
      return to_united_type(
          own ? reader_->column(*own, rows) : Vector::constant(part.constants[column], rows ? rows->size() : size_),
          scan_.whole_.source.columns[column], part.shown);
    }

   private:
    PartScan& scan_;
    std::unique_ptr<Reader> reader_;
    size_t size_ = 0;
  };

  const UnitedRequest& whole_;
  std::shared_ptr<const Part> part_;
  std::vector<std::optional<size_t>> positions_;  // in its own request, by position in the united one
  std::unique_ptr<Scan> scan_;
};

bool fails(const Filter& filter, const Value& constant) { return !ValueRange::of(constant).may_pass(filter); }

std::optional<FileName> name_if_wanted(const UnitedRequest& whole, size_t file) {
  const UnitedSource& source = whole.source;
  for (const Filter& filter : whole.request.filters) {
    if (source.is_constant[filter.column] &&
        fails(filter, source.members.constant_of(file, source.columns[filter.column])))
      return std::nullopt;
  }
  FileName name = source.members.list.name_of(source.members.list.files[file]);
  // Its footer need not be fetched again.
  if (source.is_open(file)) name.stamp.reset();
  return name;
}

std::unique_ptr<Scan> scan_part(const UnitedRequest& whole, size_t file) {
  const ScanRequest& request = whole.request;
  const std::shared_ptr<const Part> part = whole.source.part(file);
  const auto place_if_alike = [&](size_t column) {
    const std::optional<size_t> position = part->positions[column];
    return position && part->table->describe().columns[*position].type == whole.source.columns[column].type
               ? position
               : std::nullopt;
  };
  ScanRequest own{.max_readers = request.max_readers, .cancellation = request.cancellation, .rejects = request.rejects};
  for (Filter filter : request.filters) {
    if (!part->positions[filter.column] && fails(filter, part->constants[filter.column])) return nullptr;
    const std::optional<size_t> position = place_if_alike(filter.column);
    if (!position) continue;
    filter.column = *position;
    if (part->table->support(filter) != Support::kNone) own.filters.push_back(std::move(filter));
  }
  if (const std::optional<size_t> position = request.cutoff ? place_if_alike(request.cutoff->column) : std::nullopt)
    own.cutoff.emplace(*request.cutoff).column = *position;
  return std::make_unique<PartScan>(whole, part, std::move(own));
}

}  // namespace

std::unique_ptr<Scan> make_united_scan(UnitedSource source, const ScanRequest& request, MemoryAccount& memory) {
  const size_t count = source.members.list.files.size();
  const auto whole =
      std::make_shared<const UnitedRequest>(UnitedRequest{std::move(source), request, memory.shared_from_this()});
  return scan_in_turn({count, [whole](size_t file) { return name_if_wanted(*whole, file); },
                       [whole](size_t file) { return scan_part(*whole, file); }},
                      request.max_readers);
}

}  // namespace tenon::connectors::files
