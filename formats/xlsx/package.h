// A workbook's container: a zip file of XML parts.
#pragma once

#include "core/cancellation.h"
#include "io/xml_reader.h"
#include "io/zip/zip_reader.h"

namespace tenon::connectors::xlsx {

class Package {
 public:
  Package(const FileName& name, const Cancellation& cancellation);

  void read(const std::string& part, const XmlVisitor& visitor) const;
  [[nodiscard]] Error damaged(std::string_view what) const;
  [[nodiscard]] const File& file() const { return file_; }

 private:
  File file_;
  const Cancellation& cancellation_;
  mutable ZipReader zip_;
};

}  // namespace tenon::connectors::xlsx
