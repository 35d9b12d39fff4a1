#include "formats/json/reader.h"

#include <map>

#include "formats/json/chunk.h"
#include "formats/json/envelope.h"
#include "formats/text/morsels.h"
#include "formats/text/table.h"
#include "formats/text/text_range.h"
#include "source/source_names.h"

namespace tenon::connectors::json {
namespace {

// Every key of a file, with its first value of each class.
class KeySurvey {
 public:
  struct Key {
    std::string name;
    uint64_t first_offset = UINT64_MAX;
    std::map<ValueClass, text::Witness> witnesses;
  };

  KeySurvey(const text::RecordFile& source, bool only_head) : only_head_(only_head) {
    constexpr uint64_t kHeadMorsels = 4;
    text::pass_over(source, {{}, [&](text::Chunk& chunk, uint64_t morsel) {
                               if (only_head && morsel >= kHeadMorsels) return false;
                               add(static_cast<JsonChunk&>(chunk), source.name.shown);
                               return true;
                             }});
  }

  // In the order of their first appearance.
  [[nodiscard]] std::vector<Key> take_keys() {
    if (keys_.empty() && first_fault_ && !only_head_) throw Error(first_fault_->second);
    std::vector<Key> keys;
    for (auto& [name, key] : keys_) keys.push_back(std::move(key));
    std::ranges::sort(keys, {}, &Key::first_offset);
    return keys;
  }

  bool is_utf8 = true;
  uint64_t records = 0;
  uint64_t bytes = 0;

 private:
  void add(JsonChunk& chunk, const std::string& shown) {
    const bool is_valid = find_invalid_utf8(chunk.text()) == std::string_view::npos;
    const Selection& all = chunk.list_records();
    std::string scratch;
    const std::scoped_lock lock(mutex_);
    is_utf8 &= is_valid;
    records += all.size();
    bytes += chunk.text().size();
    for (const FirstValue& sighting : chunk.sightings()) {
      const std::string& name = chunk.name_of(sighting.key);
      if (!is_valid && find_invalid_utf8(name) != std::string_view::npos) continue;
      Key& key = keys_.try_emplace(name, Key{name}).first->second;
      const uint64_t offset = chunk.offset_of_value(sighting.value);
      key.first_offset = std::min(key.first_offset, offset);
      text::Witness& witness = key.witnesses[sighting.value_class];
      if (witness && witness.offset < offset) continue;
      const text::Cell cell = JsonChunk::cell_of(sighting.value, scratch);
      witness = {std::string(cell.text.substr(0, kKilobyte)),
                 cell.kind == text::CellKind::kFault ? text::CellKind::kJsonString : cell.kind, offset};
    }
    if (keys_.size() > text::kMaxColumns)
      throw Error(SqlState::kTooManyColumns, "file \"{}\" has more than {} keys", shown, text::kMaxColumns);
    if (!keys_.empty() || all.empty() || (first_fault_ && first_fault_->first < chunk.offset_of(all[0]))) return;
    chunk.list_rows();
    if (!chunk.faults().empty()) first_fault_.emplace(chunk.offset_of(all[0]), chunk.error_of(chunk.faults()[0]));
  }

