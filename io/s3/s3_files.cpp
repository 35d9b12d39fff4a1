// The objects of S3 as files and folders.
#include <algorithm>
#include <utility>

#include "core/parse.h"
#include "io/http/url.h"
#include "io/listed_files.h"
#include "io/remote/remote_files.h"
#include "io/s3/s3_protocol.h"

namespace tenon {
namespace {

constexpr size_t kMostListedKeys = 1'000'000;

struct ListingPage {
  std::vector<std::pair<std::string, FileStamp>> keys;  // those of folders end in a slash
  std::optional<std::string> next;
};

ListingPage read_listing(const std::string& path, const http::Response& response) {
  ListingPage page;
  std::map<std::string, std::string, std::less<>> fields;
  const auto end = [&](std::string_view name, std::string_view text) {
    int64_t size = 0;
    if (name == "CommonPrefixes") page.keys.emplace_back(fields["Prefix"], FileStamp());
    if (name == "Contents" && parse_integer(fields["Size"], size) != Parsed::kOk)
      throw Error(SqlState::kProtocolViolation, "the store of \"{}\" listed an object without its size", path);
    if (name == "Contents")
      page.keys.emplace_back(fields["Key"],
                             FileStamp{hash_of_etag(std::exchange(fields["ETag"], "")), static_cast<uint64_t>(size)});
    fields[std::string(name)] = text;
  };
  read_s3_answer(path, response, {.end = end});
  if (fields["IsTruncated"] != "false") page.next = fields["NextContinuationToken"];
  if (!fields.contains("ListBucketResult") || page.next == "")
    throw Error(SqlState::kProtocolViolation, "the store of \"{}\" sent a listing that is not whole", path);
  if (fields["EncodingType"] != "url") return page;
  for (auto& [key, stamp] : page.keys) {
    std::ranges::replace(key, '+', ' ');
    key = http::percent_decoded(key);
  }
  return page;
}

class S3Files final : public RemoteFiles {
 public:
  explicit S3Files(S3Access access) : access_(std::move(access)) {}

  [[nodiscard]] std::optional<FolderEntry> find(const std::string& path) const override {
    if (may_be_object(path)) {
      const auto [entry, response] = probe(path);
      if (entry) return entry;
      // An empty object has no last bytes.
      if (response.status == 416) return FolderEntry{.is_file = true, .stamp = FileStamp()};
      // Keys that may read only some folders are refused whatever else they ask for.
      if (response.status == 403 && is_folder(path, false)) return FolderEntry{.is_folder = true};
      if (response.status != 404 || s3_field(response, "Code") == "NoSuchBucket") throw refusal(path, response);
    }
    return is_folder(path, true) ? std::optional(FolderEntry{.is_folder = true}) : std::nullopt;
  }

  [[nodiscard]] std::vector<FolderEntry> list(const std::string& folder) const override {
    return listed(folder, {{"delimiter", "/"}})->list(folder);
  }
  [[nodiscard]] std::shared_ptr<const FileSystem> listed_below(const std::string& folder) const override {
    return listed(folder, {});
  }
  void expect(const std::string& path) const override {
    if (may_be_object(path)) RemoteFiles::expect(path);
  }

  [[nodiscard]] std::unique_ptr<NewFile> create(const std::string& path, const std::string& shown,
                                                bool /*with_folders*/) const override {
    if (!may_be_object(path)) throw system_error(fmt::format("write file \"{}\"", shown), EISDIR);
    return start_s3_upload(access_, path);
  }

  void remove(const std::string& path) const override {
    http::Request request = request_for(path);
    request.method = http::Method::kDelete;
    http::Exchange exchange(std::move(request));
    // It undoes a statement's work, so it goes on when that has been cancelled.
    if (const http::Response& response = exchange.wait([] {}); !response.is_success())
      throw s3_refusal("remove", path, response);
  }

  [[nodiscard]] http::Request request_for(const std::string& path) const override {
    const S3Name name(path);
    return access_.request(name.bucket, name.key);
  }
  [[nodiscard]] Error refusal(const std::string& path, const http::Response& response) const override {
    return s3_refusal("read", path, response);
  }

 private:
  using Parameters = std::map<std::string, std::string>;

  static bool may_be_object(const std::string& path) { return !path.ends_with('/') && !S3Name(path).key.empty(); }

  [[nodiscard]] http::Response ask_for_page(const std::string& folder, Parameters parameters) const {
    const S3Name name(folder);
    parameters.insert({{"list-type", "2"}, {"encoding-type", "url"}, {"prefix", joined_path(name.key, "")}});
    http::Request request = access_.request(name.bucket, "", parameters);
    request.shown = fmt::format("the store of \"{}\"", folder);
    request.most_bytes = 16 * kMegabyte;
    return http::send(std::move(request));
  }

  [[nodiscard]] bool is_folder(const std::string& path, bool must_know) const {
    const http::Response response = ask_for_page(path, {{"max-keys", "1"}});
    if (!response.is_success() && must_know) throw s3_refusal("list", path, response);
    if (!response.is_success()) return false;
    const ListingPage page = read_listing(path, response);
    return !page.keys.empty() || page.next || S3Name(path).key.empty();
  }

  [[nodiscard]] std::shared_ptr<const FileSystem> listed(const std::string& folder, Parameters parameters) const {
    const std::string prefix = joined_path(S3Name(folder).key, "");
    const auto files = std::make_shared<ListedFiles>(folder);
    for (size_t count = 0;;) {
      const http::Response response = ask_for_page(folder, parameters);
      if (!response.is_success()) throw s3_refusal("list", folder, response);
      const ListingPage page = read_listing(folder, response);
      for (const auto& [key, stamp] : page.keys) {
        if (!key.starts_with(prefix) || !files->add(std::string_view(key).substr(prefix.size()), stamp))
          throw Error(SqlState::kProtocolViolation, "the store of \"{}\" listed \"{}\" out of place", folder, key);
      }
      // An empty page counts too, so that even a listing of only those ends.
      if ((count += std::max<size_t>(page.keys.size(), 100)) > kMostListedKeys) {
        throw Error(SqlState::kProgramLimitExceeded, "\"{}\" holds more than {} objects", folder, kMostListedKeys)
            .hint("Start the path with a deeper folder.");
      }
      if (!page.next) return files;
      parameters["continuation-token"] = *page.next;
    }
  }

  S3Access access_;
};

}  // namespace

std::shared_ptr<const FileSystem> s3_files(S3Access access) { return std::make_shared<S3Files>(std::move(access)); }

}  // namespace tenon
