#include "formats/csv/writer.h"

#include <array>

#include "core/memory.h"
#include "core/names.h"
#include "core/parse.h"
#include "core/print.h"
#include "formats/text/lines.h"
#include "formats/text/margin_words.h"
#include "formats/text/options.h"
#include "vector/cast.h"

namespace tenon::connectors::csv {
namespace {

// A reader would take texts such as 1.1 and 1.10 for one number. One of them in quotes, beside others without, tells it
// not to.
struct TextWatch {
  bool is_over = false;
  bool has_bare = false;
  bool has_changing = false;

  bool needs_mark(std::string_view text, bool needs_quotes) {
    const bool changes = text::changes_when_typed(text);
    has_changing |= changes;
    const bool marks = has_changing && has_bare && !needs_quotes;
    has_bare |= !needs_quotes;
    is_over = marks || (!changes && text::looks_of({text}) == text::Appearance::kText);
    return marks;
  }
};

class CsvWriter final : public Writer {
 public:
  CsvWriter(const WriterSetup& setup, char usual_delimiter)
      : file_(setup.file), zone_(setup.zone), null_(find_option(setup.options, "null").value_or("")) {
    check_option_names(setup.options, {"format", "header", "delimiter", "quote", "null"}, "a CSV target");
    const text::TextOptions options = text::parse_options(setup.options);
    delimiter_ = options.delimiter.value_or(usual_delimiter);
    const std::optional<char> quote = options.quote.value_or('"');
    if (!quote || quote == delimiter_) {
      throw bad_option("quote", setup.options.at("quote"), "one character other than the delimiter");
    }
    quote_ = *quote;
    for (const char c : {delimiter_, quote_, '\r', '\n'}) is_special_[static_cast<uint8_t>(c)] = true;
    if (has_special(null_)) throw bad_option("null", null_, "free of the delimiter, the quote and line breaks");
    numbers_are_plain_ = null_.empty() && !has_special("+-.eNaInfity");
    is_one_column_ = setup.columns.size() == 1;
    watches_.resize(setup.columns.size());
    if (!options.header.value_or(true)) return;
    for (const Column& column : setup.columns) {
      add_text(column.name, false);
      text_ += delimiter_;
    }
    first_name_ = setup.columns[0].name;
    text_.back() = '\n';
  }

  void write(const Batch& batch) override {
    const bool may_have_nulls =
        std::ranges::any_of(batch.columns, [](const Vector& column) { return column.nulls() != nullptr; });
    for (size_t row = 0; row < batch.size; ++row) {
      const auto has_value = [row](const Vector& column) { return !column.is_null(row); };
      is_sparse_row_ = !is_one_column_ && may_have_nulls && std::ranges::count_if(batch.columns, has_value) == 1;
      for (size_t i = 0; i < batch.columns.size(); ++i) {
        add_cell(batch.columns[i], row, watches_[i]);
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

  // Unquoted, the empty text would read as NULL, a line of spaces as no row, and one of just \. as the end of the data.
  void add_text(std::string_view text, bool needs_mark) {
    if (needs_mark || text.empty() || text == null_ || has_special(text) ||
        (is_one_column_ && (text == "\\." || trim_blanks(text).empty()))) {
      text_ += enquote(text, quote_);
    } else {
      text_ += text;
    }
  }

  void add_cell(const Vector& column, size_t row, TextWatch& watch) {
    const Type& type = column.type();
    if (column.is_null(row)) {
      text_ += null_;
    } else if (type.is_string()) {
      // A reader must not take the row for totals, a note or another header.
      const std::string_view value = column.data<Text>()[row].view();
      const bool marks_column = !watch.is_over && !value.empty() && watch.needs_mark(value, has_special(value));
      add_text(value, marks_column || value == first_name_ || text::may_pass_for_margin(value, is_sparse_row_));
    } else if (numbers_are_plain_ && type.id == TypeId::kBigint) {
      append_integer(text_, column.data<int64_t>()[row]);
    } else if (numbers_are_plain_ && type.is_any_number()) {
      append_text(text_, column, row);
    } else {
      scratch_.clear();
      append_text(scratch_, column, row, zone_);
      add_text(scratch_, false);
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
  bool is_sparse_row_ = false;  // the one being written has only one value
  std::string first_name_;
  std::vector<TextWatch> watches_;
  std::string text_;
  std::string scratch_;
};

}  // namespace

std::unique_ptr<Writer> make_writer(const WriterSetup& setup) { return std::make_unique<CsvWriter>(setup, ','); }

std::unique_ptr<Writer> make_tabbed_writer(const WriterSetup& setup) {
  return std::make_unique<CsvWriter>(setup, '\t');
}

}  // namespace tenon::connectors::csv
