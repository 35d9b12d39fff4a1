#include "connectors/csv/writer.h"

#include <array>

#include "connectors/csv/options.h"
#include "core/memory.h"
#include "core/names.h"
#include "core/print.h"
#include "vector/cast.h"

namespace tenon::connectors::csv {
namespace {

class CsvWriter final : public Writer {
 public:
  explicit CsvWriter(const WriterSetup& setup)
      : file_(setup.file), zone_(setup.zone), null_(find_option(setup.options, "null").value_or("")) {
    check_option_names(setup.options, {"format", "header", "delimiter", "quote", "null"}, "a CSV target");
    const CsvOptions options = parse_options(setup.options);
    delimiter_ = options.delimiter.value_or(',');
    if (!options.quote || options.quote == delimiter_) {
      throw bad_option("quote", setup.options.at("quote"), "one character other than the delimiter");
    }
    quote_ = *options.quote;
    for (const char c : {delimiter_, quote_, '\r', '\n'}) is_special_[static_cast<uint8_t>(c)] = true;
    if (has_special(null_)) throw bad_option("null", null_, "free of the delimiter, the quote and line breaks");
    numbers_are_plain_ = null_.empty() && !has_special("+-.eNaInfity");
    is_one_column_ = setup.columns.size() == 1;
    if (!options.header.value_or(true)) return;
    for (const Column& column : setup.columns) {
      add_text(column.name);
      text_ += delimiter_;
    }
    text_.back() = '\n';
  }

  void write(const Batch& batch) override {
    for (size_t row = 0; row < batch.size; ++row) {
      for (const Vector& column : batch.columns) {
        add_cell(column, row);
        text_ += delimiter_;
      }
      text_.back() = '\n';
      if (text_.size() >= 64 * kKilobyte) finish();
    }
  }

  void finish() override {
    file_.append(text_);
    text_.clear();
  }

 private:
  [[nodiscard]] bool has_special(std::string_view text) const {
    bool found = false;
    for (const char c : text) found |= is_special_[static_cast<uint8_t>(c)];
    return found;
  }

  // Unquoted, the empty text would read as NULL, and a line of just \. as the end of the data.
  void add_text(std::string_view text) {
    if (text.empty() || text == null_ || has_special(text) || (is_one_column_ && text == "\\.")) {
      text_ += enquote(text, quote_);
    } else {
      text_ += text;
    }
  }

  void add_cell(const Vector& column, size_t row) {
    const Type& type = column.type();
    if (column.is_null(row)) {
      text_ += null_;
    } else if (type.is_string()) {
      add_text(column.data<Text>()[row].view());
    } else if (numbers_are_plain_ && type.id == TypeId::kBigint) {
      append_integer(text_, column.data<int64_t>()[row]);
    } else if (numbers_are_plain_ && type.is_any_number()) {
      append_text(text_, column, row);
    } else {
      scratch_.clear();
      append_text(scratch_, column, row, zone_);
      add_text(scratch_);
    }
  }

  OutputFile& file_;
  TimeZone zone_;
  std::string null_;
  char delimiter_;
  char quote_;
  std::array<bool, 256> is_special_{};
  bool numbers_are_plain_;
  bool is_one_column_;
  std::string text_;
  std::string scratch_;
};

}  // namespace

std::unique_ptr<Writer> make_writer(const WriterSetup& setup) { return std::make_unique<CsvWriter>(setup); }

}  // namespace tenon::connectors::csv
