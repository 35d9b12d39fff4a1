#include "formats/json/envelope.h"

#include <fmt/format.h>

#include <utility>

#include "core/interrupts.h"
#include "core/names.h"
#include "core/parse.h"
#include "source/source_names.h"

namespace tenon::connectors::json {
namespace {

constexpr size_t kMostPathKeys = 8;
constexpr size_t kMostArrays = 100;
constexpr size_t kLongestKey = 256;

// Follows the brackets of one object, a piece at a time, and notes the arrays that only objects lie around.
class Outline {
 public:
  explicit Outline(std::string_view wanted) : wanted_(wanted) {}

  // False once something follows the object.
  bool add(std::string_view bytes, uint64_t offset) {
    for (size_t i = 0; i < bytes.size() && !has_more; ++i) {
      if (state_ == State::kString && depth_ > path_.size()) {
        while (i < bytes.size() && bytes[i] != '"' && bytes[i] != '\\') ++i;
        if (i == bytes.size()) break;
      }
      add(bytes[i], offset + i);
    }
    return !has_more;
  }

  [[nodiscard]] bool is_closed() const { return depth_ == 0; }

  std::vector<Envelope> arrays;  // of objects, or empty
  bool has_more = false;
  bool has_id = false;
  bool is_feature_collection = false;

 private:
  enum class State : uint8_t { kOutside, kString, kEscape, kSlash, kLineComment, kBlockComment, kStar };

  void add(char c, uint64_t offset) {
    using enum State;
    switch (state_) {
      case kOutside: return add_outside(c, offset);
      case kString: state_ = c == '"' ? kOutside : c == '\\' ? kEscape : kString; break;
      case kEscape: state_ = kString; break;
      case kSlash: state_ = c == '*' ? kBlockComment : kLineComment; return;
      case kLineComment: state_ = c == '\n' || c == '\r' ? kOutside : kLineComment; return;
      case kBlockComment:
      case kStar: state_ = c == '*' ? kStar : c == '/' && state_ == kStar ? kOutside : kBlockComment; return;
    }
    if (depth_ != path_.size()) return;
    if (state_ != kOutside && string_.size() < kLongestKey) string_ += c;
    is_feature_collection |= state_ == kOutside && depth_ == 1 && path_[0] == "type" && string_ == "FeatureCollection";
  }

  void add_outside(char c, uint64_t offset) {
    if (is_blank(c)) return;
    if (c == '/' || c == '#') return void(state_ = c == '/' ? State::kSlash : State::kLineComment);
    if (depth_ == 0 && std::exchange(has_started_, true)) return void(has_more = true);
    if (std::exchange(is_at_first_element_, false)) {
      open_array_->is_empty = c == ']';
      if (c != '{' && c != ']') open_array_.reset();
    }
    const bool is_on_path = depth_ == path_.size();
    if (c == '"') {
      state_ = State::kString;
      if (is_on_path) string_.clear();
    } else if (c == ':' && is_on_path) {
      path_.back() = string_;
      has_id |= depth_ == 1 && equal_ignoring_case(string_, "id");
    } else if (c == '{' || c == '[') {
      if (is_on_path && c == '{' && depth_ < kMostPathKeys) path_.emplace_back();
      if (is_on_path && c == '[') {
        open_array_ = {fmt::format("{}", fmt::join(path_, ".")), offset + 1};
        is_at_first_element_ = true;
      }
      ++depth_;
    } else if (c == '}' || c == ']') {
      if (is_on_path) path_.pop_back();
      if (--depth_ != path_.size() || !open_array_) return;
      open_array_->end = offset + 1;
      if (arrays.size() < kMostArrays || open_array_->path == wanted_) arrays.push_back(*open_array_);
      open_array_.reset();
    }
  }

