#include "connectors/rest/listing.h"

#include <fmt/format.h>

#include <utility>

#include "cache/file.h"
#include "connectors/rest/answer.h"
#include "connectors/rest/link_header.h"
#include "io/http/exchange.h"
#include "io/http/url.h"
#include "source/source_names.h"

namespace tenon::connectors::rest {
namespace {

constexpr long kNoContent = 204;

// The body is never quoted, since a server may repeat the token in it.
Error refusal_of(const http::Response& response, const std::string& shown) {
  const long status = response.status;
  const bool is_denied = status == 401 || status == 403;
  const bool is_busy = status == 408 || status == 429 || status >= 500;
  return Error(is_denied ? SqlState::kInvalidAuthorization : SqlState::kSourceError,
               "the request for {} was answered with HTTP status {}", shown, status)
      .detail("{}", response.retry_after.count() > 0
                        ? fmt::format("The server asks for a pause of {} seconds.", response.retry_after.count())
                        : "")
      .hint("{}", is_denied ? "Check the server's token or password."
                  : is_busy ? "Try again later."
                            : "Check the server's url, and the table's path and parameters.");
}

}  // namespace

struct Listing::Download {
  Download(http::Request request, const Caller& caller) {
    const auto make_file = [name = FileName{"", request.shown}, caller] {
      return std::make_shared<ScratchFile>(name, caller);
    };
    body = make_file();
    request.receive = [this, make_file](uint64_t offset, std::string_view bytes) {
      if (offset == 0 && std::exchange(has_bytes, true)) body = make_file();
      body->append(bytes);
    };
    exchange.emplace(std::move(request));
  }

