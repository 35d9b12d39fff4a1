#include "types/json/jsonb.h"

#include "types/json/strings.h"
#include "types/key.h"

namespace tenon {
namespace {

int compare_object_keys(std::string_view a, std::string_view b) {
  return a.size() == b.size() ? a.compare(b) : (a.size() < b.size() ? -1 : 1);
}

class JsonbPrinter {
 public:
  JsonbPrinter(std::string& out, bool indents) : out_(out), origin_(out.size()), indents_(indents) {}

  void print(Jsonb value, size_t level) {
    check_value_size(out_.size() - origin_);
    if (value.kind() == JsonKind::kString) return append_json_string(out_, value.text());
    if (value.is_scalar()) return void(out_ += value.text());
    out_ += value.is_array() ? '[' : '{';
    for (size_t i = 0; i < value.size(); ++i) {
      if (i > 0) out_ += indents_ ? "," : ", ";
      break_line(level + 1);
      if (value.is_object()) {
        append_json_string(out_, value.key(i));
        out_ += ": ";
      }
      print(value[i], level + 1);
    }
    break_line(level);
    out_ += value.is_array() ? ']' : '}';
  }

 private:
  void break_line(size_t level) {
    count_work(4 * level + 8);
    if (indents_) out_.append("\n").append(4 * level, ' ');
  }

  std::string& out_;
  size_t origin_;
  bool indents_;
};

}  // namespace

void check_json_depth(size_t depth) {
  if (depth > kMaxJsonDepth)
    throw Error(SqlState::kStatementTooComplex, "JSON is nested more than {} deep", kMaxJsonDepth);
}

void check_json_size(size_t bytes) {
  if (bytes > kMaxJsonBytes)
    throw Error(SqlState::kProgramLimitExceeded, "a JSON value is larger than {} MB", kMaxJsonBytes >> 20);
}

std::string_view name_of(JsonKind kind) {
  constexpr std::string_view kNames[]{"null", "string", "number", "boolean", "array", "object"};
  return kNames[static_cast<size_t>(kind)];
}

std::optional<Jsonb> Jsonb::find(std::string_view wanted) const {
  if (!is_object()) return std::nullopt;
  const PackedItems all = items();
  const size_t count = size();
  for (size_t low = 0, high = count; low < high;) {
    const size_t middle = (low + high) / 2;
    const int order = compare_object_keys(*all[middle], wanted);
    if (order == 0) return Jsonb(*all[count + middle]);
    order < 0 ? low = middle + 1 : high = middle;
  }
  return std::nullopt;
}

void Jsonb::print(std::string& out) const { JsonbPrinter(out, false).print(*this, 0); }

void Jsonb::print_indented(std::string& out) const { JsonbPrinter(out, true).print(*this, 0); }

void Jsonb::append_key(std::string& out) const {
  count_work(8);
  out += static_cast<char>(static_cast<int>(kind()) + 1);
  if (kind() == JsonKind::kNumber) {
    const Type numeric = TypeId::kPlainNumeric;
    std::string number;
    numeric.operations().parse(numeric, text(), {}, number);
    return tenon::append_key(out, numeric, number);
  }
  if (is_scalar()) return tenon::append_key(out, TypeId::kText, text());
  put_big_endian<uint32_t>(out, size());
  for (size_t i = 0; i < size(); ++i) {
    if (is_object()) tenon::append_key(out, TypeId::kText, key(i));
    (*this)[i].append_key(out);
  }
}

void JsonbBuilder::add_bytes(std::string_view bytes) {
  count_work(bytes.size() + 8);
  check_json_size(out_.size() - origin_ + bytes.size() + starts_.size() * sizeof(uint32_t));
  starts_.push_back(out_.size());
  out_ += bytes;
}

void JsonbBuilder::add_scalar(JsonKind kind, std::string_view text) {
  const auto tag = static_cast<char>(kind);
  add_bytes({&tag, 1});
  add_bytes(text);
  starts_.pop_back();
}

void JsonbBuilder::add_member(Jsonb container, size_t i) {
  if (container.is_object()) add_key(container.key(i));
  add(container[i]);
}

void JsonbBuilder::open() {
  opened_.push_back(starts_.size());
  add_bytes("");
}

std::string_view JsonbBuilder::item(size_t i) const {
  return {out_.data() + starts_[i], (i + 1 < starts_.size() ? starts_[i + 1] : out_.size()) - starts_[i]};
}

void JsonbBuilder::order_members(size_t first) {
  for (size_t i = first; i < starts_.size(); i += 2) order_.push_back(i);
  std::sort(order_.begin(), order_.end(), [&](size_t a, size_t b) {
    count_work(item(a).size() + 8);
    const int order = compare_object_keys(item(a), item(b));
    return order != 0 ? order < 0 : a > b;
  });
  order_.erase(std::unique(order_.begin(), order_.end(), [&](size_t a, size_t b) { return item(a) == item(b); }),
               order_.end());
  for (size_t i = 0, count = order_.size(); i < count; ++i) order_.push_back(order_[i] + 1);
}

void JsonbBuilder::close(JsonKind kind) {
  const size_t first = opened_.back() + 1;
  opened_.pop_back();
  order_.clear();
  if (kind == JsonKind::kObject) {
    order_members(first);
  } else {
    for (size_t i = first; i < starts_.size(); count_turn(i++)) order_.push_back(i);
  }
  const size_t count = kind == JsonKind::kObject ? order_.size() / 2 : order_.size();
  size_t depth = 1;
  for (const size_t i : std::span(order_).last(count)) {
    count_work(8);
    depth = std::max(depth, Jsonb(item(i)).depth() + 1);
  }
  check_json_depth(depth);
  container_.assign(1, static_cast<char>(kind));
  append_stored<uint16_t>(container_, depth);
  append_stored<uint32_t>(container_, count);
  uint32_t end = 0;
  for (const size_t i : order_) {
    count_work(8);
    append_stored(container_, end += item(i).size());
  }
  container_.reserve(container_.size() + end);
  for (const size_t i : order_) {
    count_work(item(i).size() + 8);
    container_ += item(i);
  }
  out_.resize(starts_[first - 1]);
  starts_.resize(first - 1);
  add_bytes(container_);
}

}  // namespace tenon
