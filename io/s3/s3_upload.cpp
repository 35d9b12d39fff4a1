// A new object of S3. A small one is sent whole, and a larger one in parts while it is being written.
#include <algorithm>
#include <deque>
#include <thread>
#include <utility>

#include "io/http/exchange.h"
#include "io/s3/s3_protocol.h"

namespace tenon {
namespace {

using http::Method;

class S3Upload final : public NewFile {
 public:
  S3Upload(S3Access access, const std::string& path) : access_(std::move(access)), path_(path), name_(path) {}
  S3Upload(const S3Upload&) = delete;
  S3Upload& operator=(const S3Upload&) = delete;

  // The store would keep the parts, and charge for them.
  ~S3Upload() override {
    if (!abort_) return;
    // A part that the store is still taking could outlast the abort, so those get a moment to end.
    const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(2);
    for (http::Exchange& part : sending_) {
      while (!part.is_done() && std::chrono::steady_clock::now() < end)
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    sending_.clear();
    part_ = std::string();
    try {
      static_cast<void>(http::Exchange(*std::move(abort_)).wait([] {}));
    } catch (const std::exception&) {
      // The statement has failed already, with a better message.
    }
  }

  void append(std::string_view bytes) override {
    while (part_.size() + bytes.size() > part_bytes()) {
      const size_t room = part_bytes() - part_.size();
      part_ += bytes.substr(0, room);
      bytes.remove_prefix(room);
      send_part();
    }
    if (part_.size() + bytes.size() > kMegabyte) part_.reserve(part_bytes());
    part_ += bytes;
  }

  void commit(std::string_view /*label*/) override {
    if (upload_id_.empty()) return finish(request(Method::kPut, {}, std::move(part_)));
    send_part();
    wait_until_sending(0);
    finish(request(Method::kPost, {{"uploadId", upload_id_}},
                   fmt::format("<CompleteMultipartUpload>{}</CompleteMultipartUpload>", sent_)));
  }

 private:
  // S3 takes at most 10,000 parts, of at least 5 MB.
  [[nodiscard]] size_t part_bytes() const { return 5 * kMegabyte << (part_count_ / 1000); }

  [[nodiscard]] http::Request request(Method method, const std::map<std::string, std::string>& parameters,
                                      std::string body = {}) const {
    http::Request made = access_.request(name_.bucket, name_.key, parameters);
    made.method = method;
    made.body = std::move(body);
    made.headers = {"Content-Type: application/octet-stream"};
    return made;
  }

  void start() {
    const http::Response response = http::send(request(Method::kPost, {{"uploads", ""}}));
    upload_id_ = response.is_success() ? s3_field(response, "UploadId") : "";
    if (upload_id_.empty()) throw s3_refusal("write", path_, response);
    abort_ = request(Method::kDelete, {{"uploadId", upload_id_}});
    abort_->timeout = std::chrono::seconds(5);
  }

  void send_part() {
    constexpr size_t kMostSending = 8;
    if (upload_id_.empty()) start();
    wait_until_sending(std::clamp<size_t>(MemoryBudget::limit() / 8 / part_bytes(), 1, kMostSending) - 1);
    sending_.emplace_back(request(Method::kPut,
                                  {{"partNumber", std::to_string(++part_count_)}, {"uploadId", upload_id_}},
                                  std::exchange(part_, {})));
  }

  void wait_until_sending(size_t most) {
    for (; sending_.size() > most; sending_.pop_front()) {
      const http::Response& response = sending_.front().wait();
      const std::string_view etag = response.header("etag");
      if (!response.is_success() || etag.empty() || etag.find_first_of("<&") != std::string_view::npos)
        throw s3_refusal("write", path_, response);
      sent_ += fmt::format("<Part><PartNumber>{}</PartNumber><ETag>{}</ETag></Part>", part_count_ + 1 - sending_.size(),
                           etag);
    }
  }

  // Once this request is sent, the statement waits to learn whether the object is there.
  void finish(http::Request last) {
    last.longest_silence = std::chrono::minutes(5);
    http::Exchange exchange(std::move(last));
    const http::Response* response = nullptr;
    try {
      response = &exchange.wait([] {});
    } catch (const Error& error) {
      throw error.state() == SqlState::kConnectionFailure ? commit_in_doubt(error) : error;
    }
    // An earlier attempt, whose answer was lost, may have completed the upload.
    if (s3_field(*response, "Code") == "NoSuchUpload") throw commit_in_doubt(s3_refusal("write", path_, *response));
    // The completion of an upload can fail after its status has been sent.
    if (!response->is_success() || (abort_ && s3_field(*response, "ETag").empty()))
      throw s3_refusal("write", path_, *response);
    abort_.reset();
  }

  S3Access access_;
  std::string path_;
  S3Name name_;
  std::string part_;
  size_t part_count_ = 0;
  std::string upload_id_;
  std::deque<http::Exchange> sending_;
  std::string sent_;  // the list of the parts that have arrived
  std::optional<http::Request> abort_;
};

}  // namespace

std::unique_ptr<NewFile> start_s3_upload(S3Access access, const std::string& path) {
  return std::make_unique<S3Upload>(std::move(access), path);
}

}  // namespace tenon
