// The names and the answers of S3.
#pragma once

#include "io/s3/s3_access.h"
#include "io/xml_reader.h"

namespace tenon {

struct S3Name {
  // From s3://bucket/key.
  explicit S3Name(std::string_view path);

  std::string bucket;
  std::string key;
};

void read_s3_answer(const std::string& path, const http::Response& response, const XmlVisitor& visitor);
// Empty if the answer has no such element, or is not XML.
[[nodiscard]] std::string s3_field(const http::Response& response, std::string_view name);
// `action` is like "read".
[[nodiscard]] Error s3_refusal(std::string_view action, const std::string& path, const http::Response& response);

[[nodiscard]] std::unique_ptr<NewFile> start_s3_upload(S3Access access, const std::string& path);

}  // namespace tenon
