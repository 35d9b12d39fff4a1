// The functions that print values into a text: concat, format and the quoting functions.
#include "core/error.h"
#include "core/names.h"
#include "core/parse.h"
#include "expression/families.h"
#include "expression/functions/characters.h"
#include "expression/functions/overloads.h"
#include "vector/nested.h"

namespace tenon::expression {
namespace {

using enum TypeId;
using std::string_view;

std::string quote_text(string_view text) {
  std::string result = text.find('\\') == string_view::npos ? "'" : "E'";
  for (size_t i = 0; i < text.size(); count_turn(i++))
    result.append(text[i] == '\'' || text[i] == '\\' ? 2 : 1, text[i]);
  return result += '\'';
}

// As map_row_numbers, but only the first `strict_count` arguments make the result NULL.
template <typename Apply>
Vector map_with_nulls(const Call& call, size_t strict_count, Apply apply) {
  return map_row_numbers({call.args.first(strict_count), call.size, call.result, call.context}, apply);
}

Vector join_values(const Call& call, bool separated) {
  std::string joined;
  return map_with_nulls(call, separated ? 1 : 0, [&](size_t row) -> string_view {
    joined.clear();
    string_view separator;
    for (const Vector& arg : call.args.subspan(separated ? 1 : 0)) {
      if (arg.is_null(row)) continue;
      append_text(joined += separator, arg, row, call.context.zone);
      count_work(joined.size());
      check_text_size(joined.size());
      if (separated) separator = call.args[0].data<Text>()[row].view();
    }
    return joined;
  });
}

// One row of format(). A specifier is %[position$][-][width]type, where the width may be * or *position$.
class Formatter {
 public:
  Formatter(const Call& call, size_t row) : call_(call), row_(row), rest_(call.args[0].data<Text>()[row].view()) {}

  std::string run() {
    std::string result;
    while (true) {
      result += take_while(rest_, [](char c) { return c != '%'; });
      if (!take_char(rest_, '%')) return result;
      take_char(rest_, '%') ? void(result += '%') : append_specifier(result);
    }
  }

 private:
  void append_specifier(std::string& result) {
    const std::optional<size_t> position = take_position();
    const bool flagged = !take_while(rest_, [](char c) { return c == '-'; }).empty();
    const int64_t width = take_width();
    if (rest_.empty()) throw Error(SqlState::kInvalidParameterValue, "unterminated format() type specifier");
    const string_view type = take_character(rest_);
    if (type != "s" && type != "I" && type != "L") {
      throw Error(SqlState::kInvalidParameterValue, "unrecognized format() type specifier \"{}\"", type)
          .hint("Write %% for a percent sign.");
    }
    const std::string text = convert(type[0], take_argument(position));
    const size_t padding = std::max<int64_t>(std::abs(width) - character_count(text), 0);
    count_work(text.size() + padding);
    check_text_size(result.size() + text.size() + padding);
    flagged || width < 0 ? result.append(text).append(padding, ' ') : result.append(padding, ' ').append(text);
  }

  static std::string convert(char type, const std::optional<std::string>& value) {
    if (type == 's') return value.value_or("");
    if (type == 'L') return value ? quote_text(*value) : "NULL";
    if (!value) throw Error(SqlState::kNullValueNotAllowed, "null values cannot be formatted as an SQL identifier");
    return quote_name(*value);
  }

  std::optional<size_t> take_position() {
    string_view ahead = rest_;
    const string_view digits = take_while(ahead, is_digit);
    if (digits.empty() || !take_char(ahead, '$')) return std::nullopt;
    if (small_number(digits) == 0)
      throw Error(SqlState::kInvalidParameterValue, "format() numbers its arguments from 1");
    rest_ = ahead;
    return small_number(digits);
  }

  int64_t take_width() {
    if (!take_char(rest_, '*')) return small_number(take_while(rest_, is_digit));
    const std::optional<std::string> width = take_argument(take_position());
    return width ? cast(Value::text(*width), kInteger).get<int32_t>() : 0;
  }

  std::optional<std::string> take_argument(std::optional<size_t> position) {
    last_argument_ = position.value_or(last_argument_ + 1);
    if (last_argument_ >= call_.args.size())
      throw Error(SqlState::kInvalidParameterValue, "too few arguments for format()");
    if (call_.args[last_argument_].is_null(row_)) return std::nullopt;
    std::string text;
    append_text(text, call_.args[last_argument_], row_, call_.context.zone);
    return text;
  }

  const Call& call_;
  size_t row_;
  string_view rest_;
  size_t last_argument_ = 0;
};

Vector format(const Call& call) {
  return map_with_nulls(call, 1, [&](size_t row) { return Formatter(call, row).run(); });
}

Vector quote_nullable(const Call& call) {
  const Vector& values = call.args[0];
  return map_with_nulls(
      call, 0, [&](size_t row) { return values.is_null(row) ? "NULL" : quote_text(values.data<Text>()[row].view()); });
}

Vector parse_ident(const Call& call) {
  return map_row_numbers(call, [&](size_t row) {
    const string_view text = call.args[0].stored(row);
    string_view rest = text;
    const std::optional<std::vector<std::string>> names = take_dotted_names(rest);
    if (!names || (!rest.empty() && call.args[1].data<uint8_t>()[row] != 0))
      throw Error(SqlState::kInvalidParameterValue, "string is not a valid identifier: \"{}\"", text);
    Packer parts;
    for (const std::string& name : *names) parts.add(name);
    std::string out;
    append_array(out, kText, parts);
    return out;
  });
}

Overload variadic(std::initializer_list<TypeId> parameters, const Kernel& kernel, bool can_fail) {
  return {parameters, kText, kernel, nullptr, nullptr, {.strict = false, .can_fail = can_fail}, true};
}

}  // namespace

void add_text_formatting(Registry& registry) {
  registry.add("concat", "joins the values that are not NULL",
               {variadic(
                   {kAny}, [](const Call& call) { return join_values(call, false); }, false)});
  registry.add("concat_ws", "joins the values that are not NULL, with the first argument between them",
               {variadic(
                   {kText, kAny}, [](const Call& call) { return join_values(call, true); }, false)});
  registry.add("format",
               "fills in `%s` (a value), `%I` (a name) and `%L` (a literal), with positions and widths as in `%2$-10s`",
               {overload({kText}, kText, Kernel(format)), variadic({kText, kAny}, format, true)});
  registry.add("quote_ident", "as a name in SQL, quoted if it needs to be",
               {overload({kText}, kText, quote_name, kInfallible)});
  registry.add(
      "parse_ident", "the parts of a dotted name; if the second argument is false, anything may follow it",
      {with_names({"str", "strict"}, {{kText, kBoolean}, Type::array_of(kText), parse_ident}, {Value::boolean(true)})});
  const auto as_text = [](Binding& binding) { binding.types = {kText}; };
  registry.add("quote_literal", "as a quoted literal in SQL",
               {{{kAny}, kText, kernel_of(quote_text), nullptr, as_text, kInfallible}});
  registry.add("quote_nullable", "as `quote_literal`, but NULL gives the text `NULL`",
               {{{kAny}, kText, quote_nullable, nullptr, as_text, {.strict = false, .can_fail = false}}});
}

}  // namespace tenon::expression
