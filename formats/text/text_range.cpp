#include "formats/text/text_range.h"

#include "core/parse.h"
#include "source/source_names.h"

namespace tenon::connectors::text {
namespace {

void pass_fences(const File& file, Layout& layout) {
  constexpr size_t kGlance = 32;
  const std::string head = file.read_text(layout.data_start, kGlance);
  const size_t line_end = head.find_first_of("\r\n");
  if (!head.starts_with("```") || line_end == std::string::npos || !std::all_of(&head[3], &head[line_end], is_letter))
    return;
  const uint64_t start = file.skip_lines(0, 1);
  static_cast<void>(file.has_byte_at(UINT64_MAX - 1));
  const uint64_t end = file.known_end().value();
  const uint64_t tail_start = std::max(start - 1, end - std::min<uint64_t>(kGlance, end));
  const std::string tail = file.read_text(tail_start, kGlance);
  const size_t fence = tail.rfind("\n```");
  if (fence == std::string::npos || trim_blanks(tail.substr(fence)) != "```") return;
  layout.data_start = start;
  layout.data_end = tail_start + fence + 1;
  layout.remarks.push_back({"fence", "```", 0, "the text was copied from a page"});
}

// A row may start with a ticket or a tag, as in #204,2 and #sale,7.
bool is_comment(std::string_view line) {
  if (!take_char(line, '#')) return false;
  if (line.empty() || !(is_letter(line[0]) || is_digit(line[0]))) return true;
  return line.find_first_of(",;\t|") == std::string_view::npos && line.find(' ') != std::string_view::npos;
}

}  // namespace

FileName as_text(const Opening& opening) {
  FileName name = opening.name;
  name.packing = packing_of(name.path);
  const std::string mark = File(name).read_text(0, 2);
  name.encoding = mark == "\xFF\xFE" || mark == "\xFE\xFF" ? "UTF-16" : opening.parsed.encoding.value_or("");
  return name;
}

Layout whole_text(const FileName& name, const File& file) {
  Layout layout{.data_start = file.read_text(0, 3) == "\xEF\xBB\xBF" ? 3U : 0U};
  if (name.packing != Packing::kNone)
    layout.remarks.push_back({"packing", name.packing == Packing::kGzip ? "gzip" : "zstd", {}, "by the extension"});
  layout.remarks.push_back({"encoding",
                            name.encoding.empty() ? "UTF-8" : name.encoding,
                            {},
                            "by a byte-order mark or the option, else UTF-8"});
  pass_fences(file, layout);
  return layout;
}

void pass_preamble(const File& file, const TextOptions& options, Layout& layout) {
  constexpr size_t kMostCommentBytes = 256 * kKilobyte;
  if (options.skip) layout.data_start = std::min(file.skip_lines(layout.data_start, *options.skip), layout.data_end);
  if (options.skip || file.read_text(layout.data_start, 1) != "#") return;
  const std::string head = file.read_text(layout.data_start, kMostCommentBytes);
  std::string_view last;
  size_t count = 0;
  for (std::string_view rest = head; !rest.empty();) {
    const std::string_view line = take_while(rest, [](char c) { return c != '\n' && c != '\r'; });
    take_while(rest, [](char c) { return c == '\n' || c == '\r'; });
    if (!is_comment(line)) break;
    last = line;
    ++count;
  }
  if (count < 2) return;
  layout.remarks.push_back({"comment", excerpt(head.substr(0, head.find_first_of("\r\n"))), layout.data_start,
                            fmt::format("the first of {} lines that start with #", count)});
  layout.data_start += last.data() - head.data();
}

}  // namespace tenon::connectors::text