  std::shared_ptr<ScratchFile> body;
  bool has_bytes = false;
  std::optional<http::Exchange> exchange;  // goes first, since it writes to the others
};

Listing::Listing(std::shared_ptr<const Resource> resource, std::string url)
    : resource_(std::move(resource)),
      paging_(resource_->endpoint.paging),
      url_(std::move(url)),
      records_(std::make_shared<ScratchFile>(FileName{"", resource_->shown}, resource_->caller)),
      next_url_(url_),
      records_path_(resource_->endpoint.records) {
  if (paging_.counts()) {
    const uint64_t first = paging_.kind == Paging::Kind::kPageNumber ? paging_.first_page : 0;
    next_url_ = with_parameter(url_, paging_.parameter, std::to_string(first));
  }
}

std::string Listing::shown_page() const { return fmt::format("page {} of {}", pages_.size() + 1, resource_->shown); }

const std::shared_ptr<Listing::Download>& Listing::download() {
  if (failure_) std::rethrow_exception(failure_);
  if (download_) return download_;
  http::Request request = resource_->request;
  request.url = next_url_;
  request.shown = shown_page();
  return download_ = std::make_shared<Download>(std::move(request), resource_->caller);
}

bool Listing::is_ready(size_t number, const Fetch::Sleep& sleep) {
  const std::scoped_lock lock(mutex_);
  return number < pages_.size() || next_url_.empty() || download()->exchange->is_done(sleep);
}

std::optional<Listing::Page> Listing::page(size_t number) {
  std::unique_lock lock(mutex_);
  while (number >= pages_.size() && !next_url_.empty()) {
    const std::shared_ptr<Download> awaited = download();
    lock.unlock();
    const http::Response& response = awaited->exchange->wait();
    lock.lock();
    if (awaited != download_) continue;  // another reader has taken it
    download_.reset();
    try {
      take(*awaited, response);
    } catch (...) {
      // Some of the page may have been kept, so nobody must go on from here.
      failure_ = std::current_exception();
      throw;
    }
  }
  return number < pages_.size() ? std::optional(pages_[number]) : std::nullopt;
}

void Listing::pause() {
  const std::scoped_lock lock(mutex_);
  download_.reset();
}

std::vector<Listing::Page> Listing::fetched_pages() const {
  const std::scoped_lock lock(mutex_);
  return pages_;
}

bool Listing::is_whole() const {
  const std::scoped_lock lock(mutex_);
  return next_url_.empty();
}

void Listing::copy(const Page& page, ScratchFile& to) const {
  constexpr uint64_t kStep = 128 * kKilobyte;
  std::unique_lock lock(mutex_);
  const File file(records_->finish());
  lock.unlock();
  for (uint64_t offset = page.begin; offset < page.end; offset += kStep) {
    std::string bytes(std::min(kStep, page.end - offset), '\0');
    file.read(offset, bytes);
    to.append(bytes);
  }
}

void Listing::take(Download& download, const http::Response& response) {
  if (response.status != 200 && response.status != 203 && response.status != kNoContent)
    throw refusal_of(response, shown_page());
  if (response.status == kNoContent) return next_url_.clear();
  Answer answer(*download.body, shown_page(), {records_path_.value_or(""), paging_.path, paging_.has_more});
  uint64_t digest = 0;
  const Page page = keep_records(answer, digest);
  const bool may_go_on = may_have_more(answer);
  std::string next = may_go_on ? url_after(page, answer, response) : "";
  if (next.empty() && may_go_on && !paging_.has_more.empty()) {
    throw Error(SqlState::kProtocolViolation, "{} says that there is more, but does not lead to it", shown_page())
        .hint("Check the table's options for paging.");
  }
  if (next.empty() && may_go_on && pages_.empty()) refuse_unfollowed_pages(answer, response);
  refuse_endless_pages(page, digest, !next.empty());
  pages_.push_back(page);
  record_count_ += page.records;
  next_url_ = std::move(next);
}

std::string Listing::path_of_records(const Answer& answer) const {
  if (answer.find("").value().starts_with('[')) return "";
  std::vector<std::string> arrays = answer.arrays();
  if (arrays.size() == 1) return arrays[0];
  for (std::string& path : arrays) path = '"' + excerpt(path) + '"';
  throw Error(SqlState::kBadFileFormat, "{} has {}", shown_page(),
              arrays.empty() ? "no array of records" : fmt::format("several arrays: {}", fmt::join(arrays, ", ")))
      .hint("Set the option records to the path of the array, or to '' for the whole answer as one row.");
}

Listing::Page Listing::keep_records(Answer& answer, uint64_t& digest) {
  Page page{.begin = records_->size()};
  const auto keep = [&](std::string_view line) {
    records_->append(line);
    ++page.records;
    if (paging_.counts()) digest = digest * 31 + cache::checksum(line);
  };
  // What is detected on the first page holds for all.
  if (!records_path_) records_path_ = path_of_records(answer);
  resource_->endpoint.records == "" ? answer.as_record(keep) : answer.for_each_record(*records_path_, keep);
  static_cast<void>(records_->finish());
  page.end = records_->size();
  return page;
}

bool Listing::may_have_more(const Answer& answer) const {
  if (paging_.has_more.empty()) return true;
  const std::optional<std::string_view> value = answer.find(paging_.has_more);
  if (value == "true" || value == "false") return value == "true";
  throw Error(SqlState::kBadFileFormat, "{} has neither true nor false at \"{}\"", shown_page(), paging_.has_more)
      .hint("Check the table's option has_more.");
}

std::string Listing::url_after(const Page& page, const Answer& answer, const http::Response& response) const {
  using enum Paging::Kind;
  std::string value;
  switch (paging_.kind) {
    case kNone: break;
    case kLinkHeader: return link_target(next_in_link_header(response.header("link")), response);
    case kLink: return link_target(answer.text_at(paging_.path), response);
    case kCursor: value = answer.text_at(paging_.path); break;
    case kPageNumber:
      if (page.records > 0 || !paging_.has_more.empty()) value = std::to_string(paging_.first_page + pages_.size() + 1);
      break;
    case kOffset:
      if (page.records > 0) value = std::to_string(record_count_ + page.records);
  }
  return value.empty() ? "" : with_parameter(url_, paging_.parameter, value);
}

// The link is not shown, since it may hold a secret.
std::string Listing::link_target(const std::string& link, const http::Response& response) const {
  if (link.empty()) return "";
  const std::optional<std::string> target = http::resolve(response.url, as_url_text(link.substr(0, link.find('#'))));
  if (target && http::origin_of(*target) == http::origin_of(url_)) return *target;
  throw Error(SqlState::kProtocolViolation, "the next link of {} does not lead to that server", shown_page())
      .hint(
          "A link must have the scheme, host and port of the server's url. For a value that is no link, use the "
          "option cursor.");
}

// An option that is missing or misspelt would make the first page pass for the whole table.
void Listing::refuse_unfollowed_pages(const Answer& answer, const http::Response& response) const {
  const bool is_unset = paging_.kind == Paging::Kind::kLinkHeader && resource_->endpoint.records != "";
  if (!is_unset && (paging_.path.empty() || answer.find(paging_.path))) return;
  const std::optional<std::string> path = answer.likely_next();
  if (!path && next_in_link_header(response.header("link")).empty()) return;
  throw Error(SqlState::kBadFileFormat, "{} tells of a next page {}, which the table's options do not follow",
              shown_page(), path ? fmt::format("at \"{}\"", excerpt(*path)) : "in its Link header")
      .hint("{}", path ? "Set the option next, cursor or page_parameter, or set next to '' to read only one page."
                       : "Leave out the options next and cursor.");
}

void Listing::refuse_endless_pages(const Page& page, uint64_t digest, bool has_next) {
  // A server that ignores a page's number sends the same records for ever.
  const bool is_repeated = paging_.counts() ? page.records > 0 && !digests_.insert(digest).second
                                            : !digests_.insert(cache::checksum(next_url_)).second;
  if (is_repeated) {
    throw Error(SqlState::kProtocolViolation, "{} repeats an earlier page", shown_page())
        .hint("Check the table's options for paging, and set has_more if the answer tells which page is the last.");
  }
  // Counted pages may end with an empty one, which is not held against the limit.
  const uint64_t count = pages_.size() + 1;
  const bool awaits_empty_page = paging_.counts() && paging_.has_more.empty();
  if (has_next && count >= paging_.most_pages + (awaits_empty_page ? 1 : 0)) {
    throw Error(SqlState::kProgramLimitExceeded, "{} has more than {} pages", resource_->shown, paging_.most_pages)
        .hint("Raise the table's option max_pages, or ask for larger pages in its path.");
  }
}

}  // namespace tenon::connectors::rest
