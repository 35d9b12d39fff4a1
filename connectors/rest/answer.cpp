#include "connectors/rest/answer.h"

#include <sys/mman.h>

#include "core/names.h"
#include "formats/json/walker.h"
#include "formats/text/chunk.h"
#include "source/source_names.h"
#include "types/json/strings.h"

namespace tenon::connectors::rest {
namespace {

constexpr int kMostPathKeys = 16;
constexpr size_t kMostNotedValues = 1000;
constexpr size_t kLongestPath = kKilobyte;
constexpr size_t kLongestLink = 64 * kKilobyte;

// A string that no text can hold stays as it is written.
std::string unquoted(std::string_view token) {
  try {
    std::string scratch;
    return std::string(unquoted_json(token, scratch));
  } catch (const Error&) {
    return std::string(token.substr(1, token.size() - 2));
  }
}

}  // namespace

Answer::Answer(ScratchFile& body, std::string shown, std::set<std::string> wanted)
    : shown_(std::move(shown)), wanted_(std::move(wanted)) {
  // A Walker reads a little past the end.
  body.append(std::string(text::kPadding, '\n'));
  static_cast<void>(body.finish());
  const size_t size = body.size();
  void* mapped = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, body.descriptor(), 0);
  if (mapped == MAP_FAILED) throw system_error("read the copy of " + shown_, errno);
  bytes_.reset(static_cast<char*>(mapped), [size](char* bytes) { munmap(bytes, size); });
  end_ = bytes_.get() + size - text::kPadding;
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  const bool has_mark = std::string_view(bytes_.get(), size).starts_with(kByteOrderMark);
  const char* rest = skip_gap(outline(skip_gap(bytes_.get() + (has_mark ? kByteOrderMark.size() : 0)), "", 0));
  if (rest != end_) throw invalid(rest, "text follows the value");
}

Error Answer::invalid(const char* at, std::string_view why) const {
  return Error(SqlState::kBadFileFormat, "{} is not JSON: {}", shown_,
               at >= end_ ? "it ends too soon" : fmt::format("at byte {}, {}", at - bytes_.get() + 1, why))
      .hint("Check the server's url and the table's path.");
}

const char* Answer::skip_gap(const char* at) const { return json::Walker(end_, false).skip_gap(at); }

const char* Answer::skip_value(const char* at) const {
  json::Walker walker(end_, false);
  json::ValueClass ignored{};
  const char* end = walker.skip_value(at, 0, ignored);
  if (end == nullptr) throw invalid(walker.fault_at, walker.fault);
  return end;
}

void Answer::release_before(const char* at) {
  count_work(kKilobyte);
  const size_t passed = static_cast<size_t>(at - bytes_.get()) / kMegabyte * kMegabyte;
  if (passed > released_) madvise(bytes_.get(), passed, MADV_DONTNEED);
  released_ = passed;
}

const char* Answer::walk_elements(const char* at, const std::function<void(std::string_view)>& visit) {
  for (at = skip_gap(at + 1); *at != ']';) {
    const char* end = skip_value(at);
    if (visit) visit({at, end});
    release_before(at = skip_gap(end));
    if (*at == ']') break;
    if (*at != ',') throw invalid(at, "a comma or a closing bracket is missing");
    at = skip_gap(at + 1);
  }
  return at + 1;
}

const char* Answer::outline_members(const char* at, const std::string& path, int depth) {
  for (at = skip_gap(at + 1); *at != '}';) {
    if (*at != '"') throw invalid(at, "a key must be in double quotes");
    const std::string_view key(at, skip_value(at));
    if (*(at = skip_gap(key.end())) != ':') throw invalid(at, "a colon must follow a key");
    at = skip_gap(at + 1);
    // The empty path is that of the whole answer.
    const bool has_path = key.size() > 2 && path.size() + key.size() <= kLongestPath;
    at = has_path ? outline(at, (depth == 0 ? "" : path + '.') + unquoted(key), depth + 1) : skip_value(at);
    release_before(at = skip_gap(at));
    if (*at == '}') break;
    if (*at != ',') throw invalid(at, "a comma or a closing brace is missing");
    at = skip_gap(at + 1);
  }
  return at + 1;
}

const char* Answer::outline(const char* at, const std::string& path, int depth) {
  const char* end = *at == '{' && depth < kMostPathKeys ? outline_members(at, path, depth)
                    : *at == '['                        ? walk_elements(at, nullptr)
                                                        : skip_value(at);
  if (values_.size() < kMostNotedValues || depth == 0 || wanted_.contains(path)) values_[path] = {at, end};
  return end;
}

std::optional<std::string_view> Answer::find(const std::string& path) const {
  const auto found = values_.find(path);
  return found == values_.end() ? std::nullopt : std::optional(found->second);
}

std::string Answer::text_at(const std::string& path) const {
  const std::string_view value = find(path).value_or("null");
  if (value == "null" || value == "false") return "";
  if (value.size() > kLongestLink || value == "true" || value[0] == '{' || value[0] == '[') {
    throw Error(SqlState::kBadFileFormat, "{} has neither a link nor a cursor at \"{}\"", shown_, path)
        .hint("The path must lead to a string of at most {} kB, or to a number.", kLongestLink / kKilobyte);
  }
  return value[0] == '"' ? unquoted(value) : std::string(value);
}

std::vector<std::string> Answer::arrays() const {
  std::vector<std::string> paths;
  for (const auto& [path, value] : values_) {
    const char first = value[0] == '[' ? *skip_gap(value.data() + 1) : '\0';
    if (first == '{' || first == ']') paths.push_back(path);
  }
  return paths;
}

std::optional<std::string> Answer::likely_next() const {
  for (const auto& [path, value] : values_) {
    const bool is_set =
        value == "true" || (value[0] == '"' && value.size() > 2) || (is_digit(value[0]) && value != "0");
    const std::string lower = ascii_lower(path);
    if (is_set &&
        (lower.find("next") != std::string::npos || lower.ends_with("has_more") || lower.ends_with("hasmore")))
      return path;
  }
  return std::nullopt;
}

void Answer::give_record(std::string_view value, const std::function<void(std::string_view)>& visit) {
  if (value[0] != '{') {
    throw Error(SqlState::kBadFileFormat, "{} has a record that is no JSON object, at byte {}", shown_,
                value.data() - bytes_.get() + 1);
  }
  if (value.size() > text::kMaxRecordBytes) {
    throw Error(SqlState::kProgramLimitExceeded, "{} has a record that is longer than {} MB", shown_,
                text::kMaxRecordBytes / kMegabyte);
  }
  line_.clear();
  // Compacting would turn NaN into a string.
  value.find_first_of("\r\n") == std::string_view::npos ? void(line_ = value) : json::append_compacted(line_, value);
  visit(line_ += '\n');
}

void Answer::for_each_record(const std::string& path, const std::function<void(std::string_view)>& visit) {
  const std::optional<std::string_view> array = find(path);
  if (array == "null") return;
  if (!array || array->front() != '[') {
    const std::vector<std::string> others = arrays();
    throw Error(SqlState::kBadFileFormat, "{} has no array of records \"{}\"", shown_, excerpt(path))
        .hint("{}", others.empty()      ? "Check the table's options path and records."
                    : others[0].empty() ? "It is an array itself, so leave out the option records."
                                        : fmt::format("It has \"{}\".", excerpt(others[0])));
  }
  walk_elements(array->data(), [&](std::string_view value) { give_record(value, visit); });
}

void Answer::as_record(const std::function<void(std::string_view)>& visit) { give_record(values_.at(""), visit); }

}  // namespace tenon::connectors::rest
