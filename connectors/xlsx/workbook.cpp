#include "connectors/xlsx/workbook.h"

#include <charconv>
#include <cmath>
#include <map>

#include "connectors/source_names.h"
#include "connectors/transcoder.h"
#include "core/names.h"
#include "types/times/datetime.h"

namespace tenon::connectors::xlsx {
namespace {

struct Link {
  std::string id;
  std::string kind;  // the last word of its type
  std::string part;
};

std::vector<Link> links_of(const Package& package, const std::filesystem::path& part) {
  std::vector<Link> links;
  package.read(
      part.parent_path() / "_rels" / (part.filename().native() + ".rels"), {[&](const Element& element) {
        constexpr size_t kMostLinks = 100'000;
        if (element.name != "Relationship") return;
        if (links.size() == kMostLinks) throw package.damaged("it has too many parts");
        const std::string_view type = element.attribute("Type");
        links.push_back({std::string(element.attribute("Id")), std::string(type.substr(type.rfind('/') + 1)),
                         (part.parent_path() / element.attribute("Target")).relative_path().lexically_normal()});
      }});
  return links;
}

const Link* find_link(const std::vector<Link>& links, std::string Link::*field, std::string_view value) {
  const auto found = std::find_if(links.begin(), links.end(), [&](const Link& link) { return link.*field == value; });
  return found == links.end() ? nullptr : &*found;
}

// SIZE_MAX for what is no number.
size_t index_from(std::string_view text) {
  int64_t number = 0;
  return parse_integer(text, number) == Parsed::kOk && number >= 0 ? number : SIZE_MAX;
}

}  // namespace

std::string unescaped(std::string_view text) {
  constexpr size_t kLength = sizeof("_x000D_") - 1;
  std::string result;
  for (size_t at = 0; (at = text.find("_x")) != std::string_view::npos && at + kLength <= text.size();) {
    uint16_t code = 0;
    const char* last = &text[at + kLength - 1];
    const bool is_code = *last == '_' && std::from_chars(&text[at + 2], last, code, 16).ptr == last && code != 0 &&
                         (code < 0xD800 || code > 0xDFFF);
    result += text.substr(0, is_code ? at : at + 1);
    text.remove_prefix(at + (is_code ? kLength : 1));
    std::string_view bytes(reinterpret_cast<const char*>(&code), sizeof(code));
    if (is_code) TENON_CHECK(Transcoder("UTF-16LE", "UTF-8").convert(bytes, result));
  }
  return result += text;
}

Workbook::Workbook(const Package& package)
    : package_(package),
      text_memory_(*std::make_shared<MemoryAccount>(fmt::format("the texts of file \"{}\"", package.file().name()))) {
  const std::vector<Link> top = links_of(package, "");
  const Link* main = find_link(top, &Link::kind, "officeDocument");
  if (main == nullptr) throw package.damaged("it names no workbook");
  const std::vector<Link> links = links_of(package, main->part);
  package.read(main->part, {[&](const Element& element) {
                 if (element.name == "workbookPr" && !element.attribute("date1904").empty()) {
                   static_cast<void>(parse_boolean(element.attribute("date1904"), counts_from_1904_));
                 }
                 const Link* link =
                     element.name == "sheet" ? find_link(links, &Link::id, element.attribute("id")) : nullptr;
                 if (link == nullptr || link->kind != "worksheet" || sheets_.size() == links.size()) return;
                 sheet_names_.emplace_back(element.attribute("name"));
                 sheets_.push_back({link->part, element.attribute("state").ends_with("idden")});
               }});
  if (sheets_.empty()) throw package.damaged("it has no sheet");
  if (const Link* texts = find_link(links, &Link::kind, "sharedStrings")) read_texts(texts->part);
  if (const Link* styles = find_link(links, &Link::kind, "styles")) read_styles(styles->part);
}

void Workbook::read_texts(const std::string& part) {
  bool is_phonetic = false;
  package_.read(part, {[&](const Element& element) { is_phonetic |= element.name == "rPh"; },
                       [&](std::string_view name, std::string_view text) {
                         if (name == "rPh") is_phonetic = false;
                         if (name == "t" && !is_phonetic) texts_ += unescaped(text);
                         if (name == "si") text_starts_.push_back(texts_.size());
                         text_memory_.resize(texts_.capacity() + text_starts_.capacity() * sizeof(size_t));
                       }});
}

// Quoted and escaped characters stand for themselves, and brackets hold colours and locales, or elapsed time.
Workbook::Shows Workbook::shown_by(std::string_view format) {
  std::string letters;
  while (!format.empty() && format[0] != ';') {
    const char c = format[0];
    format.remove_prefix(1);
    if (c == '"' || c == '[') {
      const std::string inner =
          ascii_lower(take_while(format, [&](char other) { return other != (c == '"' ? '"' : ']'); }));
      if (c == '[' && !inner.empty() && inner.find_first_not_of("hms") == std::string::npos) return Shows::kDuration;
    }
    if (std::string_view("\"[\\_*").find(c) == std::string_view::npos) {
      letters += c;
    } else if (!format.empty()) {
      format.remove_prefix(1);
    }
  }
  const auto has = [&](const char* any) { return letters.find_first_of(any) != std::string::npos; };
  if (has("yYdD")) return Shows::kDate;
  return has("hHsS") ? Shows::kTime : has("mM") ? Shows::kDate : Shows::kNumber;
}

void Workbook::read_styles(const std::string& part) {
  // The built-in formats of ECMA-376, 18.8.30.
  const auto built_in = [](size_t id) {
    if (id == 46) return Shows::kDuration;
    if ((id >= 18 && id <= 21) || id == 32 || id == 33 || id == 45 || id == 47) return Shows::kTime;
    return (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58) ? Shows::kDate : Shows::kNumber;
  };
  std::map<size_t, Shows> own_formats;
  std::string list;
  package_.read(part, {[&](const Element& element) {
                  constexpr size_t kMostStyles = 1'000'000;
                  if (element.name == "numFmts" || element.name.ends_with("fs")) list = element.name;
                  const size_t id = index_from(element.attribute("numFmtId"));
                  if (element.name == "numFmt" && list == "numFmts")
                    own_formats[id] = shown_by(element.attribute("formatCode"));
                  if (element.name == "xf" && list == "cellXfs")
                    styles_.push_back(own_formats.contains(id) ? own_formats[id] : built_in(id));
                  if (styles_.size() + own_formats.size() > kMostStyles)
                    throw package_.damaged("it has too many styles");
                }});
}

std::string Workbook::sheet_part(const std::optional<std::string>& wanted) const {
  if (!wanted) {
    const auto shown = std::find_if(sheets_.begin(), sheets_.end(), [](const Sheet& sheet) { return !sheet.hidden; });
    return (shown == sheets_.end() ? sheets_[0] : *shown).part;
  }
  if (const std::optional<size_t> named = match_name(*wanted, sheet_names_)) return sheets_[*named].part;
  if (const size_t number = index_from(*wanted); number >= 1 && number <= sheets_.size())
    return sheets_[number - 1].part;

  throw Error(SqlState::kUndefinedObject, "file \"{}\" has no sheet \"{}\"", package_.file().name(), *wanted)
      .hint("Its sheets are {}.", sheet_list());
}

std::string Workbook::sheet_list() const {
  std::string names;
  for (const std::string& name : sheet_names_) names += (names.empty() ? "" : ", ") + enquote(name, '"');
  return names;
}

std::string_view Workbook::shared_text(std::string_view number) const {
  const size_t index = index_from(number);
  if (index >= text_starts_.size() - 1) throw package_.damaged("a cell refers to a text that is missing");
  return std::string_view(texts_).substr(text_starts_[index], text_starts_[index + 1] - text_starts_[index]);
}

std::optional<std::string> Workbook::as_moment(std::string_view number, std::string_view style) const {
  constexpr double kLastDay = 2'958'466;  // the year 9999 ends
  const size_t index = style.empty() ? 0 : index_from(style);
  const Shows shows = index < styles_.size() ? styles_[index] : Shows::kNumber;
  double days = 0;
  if (shows == Shows::kNumber || parse_float(number, days) != Parsed::kOk || !(std::abs(days) < kLastDay))
    return std::nullopt;
  // A double of days holds no more than milliseconds.
  int64_t micros = std::llround(days * 86'400'000) * 1000;
  std::string text;
  if (shows == Shows::kDuration || (shows == Shows::kTime && days < 1)) {
    append_interval(text, {0, 0, micros});
    return text;
  }
  // Excel counts a 29 February 1900, and other spreadsheets count backwards from their own day 0.
  const CivilDate day_zero =
      counts_from_1904_ ? CivilDate{1904, 1, 1} : CivilDate{1899, 12, days >= 1 && days < 60 ? 31 : 30};
  micros += days_from_civil(day_zero) * kMicrosPerDay;
  if (!is_valid_timestamp(micros)) return std::nullopt;
  micros % kMicrosPerDay == 0 ? append_date(text, micros / kMicrosPerDay) : append_timestamp(text, micros);
  return text;
}

}  // namespace tenon::connectors::xlsx
