#include "formats/xlsx/writer.h"

#include <xlsxwriter.h>

#include <cmath>

#include <functional>
#include <map>
#include "core/memory.h"
#include "core/shared_library.h"
#include "formats/text/lines.h"
#include "formats/text/margin_words.h"
#include "formats/text/numbers.h"
#include "formats/text/options.h"
#include "io/scratch_file.h"
#include "vector/cast.h"

#define XLSX(name) TENON_LOADED("libxlsxwriter.so.4", name)

namespace tenon::connectors::xlsx {
namespace {

constexpr int64_t kDayZero = days_from_civil({1899, 12, 30});

class XlsxWriter final : public Writer {
 public:
  explicit XlsxWriter(const WriterSetup& setup)
      : file_(setup.file),
        zone_(setup.zone),
        columns_(setup.columns),
        whole_(std::make_shared<ScratchFile>(FileName{"", file_.name()}, setup.caller)) {
    check_option_names(setup.options, {"format", "header", "sheet"}, "an xlsx target");
    const bool has_header = text::parse_options(setup.options).header.value_or(true);
    if (columns_.size() > LXW_COL_MAX) throw too_large(fmt::format("{} columns", LXW_COL_MAX));
    std::string directory = setup.caller.scratch_directory.empty() ? std::filesystem::temp_directory_path()
                                                                   : setup.caller.scratch_directory;
    lxw_workbook_options options{.constant_memory = 1, .tmpdir = directory.data()};
    workbook_.reset(XLSX(workbook_new_opt)(fmt::format("/proc/self/fd/{}", whole_->descriptor()).c_str(), &options));
    if (!workbook_) throw std::bad_alloc();
    const std::string name = find_option(setup.options, "sheet").value_or("Sheet1");
    if (name.empty() || XLSX(workbook_validate_sheet_name)(workbook_.get(), name.c_str()) != LXW_NO_ERROR) {
      throw bad_option("sheet", name, "1 to 31 characters, with none of [ ] : * ? / \\");
    }
    sheet_ = XLSX(workbook_add_worksheet)(workbook_.get(), name.c_str());
    if (sheet_ == nullptr) check(LXW_ERROR_CREATING_TMPFILE);
    for (const Column& column : columns_) prepare_column(column, has_header);
    if (has_header) ++row_;
  }

  void write(const Batch& batch) override {
    for (size_t row = 0; row < batch.size; ++row, ++row_) {
      if (row_ == LXW_ROW_MAX) throw too_large(fmt::format("{} rows", LXW_ROW_MAX));
      is_sparse_row_ = columns_.size() > 1 && std::ranges::count_if(batch.columns, [row](const Vector& column) {
                                                return !column.is_null(row);
                                              }) == 1;
      for (size_t column = 0; column < columns_.size(); ++column) {
        if (!batch.columns[column].is_null(row)) write_cell(column, batch.columns[column].value(row));
      }
    }
  }

  void finish() override {
    check(XLSX(workbook_close)(workbook_.release()));
    const File whole(whole_->finish());
    for (uint64_t offset = 0; offset < whole.size(); offset += kMegabyte)
      file_.append(whole.read_text(offset, kMegabyte));
  }

 private:
  // Closing is also what frees the sheet's temporary file.
  struct Close {
    void operator()(lxw_workbook* workbook) const { XLSX(workbook_close)(workbook); }
  };

  [[nodiscard]] Error too_large(std::string_view limit) const {
    return Error(SqlState::kProgramLimitExceeded, "file \"{}\": xlsx holds at most {}", file_.name(), limit)
        .hint("Write CSV or Parquet instead.");
  }

  void check(lxw_error status) const {
    if (status == LXW_NO_ERROR) return;
    if (status == LXW_ERROR_MAX_STRING_LENGTH_EXCEEDED) throw too_large("32767 characters in a cell");
    throw Error(SqlState::kIoError, "could not write file \"{}\": {}", file_.name(), XLSX(lxw_strerror)(status));
  }

  void prepare_column(const Column& column, bool has_header) {
    constexpr double kWidthOfMoments = 20;
    const TypeId id = column.type.id;
    const auto position = static_cast<lxw_col_t>(formats_.size());
    std::string code;
    if (id == TypeId::kDate) code = "yyyy-mm-dd";
    if (id == TypeId::kTime) code = "hh:mm:ss";
    if (id == TypeId::kTimestamp || id == TypeId::kTimestampTz) code = "yyyy-mm-dd hh:mm:ss";
    // A date in a narrow column shows as ####.
    if (!code.empty()) check(XLSX(worksheet_set_column)(sheet_, position, position, kWidthOfMoments, nullptr));
    if (id == TypeId::kNumeric && column.type.scale > 0 && column.type.scale <= 6)
      code = "0." + std::string(column.type.scale, '0');
    formats_.push_back(code.empty() ? nullptr : format_for(code));
    if (has_header) write_text(position, column.name, nullptr);
  }

