// The pages that one request leads to. Each is fetched when it is first wanted, and only once: its records are kept in
// a scratch file, so that every scan of a statement, and its next attempt, see the same ones.
#pragma once

#include <mutex>
#include <unordered_set>

#include "connectors/rest/options.h"
#include "io/fetch.h"
#include "io/scratch_file.h"

namespace tenon::connectors::rest {

class Answer;

// All that it takes to ask for a table's records.
struct Resource {
  std::string shown;      // like `table "deals" of server "crm"`
  http::Request request;  // for the first page, without any filter
  Endpoint endpoint;
  Caller caller;
};

// Thread-safe.
class Listing {
 public:
  // Where a page's records lie in the scratch file, one on each line.
  struct Page {
    uint64_t begin = 0;
    uint64_t end = 0;
    uint64_t records = 0;
  };

  // `url` is the resource's, with any filters.
  Listing(std::shared_ptr<const Resource> resource, std::string url);

  // Whether page() would not wait. Else it has called `sleep`, and keeps the result till then.
  [[nodiscard]] bool is_ready(size_t number, const Fetch::Sleep& sleep);
  // They count from 0. Nothing only past the last one.
  [[nodiscard]] std::optional<Page> page(size_t number);
  // Breaks off a request that is under way, and wakes whoever sleeps on it.
  void pause();
  [[nodiscard]] std::vector<Page> fetched_pages() const;
  [[nodiscard]] bool is_whole() const;
  void copy(const Page& page, ScratchFile& to) const;

 private:
  struct Download;

  [[nodiscard]] std::string shown_page() const;
  [[nodiscard]] const std::shared_ptr<Download>& download();
  void take(Download& download, const http::Response& response);
  [[nodiscard]] Page keep_records(Answer& answer, uint64_t& digest);
  [[nodiscard]] std::string path_of_records(const Answer& answer) const;
  [[nodiscard]] bool may_have_more(const Answer& answer) const;
  // Empty after the last page.
  [[nodiscard]] std::string url_after(const Page& page, const Answer& answer, const http::Response& response) const;
  [[nodiscard]] std::string link_target(const std::string& link, const http::Response& response) const;
  void refuse_unfollowed_pages(const Answer& answer, const http::Response& response) const;
  void refuse_endless_pages(const Page& page, uint64_t digest, bool has_next);

  std::shared_ptr<const Resource> resource_;
  const Paging& paging_;
  const std::string url_;
  const std::shared_ptr<ScratchFile> records_;
  mutable std::mutex mutex_;
  std::vector<Page> pages_;
  uint64_t record_count_ = 0;
  std::string next_url_;  // empty after the last page
  std::optional<std::string> records_path_;
  std::unordered_set<uint64_t> digests_;  // of the addresses so far, or of the records where pages are counted
  std::shared_ptr<Download> download_;
  std::exception_ptr failure_;
};

}  // namespace tenon::connectors::rest
