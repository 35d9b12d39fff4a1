// Where an S3 store is, and the keys to it.
#pragma once

#include "io/file_system.h"
#include "io/http/request.h"

namespace tenon {

struct S3Keys {
  std::string access_key;  // empty for none, so that requests are not signed
  std::string secret_key;
  std::string session_token;
};

// What is empty is taken from the AWS_* variables, and the keys then from the shared credentials file.
struct S3Access {
  std::string endpoint;
  std::string region;
  std::string root_certificate;
  std::string profile;
  S3Keys keys;

  // A signed GET of the bucket or one of its keys. The parameters are not yet encoded.
  [[nodiscard]] http::Request request(std::string_view bucket, std::string_view key,
                                      const std::map<std::string, std::string>& parameters = {}) const;
};

[[nodiscard]] std::shared_ptr<const FileSystem> s3_files(S3Access access);

}  // namespace tenon
