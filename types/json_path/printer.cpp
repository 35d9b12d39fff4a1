// A jsonpath's text as PostgreSQL prints it, and its operations as a type.
#include "core/deep_thread.h"
#include "types/binary.h"
#include "types/json/jsonb.h"
#include "types/json/strings.h"
#include "types/json_path/path.h"
#include "types/patterns/compile.h"
#include "types/patterns/regex_syntax.h"

namespace tenon {
namespace {

constexpr char kPathBinaryVersion = 1;

class PathPrinter {
 public:
  explicit PathPrinter(std::string& out) : out_(out) {}

  void print(const PathNode& node, bool brackets_operator = false) {
    check_stack_depth();
    const bool is_number = node.kind == kLiteral && Jsonb(node.text).kind() == JsonKind::kNumber;
    const bool is_operator = precedence(node.kind) < kTightest || node.kind == kLikeRegex;
    const bool has_brackets = is_number ? !node.steps.empty() : is_operator && brackets_operator;
    if (has_brackets) out_ += '(';
    is_operator ? print_operator(node) : print_other(node);
    if (has_brackets) out_ += ')';
    for (const PathNode& step : node.steps) print(step);
  }

 private:
  using enum PathKind;
  static constexpr int kTightest = 6;

  static int precedence(PathKind kind) {
    if (kind <= kStartsWith) return std::min(static_cast<int>(kind), 2);
    if (kind < kAdd || kind > kMinus) return kTightest;
    return kind <= kSubtract ? 3 : (kind <= kModulo ? 4 : 5);
  }

  void print_operator(const PathNode& node) {
    const auto print_operand = [&](const PathNode& operand) {
      print(operand, precedence(operand.kind) <= precedence(node.kind));
    };
    if (node.operands.size() == 2) print_operand(node.operands[0]);
    out_ += fmt::format("{0}{1}{0}", node.operands.size() == 2 ? " " : "", spelling_of(node.kind));
    print_operand(node.operands.back());
    if (!node.text.empty()) out_ += fmt::format(" flag \"{}\"", node.text);
  }

  void print_operands(std::string_view before, const PathNode& node, std::string_view between, std::string_view after) {
    out_ += before;
    for (const PathNode& operand : node.operands) {
      if (&operand != node.operands.data()) out_ += between;
      print(operand);
    }
    out_ += after;
  }

  void print_levels(const PathNode& node) {
    const auto text = [](uint32_t level) { return level == PathNode::kLastLevel ? "last" : std::to_string(level); };
    if (node.first_level == 0 && node.last_level == PathNode::kLastLevel) return;
    out_ += '{' + text(node.first_level) + (node.first_level == node.last_level ? "" : " to " + text(node.last_level)) +
            '}';
  }

  void print_other(const PathNode& node) {
    if (node.kind >= kType) return print_operands(fmt::format(".{}(", spelling_of(node.kind)), node, "", ")");
    switch (node.kind) {
      case kNot: return print_operands("!(", node, "", ")");
      case kIsUnknown: return print_operands("(", node, "", ") is unknown");
      case kExists: return print_operands("exists (", node, "", ")");
      case kFilter: return print_operands("?(", node, "", ")");
      case kElements: return print_operands("[", node, ",", "]");
      case kRange: return print_operands("", node, " to ", "");
      case kLiteral: return Jsonb(node.text).print(out_);
      default: out_ += spelling_of(node.kind);
    }
    if (node.kind == kVariable || node.kind == kKey) append_json_string(out_, node.text);
    if (node.kind == kDescendants) print_levels(node);
  }

  std::string& out_;
};

void check_regexes(const PathNode& node) {
  check_stack_depth();
  for (const PathNode& operand : node.operands) check_regexes(operand);
  for (const PathNode& step : node.steps) check_regexes(step);
  if (node.kind != PathKind::kLikeRegex) return;
  RegexFlags flags;
  flags.apply(regex_flags_of(node));
  static_cast<void>(compile_regex(to_re2(Jsonb(node.operands[1].text).text(), flags).text, true));
}

void parse_path(const Type& /*type*/, std::string_view text, const CastOptions& /*options*/, std::string& out) {
  check_regexes(parse_json_path(text).root);
  out += text;
}

void print_path(const Type& /*type*/, Stored value, const TimeZone& /*zone*/, std::string& out) {
  const JsonPath path = parse_json_path(value);
  if (path.is_strict) out += "strict ";
  PathPrinter(out).print(path.root, true);
}

void path_to_binary(const Type& type, Stored value, std::string& out) {
  print_path(type, value, {}, out += kPathBinaryVersion);
}

void path_from_binary(const Type& type, BinaryInput& input, std::string& out) {
  BinaryInput::require(input.number<char>() == kPathBinaryVersion);
  parse_path(type, input.text(), {}, out);
}

}  // namespace

extern constexpr TypeOperations kJsonPathType{.name = "jsonpath",
                                              .internal_name = "jsonpath",
                                              .oid = 4072,
                                              .array_oid = 4073,
                                              .parse = parse_path,
                                              .print = print_path,
                                              .to_binary = path_to_binary,
                                              .from_binary = path_from_binary,
                                              .is_comparable = false};

}  // namespace tenon