  std::string_view wanted_;
  State state_ = State::kOutside;
  size_t depth_ = 0;
  std::vector<std::string> path_;  // the latest key of each object from the top that no array lies around
  std::string string_;
  std::optional<Envelope> open_array_;
  bool is_at_first_element_ = false;
  bool has_started_ = false;
};

bool has_usual_name(const Envelope& array) {
  constexpr std::string_view kNames =
      " data results result items records rows features value entries elements hits docs content ";
  return kNames.find(fmt::format(" {} ", ascii_lower(array.path.substr(array.path.rfind('.') + 1)))) !=
         std::string_view::npos;
}

std::string list_of(std::span<const Envelope> arrays) {
  std::string list;
  for (const Envelope& array : arrays) list += (list.empty() ? "" : ", ") + enquote(excerpt(array.path), '"');
  return list;
}

// Whoever names the array's key as a column means the object itself.
bool is_named_as_column(const Envelope& array, const Opening& opening) {
  const auto is_key = [&](const Column& column) {
    return equal_ignoring_case(column.name, array.path.substr(0, array.path.find('.')));
  };
  return std::ranges::any_of(opening.declared, is_key) || std::ranges::any_of(opening.parsed.types, is_key);
}

std::optional<Envelope> choose(const Outline& outline, const File& file, const Opening& opening) {
  std::vector<Envelope> found = outline.arrays;
  const auto is_named = [&](const Envelope& array) { return is_named_as_column(array, opening); };
  // Among many files, each may well be one order with its items.
  if (std::ranges::any_of(found, is_named) || (opening.parsed.is_one_of_many && outline.has_id)) return std::nullopt;
  if (opening.parsed.is_one_of_many || std::ranges::any_of(found, has_usual_name))
    std::erase_if(found, std::not_fn(has_usual_name));
  if (!std::ranges::all_of(found, &Envelope::is_empty) || std::ranges::none_of(found, has_usual_name) || outline.has_id)
    std::erase_if(found, [](const Envelope& array) { return array.is_empty; });
  if (found.size() <= 1) return found.empty() ? std::nullopt : std::optional(found[0]);
  throw Error(SqlState::kBadFileFormat, "file \"{}\" has several arrays of records: {}", file.name(), list_of(found))
      .hint("Set the option records to one of them, or to '' for the whole object as one row.");
}

}  // namespace

std::optional<Envelope> find_envelope(const File& file, const text::Layout& layout, const Opening& opening) {
  const std::optional<std::string> wanted = find_option(opening.options, "records");
  if (wanted == "") return std::nullopt;
  const std::string wanted_path = wanted.value_or("");
  Outline outline(wanted_path);
  size_t step = 4 * kKilobyte;
  for (uint64_t offset = layout.data_start; offset < layout.data_end; step = std::min(2 * step, 256 * kKilobyte)) {
    check_interrupts();
    const std::string bytes = file.read_text(offset, std::min<uint64_t>(step, layout.data_end - offset));
    if (bytes.empty() || !outline.add(bytes, offset)) break;
    offset += bytes.size();
  }
  if (!outline.is_closed() && !outline.arrays.empty())
    throw Error(SqlState::kBadFileFormat, "file \"{}\" ends within an object or an array", file.name());
  const bool is_one_object = !outline.has_more && outline.is_closed();
  std::optional<Envelope> found = !wanted && is_one_object ? choose(outline, file, opening) : std::nullopt;
  if (wanted && outline.is_closed()) {
    const auto named = std::ranges::find(outline.arrays, *wanted, &Envelope::path);
    if (named == outline.arrays.end() || !is_one_object) {
      const Error missing(SqlState::kUndefinedObject, "file \"{}\" is not one object with an array of records \"{}\"",
                          file.name(), *wanted);
      throw is_one_object && !outline.arrays.empty() ? Error(missing).hint("It has {}.", list_of(outline.arrays))
                                                     : missing;
    }
    found = *named;
  }
  if (found) found->has_features = outline.is_feature_collection && found->path == "features";
  return found;
}

}  // namespace tenon::connectors::json
