#include "formats/copy/table.h"

#include "core/names.h"
#include "formats/copy/records.h"
#include "source/batch_reader.h"
#include "types/binary.h"
#include "vector/cast.h"

namespace tenon::connectors::copy {
namespace {

struct CopyInput {
  FileName name;
  Format format;
  TableFacts facts;
  std::string target;
  TimeZone zone;
};

class CopyScan final : public Scan {
 public:
  CopyScan(const CopyInput& input, const ScanRequest& request)
      : input_(input), columns_(request.columns), max_readers_(request.max_readers), cutter_(input.name, input.format) {
    if (input.format.header != Format::Header::kNo) read_header();
  }

  [[nodiscard]] size_t useful_readers() const override { return max_readers_; }
  [[nodiscard]] std::unique_ptr<Reader> make_reader() override { return std::make_unique<CopyReader>(*this); }

 private:
  class CopyReader final : public BatchReader {
   public:
    explicit CopyReader(CopyScan& scan) : scan_(scan) {}

   private:
    uint64_t next_batch(Batch& batch) override {
      const auto records = std::make_shared<Records>();
      std::unique_lock lock(scan_.mutex_);
      if (scan_.first_) {
        batch = *std::exchange(scan_.first_, std::nullopt);
        return scan_.morsels_++;
      }
      scan_.cutter_.next(*records);
      const uint64_t morsel = scan_.morsels_++;
      lock.unlock();
      batch = scan_.convert(records);
      return morsel;
    }

    CopyScan& scan_;
  };

  [[nodiscard]] Error at(const Error& error, uint64_t record, std::string_view column = {}) const {
    return Error(error.state(), "COPY {}, line {}{}{}: {}", input_.target, record, column.empty() ? "" : ", column ",
                 column, error.message())
        .detail("{}", error.detail())
        .hint("{}", error.hint());
  }

  void read_header() {
    const auto header = std::make_shared<Records>();
    cutter_.next(*header, 1);
    if (header->each.empty() || input_.format.header == Format::Header::kYes) return;
    std::string scratch(header->bytes.size(), '\0');
    char* free = scratch.data();
    std::vector<Item> names;
    split_record(input_.format, header->each[0], free, names);
    const auto is_named = [](const Item& name, const Column& column) {
      return name && equal_ignoring_case(*name, column.name);
    };
    if (std::ranges::equal(names, input_.facts.columns, is_named)) return;
    if (input_.format.header == Format::Header::kMatch)
      throw at({SqlState::kBadFileFormat, "the header does not name the columns of the COPY, in their order"}, 1);
    first_ = convert(header);
  }

  [[nodiscard]] Vector converted(const Vector& fields, const Type& type) const {
    if (input_.format.kind != Format::Kind::kBinary) {
      for (size_t row = 0; row < fields.size(); ++row) require_utf8(fields.stored(row));
      return cast(fields, type, {input_.zone, false});
    }
    // The text form applies the column's length or scale.
    Type bare = type.is_numeric() ? Type(TypeId::kPlainNumeric) : (type.is_string() ? Type(TypeId::kText) : type);
    Vector values(bare, fields.size());
    std::string stored;
    for (size_t row = 0; row < fields.size(); ++row, stored.clear()) {
      if (!fields.is_null(row)) read_binary(bare, fields.stored(row), stored);
      values.set_item(row, fields.is_null(row) ? Item() : stored);
    }
    const bool has_modifier = !type.children().empty() || (bare.length > 0);
    return cast(has_modifier ? cast(values, TypeId::kText, {input_.zone}).retyped(TypeId::kUnknown) : values, type,
                {input_.zone, false});
  }

  [[nodiscard]] Batch convert(const std::shared_ptr<const Records>& records) const {
    const std::vector<Column>& columns = input_.facts.columns;
    const auto scratch = std::make_shared<std::string>(records->bytes.size(), '\0');
    char* free = scratch->data();
    std::vector<Item> fields;
    for (size_t row = 0; row < records->each.size(); ++row) {
      if (!columns.empty() || !records->each[row].empty())
        split_record(input_.format, records->each[row], free, fields);
      const size_t count = fields.size() - row * columns.size();
      if (count == columns.size()) continue;
      throw at(count > columns.size()
                   ? Error(SqlState::kBadFileFormat, "extra data after last expected column")
                   : Error(SqlState::kBadFileFormat, "missing data for column \"{}\"", columns[count].name),
               records->first_number + row);
    }
    Batch batch{.size = records->each.size()};
    for (const size_t column : columns_) {
      Vector texts(TypeId::kUnknown, batch.size);
      texts.keep_alive(records);
      texts.keep_alive(scratch);
      for (size_t row = 0; row < batch.size; ++row) texts.point_to(row, fields[row * columns.size() + column]);
      try {
        batch.columns.push_back(converted(texts, columns[column].type));
      } catch (const Error&) {
        for (size_t row = 0; row < batch.size; ++row) {
          try {
            static_cast<void>(converted(texts.slice(row, 1), columns[column].type));
          } catch (const Error& error) {
            throw at(error, records->first_number + row, columns[column].name);
          }
        }
        throw;
      }
    }
    return batch;
  }

  const CopyInput& input_;
  std::vector<size_t> columns_;
  size_t max_readers_;
  std::mutex mutex_;
  RecordCutter cutter_;
  std::optional<Batch> first_;  // a first line that has turned out to be no header
  uint64_t morsels_ = 0;
};

class CopyTable final : public Table {
 public:
  explicit CopyTable(CopyInput input) : input_(std::move(input)) {
    constexpr double kBytesOfField = 8;
    input_.facts.estimated_rows = static_cast<double>(File(input_.name).estimated_end()) / kBytesOfField /
                                  static_cast<double>(input_.facts.columns.size() + 1);
  }

  [[nodiscard]] const TableFacts& describe() const override { return input_.facts; }
  [[nodiscard]] Vector sample(size_t /*column*/) const override { return {}; }
  [[nodiscard]] std::unique_ptr<Scan> scan(const ScanRequest& request, MemoryAccount& /*memory*/) const override {
    return std::make_unique<CopyScan>(input_, request);
  }

 private:
  CopyInput input_;
};

}  // namespace

std::shared_ptr<const Table> open_table(FileName name, Format format, std::vector<Column> columns, std::string target,
                                        TimeZone zone) {
  for (Column& column : columns) column.nullable = true;
  return std::make_shared<CopyTable>(
      CopyInput{std::move(name), std::move(format), {std::move(columns)}, std::move(target), std::move(zone)});
}

}  // namespace tenon::connectors::copy