  lxw_format* format_for(const std::string& code) {
    lxw_format*& format = formats_by_code_[code];
    if (format != nullptr) return format;
    if ((format = XLSX(workbook_add_format)(workbook_.get())) == nullptr) throw std::bad_alloc();
    XLSX(format_set_num_format)(format, code.c_str());
    return format;
  }

  // A cell has no time zone, so its format shows the offset.
  lxw_format* format_of_instant(int64_t utc) {
    std::string offset;
    append_utc_offset(offset, static_cast<int32_t>((zone_.to_local(utc) - utc) / kMicrosPerSecond));
    return format_for(fmt::format("yyyy-mm-dd hh:mm:ss\"{}\"", offset));
  }

  // The format for text keeps a reader from taking it for a number, a date or a label of totals.
  lxw_format* format_of_text(std::string_view value) {
    const text::Appearance looks = text::looks_of({text::without_padding(value)});
    return looks > text::Appearance::kText || text::may_pass_for_margin(value, is_sparse_row_) ? format_for("@")
                                                                                               : nullptr;
  }

  void write_text(size_t column, std::string text, lxw_format* format) {
    // Readers would take this for a character's code.
    for (size_t at = text.size(); at > 0 && (at = text.rfind("_x", at - 1)) != std::string::npos;) {
      if (at + 6 < text.size() && text[at + 6] == '_') text.insert(at + 1, "x005F_");
    }
    // XML cannot hold these two.
    for (const auto& [character, code] : {std::pair("\xEF\xBF\xBE", "_xFFFE_"), std::pair("\xEF\xBF\xBF", "_xFFFF_")}) {
      for (size_t at = 0; (at = text.find(character, at)) != std::string::npos;) text.replace(at, 3, code);
    }
    check(XLSX(worksheet_write_string)(sheet_, row_, column, text.c_str(), format));
  }

  void write_cell(size_t column, const Value& value) {
    if (value.type().id == TypeId::kBoolean) {
      check(XLSX(worksheet_write_boolean)(sheet_, row_, column, value.get<uint8_t>(), nullptr));
    } else if (const std::optional<double> number = as_number(value)) {
      check(XLSX(worksheet_write_number)(
          sheet_, row_, column, *number,
          value.type().id == TypeId::kTimestampTz ? format_of_instant(value.get<int64_t>()) : formats_[column]));
    } else {
      std::string text = to_text(value, zone_);
      lxw_format* format = value.type().is_string() ? format_of_text(text) : nullptr;
      write_text(column, std::move(text), format);
    }
  }

  [[nodiscard]] std::optional<double> as_number(const Value& value) const {
    constexpr size_t kDigitsInCell = 15;
    const Type type = value.type();
    if (type.is_any_number()) {
      const std::string text = to_text(value);
      double number = 0;
      if (parse_float(text, number) != Parsed::kOk || !std::isfinite(number)) return std::nullopt;
      std::string digits = text;
      if (!type.is_float() && digits.find('.') != std::string::npos) digits.erase(digits.find_last_not_of('0') + 1);
      std::erase_if(digits, std::not_fn(is_digit));
      digits.erase(0, digits.find_first_not_of('0'));
      return type.is_float() || digits.size() <= kDigitsInCell ? std::optional(number) : std::nullopt;
    }
    if (type.id < TypeId::kDate || type.id > TypeId::kTimestampTz) return std::nullopt;
    Int128 micros = type.id == TypeId::kDate ? Int128{value.get<int32_t>()} * kMicrosPerDay : value.get<int64_t>();
    if (type.id == TypeId::kTimestampTz && !is_infinite(value.get<int64_t>()))
      micros = zone_.to_local(value.get<int64_t>());
    if (micros % 1000 != 0) return std::nullopt;
    if (type.id == TypeId::kTime) return static_cast<double>(micros) / kMicrosPerDay;
    if (micros < days_from_civil({1900, 3, 1}) * kMicrosPerDay ||
        micros >= days_from_civil({10'000, 1, 1}) * kMicrosPerDay)
      return std::nullopt;
    return static_cast<double>(micros - kDayZero * kMicrosPerDay) / kMicrosPerDay;
  }

  OutputFile& file_;
  TimeZone zone_;
  std::vector<Column> columns_;
  std::shared_ptr<ScratchFile> whole_;  // the library needs a file that it can seek in
  std::unique_ptr<lxw_workbook, Close> workbook_;
  lxw_worksheet* sheet_ = nullptr;
  std::vector<lxw_format*> formats_;  // by column
  std::map<std::string, lxw_format*> formats_by_code_;
  bool is_sparse_row_ = false;  // the one being written has only one value
  lxw_row_t row_ = 0;
};

}  // namespace

std::unique_ptr<Writer> make_writer(const WriterSetup& setup) { return std::make_unique<XlsxWriter>(setup); }

}  // namespace tenon::connectors::xlsx
