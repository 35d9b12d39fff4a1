#include "formats/xlsx/package.h"

#include "formats/text/layout.h"

namespace tenon::connectors::xlsx {

Package::Package(const FileName& name, const Cancellation& cancellation)
    : file_(name), cancellation_(cancellation), zip_(file_, [this](std::string_view fault) {
        return damaged(file_.read_text(0, 4) == "\xD0\xCF\x11\xE0" ? "it has a password, or is in the older xls format"
                                                                   : fault);
      }) {}

Error Package::damaged(std::string_view what) const {
  return Error(SqlState::kBadFileFormat, "file \"{}\" is not a readable xlsx workbook: {}", file_.name(), what)
      .hint("Open it in a spreadsheet, and save it again as xlsx.");
}

void Package::read(const std::string& part, const XmlVisitor& visitor) const {
  const std::optional<ZipReader::Member> member = zip_.find(part);
  if (!member) throw damaged(fmt::format("it lacks the part {}", part));
  XmlReader xml(visitor, [&](std::string_view fault) { return damaged(fmt::format("{}: {}", part, fault)); });
  zip_.unpack(*member, [&](std::string_view bytes) {
    cancellation_.check();
    if (xml.bytes_since_tag() + bytes.size() > text::kMaxRecordBytes) throw damaged("a cell is longer than 32 MB");
    xml.read(bytes, false);
  });
  xml.read({}, true);
}

}  // namespace tenon::connectors::xlsx
