// What web servers and S3 have in common: a file is a URL, whose ranges are asked for by HTTP.
#pragma once

#include "io/file_system.h"
#include "io/http/exchange.h"

namespace tenon {

class RemoteFiles : public FileSystem {
 public:
  void expect(const std::string& path) const override;
  [[nodiscard]] FileName make_readable(const FileName& name, const Caller& caller) const override;
  [[nodiscard]] std::unique_ptr<OpenFile> open(const FileName& name) const override;
  [[nodiscard]] std::unique_ptr<Fetch> fetch(const FileName& name, ByteRange range) const override;

  // A GET of the whole file.
  [[nodiscard]] virtual http::Request request_for(const std::string& path) const = 0;
  [[nodiscard]] virtual Error refusal(const std::string& path, const http::Response& response) const = 0;

 protected:
  // Asks for the file's last bytes, which tell its size and ETag and are kept for whoever reads its footer. The
  // response is a success unless the entry is missing.
  [[nodiscard]] std::pair<std::optional<FolderEntry>, http::Response> probe(const std::string& path) const;

 private:
  [[nodiscard]] http::Request probing_request(const std::string& path) const;
};

// As FileStamp::inode. A weak ETag counts as none, since it allows the bytes to differ.
[[nodiscard]] uint64_t hash_of_etag(std::string_view etag);

// 58P01 for 404, 42501 for 401 and 403, and else 08006.
[[nodiscard]] SqlState state_of_status(long status);

}  // namespace tenon
