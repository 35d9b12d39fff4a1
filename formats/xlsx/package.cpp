#include "formats/xlsx/package.h"

#include <expat.h>
#include <minizip/unzip.h>
#include <cerrno>

#include "formats/text/layout.h"

namespace tenon::connectors::xlsx {
namespace {

std::string_view local_name(std::string_view name) { return name.substr(name.find(':') + 1); }

// No exception may pass through expat, which is C.
struct Parse {
  const Package& package;
  const XmlVisitor& visitor;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser{XML_ParserCreate(nullptr), XML_ParserFree};
  std::string text;
  size_t depth = 0;
  size_t bytes_since_tag = 0;
  std::exception_ptr failure;

  template <typename Step>
  static void guarded(void* self, Step step) {
    auto& parse = *static_cast<Parse*>(self);
    try {
      if (!parse.failure) step(parse);
    } catch (...) {
      parse.failure = std::current_exception();
      XML_StopParser(parse.parser.get(), XML_FALSE);
    }
  }

  static void on_start(void* self, const char* name, const char** attributes) {
    guarded(self, [&](Parse& parse) {
      constexpr size_t kMostDepth = 100;
      if (++parse.depth > kMostDepth) throw parse.package.damaged("its XML is nested too deeply");
      parse.text.clear();
      parse.bytes_since_tag = 0;
      parse.visitor.start({local_name(name), attributes});
    });
  }

  static void on_end(void* self, const char* name) {
    guarded(self, [&](Parse& parse) {
      --parse.depth;
      parse.visitor.end(local_name(name), parse.text);
      parse.text.clear();
    });
  }

  static void on_text(void* self, const char* text, int size) {
    guarded(self, [&](Parse& parse) { parse.text.append(text, size); });
  }

  static void on_doctype(void* self, const char*, const char*, const char*, int) {
    guarded(self, [](Parse& parse) { throw parse.package.damaged("its XML declares a document type"); });
  }
};

}  // namespace

std::string_view Element::attribute(std::string_view wanted) const {
  for (const char** pair = attributes; *pair != nullptr; pair += 2) {
    if (local_name(pair[0]) == wanted) return pair[1];
  }
  return {};
}

Package::Package(const FileName& name, const Cancellation& cancellation)
    : file_(name), cancellation_(cancellation), zip_(nullptr, unzClose) {
  errno = 0;
  zip_.reset(unzOpen64(file_.open_path().c_str()));
  if (zip_) return;
  throw damaged(file_.read_text(0, 4) == "\xD0\xCF\x11\xE0" ? "it has a password, or is in the older xls format"
                                                            : "it is not a whole zip file");
}

Error Package::damaged(std::string_view what) const {
  // The libraries report a lack of memory as they do a fault in the file.
  if (errno == ENOMEM) throw std::bad_alloc();
  return Error(SqlState::kBadFileFormat, "file \"{}\" is not a readable xlsx workbook: {}", file_.name(), what)
      .hint("Open it in a spreadsheet, and save it again as xlsx.");
}

void Package::read(const std::string& part, const XmlVisitor& visitor) const {
  constexpr int kIgnoringCase = 2;
  errno = 0;
  if (unzLocateFile(zip_.get(), part.c_str(), kIgnoringCase) != UNZ_OK || unzOpenCurrentFile(zip_.get()) != UNZ_OK) {
    throw damaged(fmt::format("it lacks the part {}", part));
  }
  Parse parse{*this, visitor};
  XML_Parser parser = parse.parser.get();
  if (parser == nullptr) throw std::bad_alloc();
  XML_SetUserData(parser, &parse);
  XML_SetElementHandler(parser, Parse::on_start, Parse::on_end);
  XML_SetCharacterDataHandler(parser, Parse::on_text);
  XML_SetStartDoctypeDeclHandler(parser, Parse::on_doctype);
  std::string bytes(256 * kKilobyte, '\0');
  for (int count = 1; count > 0;) {
    cancellation_.check();
    count = unzReadCurrentFile(zip_.get(), bytes.data(), bytes.size());
    if (count < 0 || (count == 0 && unzCloseCurrentFile(zip_.get()) != UNZ_OK)) throw damaged(part + " is damaged");
    if ((parse.bytes_since_tag += count) > text::kMaxRecordBytes) throw damaged("a cell is longer than 32 MB");
    if (XML_Parse(parser, bytes.data(), count, count == 0 ? 1 : 0) == XML_STATUS_OK) continue;
    if (parse.failure) std::rethrow_exception(parse.failure);
    throw damaged(fmt::format("{}: {}", part, XML_ErrorString(XML_GetErrorCode(parser))));
  }
}

}  // namespace tenon::connectors::xlsx
