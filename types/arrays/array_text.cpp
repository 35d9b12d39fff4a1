// Arrays to and from text.
#include <utility>
#include "core/names.h"
#include "types/arrays/array.h"

namespace tenon {
namespace {

class ArrayParser {
 public:
  ArrayParser(const Type& element, std::string_view text, const CastOptions& options)
      : element_(element), options_(options), whole_(text), rest_(text) {}

  void parse(std::string& out) {
    const Dimensions stated = take_bounds();
    if (!take('{')) refuse("Array value must start with \"{\" or dimension information.");
    take_list(0);
    take_while(rest_, is_blank);
    if (!rest_.empty()) refuse("Junk after closing right brace.");
    if (elements_.size() == 0) found_.clear();
    if (!stated.empty() && !std::ranges::equal(stated, found_, {}, &Dimension::length, &Dimension::length))
      refuse("Specified array dimensions do not match array contents.");
    append_array(out, element_, elements_, stated.empty() ? found_ : stated);
  }

  void parse_vector(std::string& out) {
    for (take_while(rest_, is_blank); !rest_.empty(); take_while(rest_, is_blank))
      add(take_while(rest_, [](char c) { return !is_blank(c); }));
    append_array(out, element_, elements_, 0);
  }

 private:
  [[noreturn]] void refuse(std::string_view why) const {
    throw Error(SqlState::kInvalidTextRepresentation, "malformed array literal: \"{}\"", shown_text(whole_))
        .detail("{}", why);
  }

  [[noreturn]] void refuse_next() const {
    refuse(rest_.empty() ? "Unexpected end of input." : fmt::format("Unexpected \"{}\".", shown_text(rest_)));
  }

  bool take(char wanted) {
    take_while(rest_, is_blank);
    return take_char(rest_, wanted);
  }

  int64_t take_bound() {
    int64_t bound = 0;
    if (parse_integer(take_while(rest_, [](char c) { return is_digit(c) || c == '-' || c == '+'; }), bound) !=
        Parsed::kOk)
      refuse("Missing array dimension value.");
    if (bound != static_cast<int32_t>(bound))
      throw Error(SqlState::kProgramLimitExceeded, "array bound is out of range");
    return bound;
  }

  Dimensions take_bounds() {
    Dimensions stated;
    while (take('[')) {
      check_dimension_count(stated.size() + 1);
      int64_t lower = 1;
      int64_t upper = take_bound();
      if (take_char(rest_, ':')) lower = std::exchange(upper, take_bound());
      if (!take_char(rest_, ']')) refuse("Missing \"]\" after array dimensions.");
      if (upper < lower) throw Error(SqlState::kArraySubscriptError, "upper bound cannot be less than lower bound");
      stated.push_back(
          {static_cast<int32_t>(lower), static_cast<int32_t>(std::min<int64_t>(upper - lower + 1, INT32_MAX))});
    }
    if (!stated.empty() && !take('=')) refuse("Missing \"=\" after array dimensions.");
    return stated;
  }

  // What follows an opening brace.
  void take_list(size_t level) {
    check_dimension_count(level + 1);
    if (found_.size() == level) {
      if (elements_.size() > 0) refuse_shape();
      found_.push_back({1, -1});
    }
    int32_t length = 0;
    if (level > 0 || !take('}')) {
      do {
        take('{') ? take_list(level + 1) : take_element(level);
        ++length;
      } while (take(','));
      if (!take('}')) refuse_next();
    }
    if (found_[level].length >= 0 && found_[level].length != length) refuse_shape();
    found_[level].length = length;
  }

  [[noreturn]] void refuse_shape() const {
    refuse("Multidimensional arrays must have sub-arrays with matching dimensions.");
  }

  void take_element(size_t level) {
    if (level + 1 != found_.size()) refuse_shape();
    const bool is_quoted = take_char(rest_, '"');
    const auto is_ordinary = [&](char c) {
      return c != '"' && c != '\\' && (is_quoted || (c != ',' && c != '{' && c != '}'));
    };
    text_.clear();
    size_t escaped = 0;  // the size up to the last character that had a backslash
    for (text_ += take_while(rest_, is_ordinary); take_char(rest_, '\\'); text_ += take_while(rest_, is_ordinary)) {
      if (rest_.empty()) refuse_next();
      escaped = (text_ += rest_[0]).size();
      rest_.remove_prefix(1);
    }
    if (is_quoted ? !take_char(rest_, '"') : text_.empty() || !(rest_.starts_with(',') || rest_.starts_with('}')))
      refuse_next();
    while (!is_quoted && text_.size() > escaped && is_blank(text_.back())) text_.pop_back();
    !is_quoted&& escaped == 0 && equal_ignoring_case(text_, "null") ? elements_.add({}) : add(text_);
  }

  void add(std::string_view text) {
    elements_.add_by([&](std::string& out) { element_.operations().parse(element_, text, options_, out); });
  }

  const Type& element_;
  const CastOptions& options_;
  std::string_view whole_;
  std::string_view rest_;
  Dimensions found_;  // a length is -1 until the first list of its level has ended
  Packer elements_;
  std::string text_;
};

void append_element_text(std::string& out, std::string_view text) {
  std::string_view rest = text;
  take_while(rest, [](char c) { return c != '{' && c != '}' && c != ',' && c != '"' && c != '\\' && !is_blank(c); });
  if (rest.empty() && !text.empty() && !equal_ignoring_case(text, "null")) {
    out += text;
    return;
  }
  out += '"';
  for (const char c : text) {
    count_work();
    if (c == '"' || c == '\\') out += '\\';
    out += c;
  }
  out += '"';
}

}  // namespace

void parse_array(const Type& type, std::string_view text, const CastOptions& options, std::string& out) {
  ArrayParser parser(type.element_type(), text, options);
  type.id == TypeId::kVector ? parser.parse_vector(out) : parser.parse(out);
}

void print_array(const Type& type, Stored value, const TimeZone& zone, std::string& out) {
  const ArrayView array(value);
  const Dimensions& dimensions = array.dimensions();
  const Type& element = type.element_type();
  const bool is_vector = type.id == TypeId::kVector;
  const size_t start = out.size();
  if (!is_vector && std::ranges::any_of(dimensions, [](const Dimension& each) { return each.lower != 1; })) {
    for (const Dimension& each : dimensions) out += fmt::format("[{}:{}]", each.lower, each.upper());
    out += '=';
  }
  const size_t braces = is_vector ? 0 : std::max<size_t>(dimensions.size(), 1);
  out.append(braces, '{');
  std::string text;
  for (size_t i = 0; i < array.size(); ++i, text.clear()) {
    if (i > 0) {
      size_t ended = 0;
      for (size_t rest = i; rest % dimensions[dimensions.size() - 1 - ended].length == 0; ++ended)
        rest /= dimensions[dimensions.size() - 1 - ended].length;
      out.append(ended, '}').append(1, is_vector ? ' ' : ',').append(ended, '{');
    }
    if (const Item item = array[i]) {
      element.operations().print(element, *item, zone, text);
      append_element_text(out, text);
    } else {
      count_work();
      out += "NULL";
    }
    check_value_size(out.size() - start);
  }
  out.append(braces, '}');
}

}  // namespace tenon
