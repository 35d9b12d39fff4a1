#include "io/remote/web_files.h"

#include "io/http/url.h"
#include "io/remote/remote_files.h"

namespace tenon {
namespace {

class WebFiles final : public RemoteFiles {
 public:
  WebFiles(std::string query, http::Credentials credentials, http::Tls tls)
      : query_(std::move(query)), credentials_(std::move(credentials)), tls_(std::move(tls)) {}

  [[nodiscard]] std::optional<FolderEntry> find(const std::string& path) const override {
    const auto [entry, response] = probe(path);
    // So answers a server that has no ranges from the end, or a file that is empty.
    if (response.status == 400 || response.status == 416 || response.status == 501)
      return FolderEntry{.is_stream = true};
    if (!entry && state_of_status(response.status) != SqlState::kUndefinedFile) throw refusal(path, response);
    return entry;
  }

  [[nodiscard]] std::vector<FolderEntry> list(const std::string& folder) const override {
    throw not_supported(fmt::format("listing the files of \"{}\"", folder))
        .hint("HTTP has no folders. Name each file, or put them into a zip file.");
  }

  [[nodiscard]] http::Request request_for(const std::string& path) const override {
    // People type blanks and accents as they are.
    return {.url = http::percent_encoded(path + query_, "!#$%&'()*+,/:;=?@[]"),
            .shown = fmt::format("the server of file \"{}\"", path),
            .credentials = credentials_,
            .tls = tls_};
  }

  [[nodiscard]] Error refusal(const std::string& path, const http::Response& response) const override {
    const SqlState state = state_of_status(response.status);
    return Error(state, "could not read file \"{}\": its server answered HTTP {}", path, response.status)
        .hint("{}", state == SqlState::kInsufficientPrivilege
                        ? "Make a server of files whose path is that site, with token_env, or user and password_env."
                        : "");
  }

 private:
  std::string query_;
  http::Credentials credentials_;
  http::Tls tls_;
};

}  // namespace

std::shared_ptr<const FileSystem> web_files(std::string query, http::Credentials credentials, http::Tls tls) {
  return std::make_shared<WebFiles>(std::move(query), std::move(credentials), std::move(tls));
}

}  // namespace tenon
