#include "formats/xlsx/workbook.h"

#include <map>

#include "core/names.h"
#include "core/parse.h"
#include "source/source_names.h"
#include "types/json/strings.h"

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
      part.parent_path() / "_rels" / (part.filename().native() + ".rels"), {[&](const XmlElement& element) {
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

std::optional<char32_t> take_code(std::string_view& text) {
  if (!take_char(text, '_') || !take_char(text, 'x')) return std::nullopt;
  const std::optional<char32_t> code = take_hex(text, 4, 4);
  return take_char(text, '_') ? code : std::nullopt;
}

}  // namespace

void append_unescaped(std::string& out, std::string_view text) {
  for (size_t at = 0; (at = text.find("_x")) != std::string_view::npos;) {
    out += text.substr(0, at);
    text.remove_prefix(at);
    std::string_view rest = text;
    const std::optional<char32_t> first = take_code(rest);
    const std::optional<char32_t> second = first && is_high_surrogate(*first) ? take_code(rest) : std::nullopt;
    const bool is_character =
        first && *first != 0 && (second ? *second >> 10 == 0xDC00 >> 10 : *first >> 11 != 0xD800 >> 11);
    if (is_character) append_escaped_character(out, *first, second);
    if (!is_character) out += '_';
    text = is_character ? rest : text.substr(1);
  }
  out += text;
}

Workbook::Workbook(const Package& package, const FileName& name, const Caller& caller)
    : package_(package), texts_(name, caller) {
  const std::vector<Link> top = links_of(package, "");
  const Link* main = find_link(top, &Link::kind, "officeDocument");
  if (main == nullptr) throw package.damaged("it names no workbook");
  const std::vector<Link> links = links_of(package, main->part);
  package.read(main->part, {[&](const XmlElement& element) {
                 if (element.name == "workbookPr" && !element.attribute("date1904").empty()) {
                   static_cast<void>(parse_boolean(element.attribute("date1904"), counts_from_1904_));
                 }
                 if (element.name == "calcPr")
                   static_cast<void>(parse_boolean(element.attribute("fullCalcOnLoad"), wants_computing_));
                 const Link* link =
                     element.name == "sheet" ? find_link(links, &Link::id, element.attribute("id")) : nullptr;
                 if (link == nullptr || link->kind != "worksheet" || sheets_.size() == links.size()) return;
                 sheets_.push_back({std::string(element.attribute("name")), link->part,
                                    element.attribute("state").ends_with("idden")});
               }});
  if (sheets_.empty()) throw package.damaged("it has no sheet");
  if (const Link* texts = find_link(links, &Link::kind, "sharedStrings")) read_texts(texts->part);
  if (const Link* styles = find_link(links, &Link::kind, "styles")) read_styles(styles->part);
}

void Workbook::read_texts(const std::string& part) {
  bool is_phonetic = false;
  std::string whole;
  package_.read(part, {[&](const XmlElement& element) { is_phonetic |= element.name == "rPh"; },
                       [&](std::string_view name, std::string_view text) {
                         if (name == "rPh") is_phonetic = false;
                         if (name == "t" && !is_phonetic) append_unescaped(whole, text);
                         if (name != "si") return;
                         texts_.add(whole);
                         whole.clear();
                       }});
  texts_.finish();
}

void Workbook::read_styles(const std::string& part) {
  std::map<size_t, CellFormat> own_formats;
  std::string list;
  package_.read(part, {[&](const XmlElement& element) {
                  constexpr size_t kMostStyles = 1'000'000;
                  if (element.name == "numFmts" || element.name.ends_with("fs")) list = element.name;
                  const size_t id = index_from(element.attribute("numFmtId"));
                  if (element.name == "numFmt" && list == "numFmts")
                    own_formats[id] = CellFormat::of(element.attribute("formatCode"));
                  if (element.name == "xf" && list == "cellXfs")
                    styles_.push_back(own_formats.contains(id) ? own_formats[id] : CellFormat::built_in(id));
                  if (styles_.size() + own_formats.size() > kMostStyles)
                    throw package_.damaged("it has too many styles");
                }});
}

const Workbook::Sheet& Workbook::sheet(const std::optional<std::string>& wanted) const {
  if (!wanted) {
    const auto shown = std::ranges::find(sheets_, false, &Sheet::hidden);
    return shown == sheets_.end() ? sheets_[0] : *shown;
  }
  std::vector<std::string> names;
  for (const Sheet& each : sheets_) names.push_back(each.name);
  if (const std::optional<size_t> named = match_name(*wanted, names)) return sheets_[*named];
  if (const size_t number = index_from(*wanted); number >= 1 && number <= sheets_.size()) return sheets_[number - 1];
  throw Error(SqlState::kUndefinedObject, "file \"{}\" has no sheet \"{}\"", package_.file().name(), *wanted)
      .hint("Its sheets are {}.", sheet_list());
}

std::string Workbook::sheet_list() const {
  std::string names;
  for (const Sheet& each : sheets_) names += (names.empty() ? "" : ", ") + enquote(each.name, '"');
  return names;
}

std::string_view Workbook::shared_text(std::string_view number) {
  const std::optional<std::string_view> found = texts_.find(index_from(number));
  if (!found) throw package_.damaged("a cell refers to a text that is missing");
  return *found;
}

const CellFormat& Workbook::format_of(std::string_view style) const {
  static const CellFormat kGeneral;
  const size_t index = small_number(take_while(style, is_digit));
  return index < styles_.size() ? styles_[index] : kGeneral;
}

}  // namespace tenon::connectors::xlsx