  bool only_head_;
  std::mutex mutex_;
  std::unordered_map<std::string, Key> keys_;
  std::optional<std::pair<uint64_t, Error>> first_fault_;
};

text::FieldSurvey survey_of(KeySurvey::Key& key, bool is_feature) {
  text::FieldSurvey field{.is_complete = !key.witnesses.contains(kString) && !key.witnesses.contains(kOddNumber)};
  for (auto& [value_class, witness] : key.witnesses) {
    if (witness) field.witnesses.push_back(std::move(witness));
  }
  std::ranges::sort(field.witnesses, {}, &text::Witness::offset);
  const std::string_view name = std::string_view(key.name).substr(1);
  field.is_unused = is_feature && key.name[0] == Document::kOwnKey &&
                    (name == "type" || (name == "properties" && field.witnesses.empty()));
  return field;
}

void list_fields(std::vector<KeySurvey::Key> keys, const Opening& opening, Document& document,
                 text::RecordFile& source) {
  // A feature's properties come first, and so keep their names.
  std::ranges::stable_partition(keys, [](const KeySurvey::Key& key) { return key.name[0] == Document::kPropertyKey; });
  std::vector<std::string> names;
  for (KeySurvey::Key& key : keys) {
    document.fields[key.name] = names.size();
    names.push_back(key.name.substr(1));
    source.surveyed.push_back(survey_of(key, document.has_features));
  }
  const bool takes_types = names.empty() && !opening.parsed.is_one_of_many;
  for (const Column& column : opening.declared.empty() && takes_types ? opening.parsed.types : opening.declared) {
    if (match_name(column.name, names)) continue;
    names.push_back(column.name);
    source.surveyed.push_back({.is_complete = true});
  }
  for (std::string& name : names) source.layout.headings.push_back({std::move(name)});
}

// Moves the start of the layout to the first character that is neither blank nor in a comment, and returns that.
char first_character(const File& file, text::Layout& layout) {
  for (size_t bytes = kKilobyte;; bytes *= 8) {
    std::string head =
        file.read_text(layout.data_start, std::min<uint64_t>(bytes, layout.data_end - layout.data_start));
    const size_t size = head.size();
    head.append(text::kPadding, '\n');
    const size_t gap = Walker(head.data() + size, false).skip_gap(head.data()) - head.data();
    if (gap + 1 < size || (gap < size && size < bytes)) {
      layout.data_start += gap;
      return head[gap];
    }
    if (size < bytes || bytes > text::kMaxRecordBytes) return 0;
  }
}

void find_framing(const File& file, const Opening& opening, bool by_lines, Document& document, text::Layout& layout) {
  const uint64_t start = layout.data_start;
  const char first = first_character(file, layout);
  const std::optional<Envelope> envelope =
      first == '{' && !by_lines ? find_envelope(file, layout, opening) : std::nullopt;
  if (first == '[' && !find_option(opening.options, "records").value_or("").empty())
    throw bad_option("records", opening.options.at("records"), "left out for a file that is an array itself");
  document.framing = envelope || first == '[' ? Framing::kArray : by_lines ? Framing::kLines : Framing::kSequence;
  if (document.framing == Framing::kLines) layout.data_start = start;
  if (first == '[' && !file.has_byte_at(++layout.data_start))
    throw Error(SqlState::kBadFileFormat, "file \"{}\" ends within an object or an array", file.name());
  if (!envelope) return;
  document.has_features = envelope->has_features;
  layout.data_start = envelope->begin;
  layout.data_end = envelope->end;
  const bool is_given = opening.options.contains("records");
  layout.remarks.push_back({"records", excerpt(envelope->path), envelope->begin,
                            is_given ? "it is given" : "it is the array of records in the file's one object"});
  if (!is_given && !envelope->has_features && !opening.parsed.is_one_of_many)
    layout.remarks.back().notice = fmt::format(
        "starts the array \"{}\", whose objects are the rows; set the option records to '' for the whole object",
        excerpt(envelope->path));
}

bool has_all_named(const std::vector<KeySurvey::Key>& keys, const Opening& opening) {
  const auto has = [&](const std::string& name) {
    return std::ranges::count(keys, Document::kOwnKey + name, &KeySurvey::Key::name) > 0;
  };
  return !keys.empty() && std::ranges::all_of(opening.declared, has, &Column::name) &&
         std::ranges::all_of(opening.parsed.types, has, &Column::name) &&
         std::ranges::all_of(opening.parsed.sorted_by, has, &text::SortKey::column);
}

// Any record may bring a new key, so all are read to know the columns. A scan does that anyway, and most files have
// all their keys at the start, so a large file is first opened with those.
std::shared_ptr<const FileTable> open_framed(const Opening& opening, bool by_lines, bool may_guess) {
  constexpr uint64_t kLeastGuessedBytes = 8 * kMegabyte;
  text::RecordFile source{.name = text::as_text(opening), .is_grid = false};
  const File file(source.name);
  source.stamp = file.stamp();
  source.layout = text::whole_text(source.name, file);
  source.layout.has_header = true;
  const auto document = std::make_shared<Document>();
  find_framing(file, opening, by_lines, *document, source.layout);
  source.make_chunk = [document](const File& from, const text::Layout& layout, std::span<const uint32_t> fields,
                                 MemoryAccount& account) {
    return std::make_unique<JsonChunk>(from, layout, document, fields, account);
  };
  const bool guesses = may_guess && file.size() >= kLeastGuessedBytes && !document->has_features &&
                       !opening.parsed.is_one_of_many && !opening.parsed.rejects_as;
  KeySurvey survey(source, guesses);
  std::vector<KeySurvey::Key> keys = survey.take_keys();
  if (guesses && !has_all_named(keys, opening)) return open_framed(opening, by_lines, false);
  if (guesses) {
    for (const KeySurvey::Key& key : keys) {
      uint8_t& classes = document->guessed_classes.emplace_back();
      for (const auto& [value_class, witness] : key.witnesses) classes |= value_class;
    }
    source.open_surveyed = [name = opening.name, options = opening.options, parsed = opening.parsed,
                            declared = opening.declared, by_lines, stamp = source.stamp] {
      File(name).check_unchanged_since(stamp);
      return open_framed({name, options, parsed, declared, {}}, by_lines, false);
    };
  }
  list_fields(std::move(keys), opening, *document, source);
  document->is_surveyed = true;
  document->is_utf8 = survey.is_utf8 && !guesses;
  source.layout.usual_record_bytes = std::max<uint64_t>(survey.bytes / std::max<uint64_t>(survey.records, 1), 1);
  return text::make_table(std::move(source), file, opening);
}

}  // namespace

std::shared_ptr<const FileTable> open_table(const Opening& opening) {
  return open_framed(opening, false, opening.caller.takes_guessed_columns);
}

std::shared_ptr<const FileTable> open_lines(const Opening& opening) {
  return open_framed(opening, true, opening.caller.takes_guessed_columns);
}

}  // namespace tenon::connectors::json
