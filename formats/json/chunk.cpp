#include "formats/json/chunk.h"

#include "core/error.h"
#include "source/table.h"
#include "types/json/strings.h"

namespace tenon::connectors::json {
namespace {

using text::CellKind;

bool is_line_break(char c) { return c == '\n' || c == '\r'; }

}  // namespace

JsonChunk::JsonChunk(const File& file, const text::Layout& layout, std::shared_ptr<const Document> document,
                     std::span<const uint32_t> fields, MemoryAccount& memory)
    : Chunk(file, layout, memory), document_(std::move(document)), slots_(layout.width(), UINT32_MAX) {
  for (const uint32_t field : fields) {
    if (slots_[field] == UINT32_MAX) slots_[field] = slot_count_++;
  }
  std::ranges::replace(slots_, UINT32_MAX, slot_count_);
}

uint32_t JsonChunk::key_named(std::string_view token, char kind) {
  std::string name(1, kind);
  try {
    name += unquoted_json(token, scratch_);
  } catch (const Error&) {
    // No text can hold it.
    name += token.substr(1, token.size() - 2);
  }
  const auto [found, is_new] = keys_by_name_.try_emplace(name, keys_.size());
  if (!is_new) return found->second;
  const auto field = document_->fields.find(name);
  const bool is_known = field != document_->fields.end();
  const uint32_t slot = is_known ? slots_[field->second] : slot_count_;
  uint8_t seen = document_->is_surveyed ? 0xFF : 0;
  if (!document_->guessed_classes.empty() && (!is_known || slot < slot_count_))
    seen = is_known ? document_->guessed_classes[field->second] | kNull : 0;
  keys_.push_back({.slot = slot,
                   .seen = seen,
                   .holds_properties = document_->has_features && name == Document::kOwnKey + std::string("properties"),
                   .shape = shapes_.add_start(),
                   .name = std::move(name)});
  return found->second;
}

// From the end of a value, or from an opening brace, to the next value. At the closing brace it returns that.
const char* JsonChunk::read_lead(const char* at, uint32_t before, bool is_first, char kind) {
  const char* start = at;
  at = walker_.skip_gap(at);
  if (!is_first && *at != '}') {
    if (*at != ',') return walker_.fail(at, "a comma or a closing brace is missing");
    at = walker_.skip_gap(at + 1);
  }
  if (*at == '}') return at;
  if (*at != '"') return walker_.fail(at, "a key must be in double quotes");
  const char* key_end = walker_.skip_string(at);
  if (key_end == nullptr) return nullptr;
  const uint32_t next = key_named({at, key_end}, kind);
  if (*(at = walker_.skip_gap(key_end)) != ':') return walker_.fail(at, "a colon must follow a key");
  const char* after_colon = at + 1;
  if (*(at = walker_.skip_gap(after_colon)) == '}') return walker_.fail(at, "a value is missing");

  Key& key = keys_[before];
  key.next = next;
  key.lead = Lead({start, after_colon + (*after_colon == ' ' ? 1 : 0)});
  return at;
}

void JsonChunk::note_sighting(uint32_t key, ValueClass value_class, std::string_view value) {
  keys_[key].seen |= value_class;
  sightings_.push_back({key, value_class, value});
}

void JsonChunk::forget_sightings_from(const char* at) {
  for (; !sightings_.empty() && (at == nullptr || sightings_.back().value.data() >= at); sightings_.pop_back())
    keys_[sightings_.back().key].seen &= ~sightings_.back().value_class;
}

const char* JsonChunk::walk_members(const char* at, uint32_t before, uint32_t* slots) {
  const char* const origin = data();
  const uint32_t start = before;
  const char kind = start == kRecordStart ? Document::kOwnKey : Document::kPropertyKey;
  for (++at; *at != '}';) {
    const Key* key = &keys_[before];
    if (key->lead.is_at(at)) [[likely]] {
      at = walker_.skip_gap(at + key->lead.size());
    } else {
      if ((at = read_lead(at, before, before == start, kind)) == nullptr) return nullptr;
      if (*at == '}') break;
      key = &keys_[before];
    }
    before = key->next;
    key = &keys_[before];
    const char* value = at;
    if (key->holds_properties && *at == '{') [[unlikely]] {
      if ((at = walk_members(at, kPropertiesStart, slots)) == nullptr) return nullptr;
      continue;
    }
    ValueClass value_class = kNested;
    at = (*at | 0x20) == '{' ? shapes_.skip(walker_, at, key->shape) : walker_.skip_value(at, 1, value_class);
    if (at == nullptr) return nullptr;
    slots[2 * key->slot] = value - origin - 1;
    slots[2 * key->slot + 1] = at - origin;
    if ((key->seen & value_class) == 0) [[unlikely]]
      note_sighting(before, value_class, {value, at});
  }
  return at + 1;
}

// Adds a record, and leaves it to the caller to end that.
const char* JsonChunk::walk_record(const char* at) {
  uint32_t* slots = add_record(at - data(), slot_count_ + 1);
  return *at == '{' ? walk_members(at, kRecordStart, slots) : walker_.fail(at, "a record must be a JSON object");
}

bool JsonChunk::lacks_bytes_at(const char* at) const {
  constexpr size_t kLongestToken = 16;
  return !sees_end() && at + kLongestToken >= data() + limit();
}

uint32_t JsonChunk::find_lines(uint32_t start) {
  const char* line = data() + start;
  for (const char* const end = data() + range_end(); line < end;) {
    const char* first = walker_.skip_gap(line);
    const bool is_empty = is_line_break(*first);
    const char* at = is_empty ? first : walk_record(first);
    if (at != nullptr && !is_empty && !is_line_break(*at)) {
      // People leave the commas of an array.
      at = walker_.skip_gap(at);
      if (*at == ',') at = walker_.skip_gap(at + 1);
      if (!is_line_break(*at)) at = walker_.fail(at, "text follows the JSON object");
    }
    const bool is_malformed = at == nullptr;
    if (is_malformed) at = std::find_if(first, data() + limit(), is_line_break);
    const bool is_cut = lacks_bytes_at(at);
    if (is_malformed || is_cut) forget_sightings_from(first);
    if (is_cut && !is_empty) drop_last_record();
    if (is_cut) break;
    if (is_malformed) reasons_.emplace_back(offset_at(first - data()), walker_.fault);
    if (!is_empty) end_record(at - data(), layout_.width() | (is_malformed ? kMalformed : 0));
    line = at + (at[0] == '\r' && at[1] == '\n' ? 2 : 1);
  }
  return line - data();
}

const char* JsonChunk::get_stuck(const char* at, const char* why) {
  is_stuck_ = !lacks_bytes_at(at);
  stuck_ = {offset_at(std::min<uint32_t>(at - data(), limit())),
            at > data() + limit() ? "the file ends within a comment" : why};
  return nullptr;
}

// To the next record, or to the end of the bytes if there is none. Null for a fault, or if more bytes are needed.
const char* JsonChunk::pass_between_objects(const char* at, bool follows_record) {
  const char* const end = data() + limit();
  const bool is_array = document_->framing == Framing::kArray;
  at = walker_.skip_gap(at);
  const bool has_comma = follows_record && *at == ',';
  if (has_comma) at = walker_.skip_gap(at + 1);
  const bool is_closed = is_array && *at == ']';
  if (is_closed) at = walker_.skip_gap(at + 1);
  if (at == end && sees_end() && is_closed == is_array) return at;
  if (at >= end) return get_stuck(at, "the file ends within an object or an array");
  if (is_closed) return get_stuck(at, "text follows the array");
  if (*at != '{') return get_stuck(at, "a record must be a JSON object");
  return has_comma || !is_array || !follows_record ? at : get_stuck(at, "a comma is missing between two records");
}

// By its brackets alone.
const char* JsonChunk::end_of_broken_object(const char* at) {
  const char* const end = data() + limit();
  for (size_t depth = 0; at < end; at = std::max(walker_.skip_gap(at + 1), at + 1)) {
    if (*at == '"') {
      for (++at; at < end && *at != '"';) at += *at == '\\' ? 2 : 1;
    } else if (*at == '{' || *at == '[') {
      ++depth;
    } else if ((*at == '}' || *at == ']') && --depth == 0) {
      return at + 1;
    }
  }
  return nullptr;
}

uint32_t JsonChunk::find_objects(uint32_t start) {
  const char* record = pass_between_objects(data() + start, false);
  if (record == nullptr) return start;
  while (record < data() + range_end()) {
    const char* end = walk_record(record);
    const bool is_malformed = end == nullptr;
    if (is_malformed) {
      end = lacks_bytes_at(walker_.fault_at) ? nullptr : end_of_broken_object(record);
      const bool is_cut = walker_.fault_at >= data() + limit();
      stuck_ = {offset_at(std::min<uint32_t>(walker_.fault_at - data(), limit())),
                is_cut ? "the file ends within an object or an array" : walker_.fault};
    }
    const char* next = end != nullptr ? pass_between_objects(end, true) : nullptr;
    if (is_malformed || next == nullptr) forget_sightings_from(record);
    if (next == nullptr) {
      drop_last_record();
      break;
    }
    if (is_malformed) reasons_.emplace_back(offset_at(record - data()), walker_.fault);
    end_record(end - data(), layout_.width() | (is_malformed ? kMalformed : 0));
    record = next;
  }
  return record - data();
}

uint32_t JsonChunk::find_records(uint32_t start) {
  forget_sightings_from(nullptr);
  reasons_.clear();
  stuck_ = {};
  if (keys_.empty() || keys_.size() > 2 * text::kMaxColumns) {
    keys_.assign(kPropertiesStart + 1, {});
    keys_by_name_.clear();
    shapes_ = {};
  }
  walker_ = Walker(data() + limit(), document_->framing == Framing::kLines);
  return document_->framing == Framing::kLines ? find_lines(start) : find_objects(start);
}

// An object within a record is soon followed by something that no record is.
uint64_t JsonChunk::likely_start() {
  constexpr size_t kMostTries = 1000;
  if (document_->framing == Framing::kLines) return Chunk::likely_start();
  const char* const end = data() + range_end();
  walker_ = Walker(data() + limit(), false);
  const char* candidate = data() + range_begin();
  for (size_t tries = 0; tries < kMostTries && (candidate = std::find(candidate, end, '{')) < end; ++tries) {
    const char* at = candidate;
    const char* reached = candidate + 1;
    for (ValueClass ignored{}; at != nullptr && at < std::min(candidate + text::kFirstOverlap, end);) {
      at = walker_.skip_value(at, 0, ignored);
      if (at != nullptr) at = pass_between_objects(reached = at, true);
    }
    if (at != nullptr) return offset_at(candidate - data());
    candidate = std::min(reached, end);
  }
  return offset_at(range_end());
}

void JsonChunk::throw_unfinished() const {
  if (stuck_.second == nullptr || !(sees_end() || is_stuck_)) Chunk::throw_unfinished();
  throw Error(SqlState::kBadFileFormat, "{}: {}", place_at(stuck_.first), stuck_.second)
      .hint("It must hold an array of objects, or one object after another.");
}

void JsonChunk::confirm_columns() const {
  if (sightings_.empty()) return;
  throw Error(SqlState::kBadFileFormat, "file \"{}\" has other keys or types than its first records", file_.name())
      .detail("{}", kTypeWasInferred)
      .hint("Run the statement again.");
}

Error JsonChunk::malformation(uint32_t record) const {
  const auto reason =
      std::ranges::lower_bound(reasons_, offset_of(record), {}, &std::pair<uint64_t, const char*>::first);
  return {SqlState::kBadFileFormat, "{}: invalid JSON: {}", place_at(offset_of(record)), reason->second};
}

text::Cell JsonChunk::cell_of(std::string_view value, std::string& scratch) {
  switch (value.empty() ? 'n' : value[0]) {
    case 'n': return {{}, CellKind::kMissing};
    case 't':
    case 'f': return {value, CellKind::kBoolean};
    case '{':
    case '[':
      scratch.clear();
      append_compacted(scratch, value);
      return {scratch, CellKind::kNested};
    case '"': break;
    default: return {value, CellKind::kNumber};
  }
  try {
    return {unquoted_json(value, scratch), CellKind::kJsonString};
  } catch (const Error&) {
    scratch =
        "a string holds \\u0000 or half of a surrogate pair, which text cannot\nGive the column the type json with the "
        "option types.";
    return {scratch, CellKind::kFault};
  }
}

text::Cell JsonChunk::cell(uint32_t record, uint32_t field, std::string& scratch) const {
  return cell_of(written(record, slots_[field]), scratch);
}

text::Cell JsonChunk::json_cell(uint32_t record, uint32_t field, std::string& scratch) const {
  const std::string_view value = written(record, slots_[field]);
  if (value.empty() || value[0] == 'n') return {{}, CellKind::kMissing};
  const std::string_view digits = value.substr(value[0] == '-' ? 1 : 0);
  scratch.clear();
  if (digits.size() > 1 && digits[0] == '0' && is_digit(digits[1])) {
    append_json_string(scratch, value);
  } else {
    append_compacted(scratch, value);
  }
  return {scratch, CellKind::kNested};
}

text::Bounds JsonChunk::bounds(uint32_t field) const {
  return {data(), around(slots_[field]), false, '"', '\\', false, !walker_.has_loose_nesting};
}

}  // namespace tenon::connectors::json
