#include "io/xml_reader.h"

#include <expat.h>

namespace tenon {
namespace {

std::string_view local_name(std::string_view name) { return name.substr(name.find(':') + 1); }

}  // namespace

std::string_view XmlElement::attribute(std::string_view wanted) const {
  for (const char** pair = attributes; *pair != nullptr; pair += 2) {
    if (local_name(pair[0]) == wanted) return pair[1];
  }
  return {};
}

XmlReader::XmlReader(const XmlVisitor& visitor, std::function<Error(std::string_view)> damaged)
    : visitor_(visitor), damaged_(std::move(damaged)), parser_(XML_ParserCreate(nullptr), XML_ParserFree) {
  if (!parser_) throw std::bad_alloc();
  XML_SetUserData(parser_.get(), this);
  XML_SetElementHandler(parser_.get(), on_start, on_end);
  XML_SetCharacterDataHandler(parser_.get(), on_text);
  XML_SetStartDoctypeDeclHandler(parser_.get(), on_doctype);
}

void XmlReader::read(std::string_view bytes, bool is_last) {
  bytes_since_tag_ += bytes.size();
  if (XML_Parse(parser_.get(), bytes.data(), static_cast<int>(bytes.size()), is_last ? 1 : 0) == XML_STATUS_OK) return;
  if (failure_) std::rethrow_exception(failure_);
  if (XML_GetErrorCode(parser_.get()) == XML_ERROR_NO_MEMORY) throw std::bad_alloc();
  throw damaged_(XML_ErrorString(XML_GetErrorCode(parser_.get())));
}

// No exception may pass through expat, which is C.
template <typename Step>
void XmlReader::guarded(void* self, Step step) {
  auto& reader = *static_cast<XmlReader*>(self);
  try {
    if (!reader.failure_) step(reader);
  } catch (...) {
    reader.failure_ = std::current_exception();
    XML_StopParser(reader.parser_.get(), XML_FALSE);
  }
}

void XmlReader::on_start(void* self, const char* name, const char** attributes) {
  guarded(self, [&](XmlReader& reader) {
    constexpr size_t kMostDepth = 100;
    if (++reader.depth_ > kMostDepth) throw reader.damaged_("its XML is nested too deeply");
    reader.text_.clear();
    reader.bytes_since_tag_ = 0;
    reader.visitor_.start({local_name(name), attributes});
  });
}

void XmlReader::on_end(void* self, const char* name) {
  guarded(self, [&](XmlReader& reader) {
    --reader.depth_;
    reader.visitor_.end(local_name(name), reader.text_);
    reader.text_.clear();
  });
}

void XmlReader::on_text(void* self, const char* text, int size) {
  guarded(self, [&](XmlReader& reader) { reader.text_.append(text, size); });
}

void XmlReader::on_doctype(void* self, const char* /*name*/, const char* /*system_id*/, const char* /*public_id*/,
                           int /*has_subset*/) {
  guarded(self, [](XmlReader& reader) { throw reader.damaged_("its XML declares a document type"); });
}

}  // namespace tenon
