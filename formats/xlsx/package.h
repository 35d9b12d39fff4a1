// A workbook's container: a zip file of XML parts.
#pragma once

#include <functional>

#include "core/cancellation.h"
#include "io/input_file.h"

namespace tenon::connectors::xlsx {

// Names are without their namespaces' prefixes.
struct Element {
  std::string_view name;
  const char** attributes;

  // Empty for one that it lacks.
  [[nodiscard]] std::string_view attribute(std::string_view wanted) const;
};

struct XmlVisitor {
  std::function<void(const Element&)> start;
  // `text` is what lies since the last tag.
  std::function<void(std::string_view name, std::string_view text)> end = [](auto, auto) {};
};

class Package {
 public:
  Package(const FileName& name, const Cancellation& cancellation);

  void read(const std::string& part, const XmlVisitor& visitor) const;
  [[nodiscard]] Error damaged(std::string_view what) const;
  [[nodiscard]] const File& file() const { return file_; }

 private:
  File file_;
  const Cancellation& cancellation_;
  std::unique_ptr<void, int (*)(void*)> zip_;
};

}  // namespace tenon::connectors::xlsx
