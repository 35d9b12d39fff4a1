// XML as a series of calls, through expat.
#pragma once

#include <functional>
#include <memory>

#include "core/error.h"

struct XML_ParserStruct;

namespace tenon {

// Names are without their namespaces' prefixes.
struct XmlElement {
  std::string_view name;
  const char** attributes;

  // Empty for one that it lacks.
  [[nodiscard]] std::string_view attribute(std::string_view wanted) const;
};

struct XmlVisitor {
  std::function<void(const XmlElement&)> start = [](const auto&) {};
  // `text` is what lies since the last tag.
  std::function<void(std::string_view name, std::string_view text)> end = [](auto, auto) {};
};

class XmlReader {
 public:
  // `damaged` makes the error for a fault in the text.
  XmlReader(const XmlVisitor& visitor, std::function<Error(std::string_view fault)> damaged);
  XmlReader(const XmlReader&) = delete;
  XmlReader& operator=(const XmlReader&) = delete;

  void read(std::string_view bytes, bool is_last);
  [[nodiscard]] size_t bytes_since_tag() const { return bytes_since_tag_; }

 private:
  template <typename Step>
  static void guarded(void* self, Step step);
  static void on_start(void* self, const char* name, const char** attributes);
  static void on_end(void* self, const char* name);
  static void on_text(void* self, const char* text, int size);
  static void on_doctype(void* self, const char* name, const char* system_id, const char* public_id, int has_subset);

  const XmlVisitor& visitor_;
  std::function<Error(std::string_view)> damaged_;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_ParserStruct*)> parser_;
  std::string text_;
  size_t depth_ = 0;
  size_t bytes_since_tag_ = 0;
  std::exception_ptr failure_;
};

}  // namespace tenon
