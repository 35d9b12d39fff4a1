// These formats carry large results, so a batch is printed in two passes that keep decisions out of the loop over
// cells: each column becomes text by itself, and then the pieces are copied into rows whose size is known.
#include "tools/print/delimited_printer.h"

#include <array>
#include <charconv>

#include "core/names.h"
#include "vector/cast.h"

namespace tenon::tools {
namespace {

// Short cells are copied as one block of this size, so buffers have that much room to spare.
constexpr size_t kCopyBlock = 32;
constexpr size_t kLongestInteger = 20;

using ByteSet = std::array<bool, 256>;

constexpr ByteSet byte_set(std::string_view members) {
  ByteSet set{};
  for (const char member : members) set[static_cast<unsigned char>(member)] = true;
  return set;
}

bool has_any(std::string_view text, const ByteSet& set) {
  bool found = false;
  for (const char byte : text) found |= set[static_cast<unsigned char>(byte)];
  return found;
}

struct Csv {
  static constexpr char kDelimiter = ',';
  static constexpr std::string_view kNull{""};
  static constexpr ByteSet kSpecial = byte_set(",\"\r\n");

  // The empty text would read as NULL, and a line of just \. as the end of the data.
  static bool is_plain(std::string_view text, bool only_column) {
    return !text.empty() && !has_any(text, kSpecial) && !(only_column && text == "\\.");
  }
  static std::string escaped(std::string_view text) { return enquote(text, '"'); }
};

struct Tsv {
  static constexpr char kDelimiter = '\t';
  static constexpr std::string_view kNull = "\\N";
  static constexpr std::string_view kEscaped = "\\\b\f\n\r\t\v";
  static constexpr std::string_view kLetters = "\\bfnrtv";
  static constexpr ByteSet kSpecial = byte_set(kEscaped);

  static bool is_plain(std::string_view text, bool /*only_column*/) { return !has_any(text, kSpecial); }
  static std::string escaped(std::string_view text) {
    std::string result;
    for (const char byte : text) {
      const size_t special = kEscaped.find(byte);
      if (special != std::string_view::npos) result += '\\';
      result += special != std::string_view::npos ? kLetters[special] : byte;
    }
    return result;
  }
};

// One column's cells, end to end.
class Cells {
 public:
  void clear() {
    ends_.assign(1, 0);
    used_ = 0;
  }
  // Room for a cell of up to `size` bytes; finish() says where it ended.
  char* start(size_t size) {
    if (used_ + size + kCopyBlock > bytes_.size()) bytes_.resize(2 * (used_ + size + kCopyBlock));
    return bytes_.data() + used_;
  }
  void finish(const char* end) {
    used_ = end - bytes_.data();
    ends_.push_back(used_);
  }
  void add(std::string_view text) { finish(std::copy(text.begin(), text.end(), start(text.size()))); }

  [[nodiscard]] size_t byte_size() const { return used_; }
  char* copy(size_t row, char* to) const {
    const char* from = bytes_.data() + ends_[row];
    const size_t size = ends_[row + 1] - ends_[row];
    if (size <= kCopyBlock) {
      std::memcpy(to, from, kCopyBlock);
    } else {
      std::memcpy(to, from, size);
    }
    return to + size;
  }

 private:
  std::vector<char> bytes_;
  std::vector<size_t> ends_;
  size_t used_ = 0;
};

template <typename Dialect>
class DelimitedPrinter : public Printer {
 public:
  explicit DelimitedPrinter(Heading heading) : heading_(std::move(heading)), cells_(heading_.columns.size()) {}

  void begin(std::string& out) override {
    if (!heading_.shown) return;
    for (size_t i = 0; i < cells_.size(); ++i) {
      cells_[i].clear();
      add_text(cells_[i], heading_.columns[i].name);
    }
    join(1, out);
  }

  void rows(const Batch& batch, std::string& out) override {
    for (size_t i = 0; i < cells_.size(); ++i) format(batch.columns[i], batch.size, cells_[i]);
    join(batch.size, out);
  }

 private:
  void add_text(Cells& cells, std::string_view text) const {
    if (Dialect::is_plain(text, cells_.size() == 1)) return cells.add(text);
    cells.add(Dialect::escaped(text));
  }

  void format(const Vector& column, size_t count, Cells& cells) const {
    const auto each_value = [&](auto add) {
      cells.clear();
      for (size_t row = 0; row < count; ++row) column.is_null(row) ? cells.add(Dialect::kNull) : add(row);
    };
    const auto each_integer = [&](const auto* values) {
      each_value([&](size_t row) {
        char* at = cells.start(kLongestInteger);
        cells.finish(std::to_chars(at, at + kLongestInteger, values[row]).ptr);
      });
    };
    const Type& type = column.type();
    if (type.id == TypeId::kBigint) return each_integer(column.data<int64_t>());
    if (type.id == TypeId::kInteger) return each_integer(column.data<int32_t>());
    if (type.is_string()) return each_value([&](size_t row) { add_text(cells, column.data<Text>()[row].view()); });
    std::string text;
    each_value([&](size_t row) {
      text.clear();
      append_text(text, column, row, heading_.zone);
      type.is_any_number() ? cells.add(text) : add_text(cells, text);
    });
  }

  void join(size_t count, std::string& out) const {
    if (cells_.empty()) return static_cast<void>(out.append(count, '\n'));
    size_t size = count * cells_.size();
    for (const Cells& cells : cells_) size += cells.byte_size();
    const size_t start = out.size();
    out.resize(start + size + kCopyBlock);
    char* next = out.data() + start;
    for (size_t row = 0; row < count; ++row) {
      for (const Cells& cells : cells_) {
        next = cells.copy(row, next);
        *next++ = Dialect::kDelimiter;
      }
      next[-1] = '\n';
    }
    out.resize(start + size);
  }

  Heading heading_;
  std::vector<Cells> cells_;
};

}  // namespace

std::unique_ptr<Printer> make_csv_printer(const Heading& heading) {
  return std::make_unique<DelimitedPrinter<Csv>>(heading);
}

std::unique_ptr<Printer> make_tsv_printer(const Heading& heading) {
  return std::make_unique<DelimitedPrinter<Tsv>>(heading);
}

}  // namespace tenon::tools
