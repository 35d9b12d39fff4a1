#include "connectors/trino/http.h"

#include <curl/curl.h>

#include "core/shared_library.h"

#define CURL_CALL(name) TENON_LOADED("libcurl.so.4", curl_##name)

namespace tenon::connectors::trino {
namespace {

constexpr size_t kLongestPage = 256 * kMegabyte;

template <typename T>
T* made(T* handle) {
  if (handle == nullptr) throw std::bad_alloc();
  return handle;
}

void* new_connections() {
  static const CURLcode kStatus = CURL_CALL(global_init)(CURL_GLOBAL_DEFAULT);
  return made(kStatus == CURLE_OK ? CURL_CALL(multi_init)() : nullptr);
}

template <typename T>
void set_option(CURL* transfer, CURLoption option, T value) {
  TENON_CHECK(CURL_CALL(easy_setopt)(transfer, option, value) == CURLE_OK);
}

size_t append_body(char* bytes, size_t /*one*/, size_t count, void* target) noexcept {
  std::string& body = *static_cast<std::string*>(target);
  if (body.size() + count > kLongestPage) return 0;
  try {
    body.append(bytes, count);
  } catch (const std::bad_alloc&) {
    return 0;
  }
  return count;
}

std::string taken_text(char* text) {
  const std::unique_ptr<char, void (*)(void*)> owner(text, CURL_CALL(free));
  return text == nullptr ? "" : text;
}

}  // namespace

std::optional<std::string> origin_of(const std::string& url) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(made(CURL_CALL(url)()), CURL_CALL(url_cleanup));
  if (CURL_CALL(url_set)(parsed.get(), CURLUPART_URL, url.c_str(), CURLU_DISALLOW_USER) != CURLUE_OK)
    return std::nullopt;
  const auto part = [&](CURLUPart which) {
    char* text = nullptr;
    CURL_CALL(url_get)(parsed.get(), which, &text, CURLU_DEFAULT_PORT);
    return taken_text(text);
  };
  const std::string scheme = part(CURLUPART_SCHEME);
  if (scheme != "http" && scheme != "https") return std::nullopt;
  return fmt::format("{}://{}:{}", scheme, part(CURLUPART_HOST), part(CURLUPART_PORT));
}

std::string percent_encoded(std::string_view text) {
  return text.empty() ? ""
                      : taken_text(made(CURL_CALL(easy_escape)(nullptr, text.data(), static_cast<int>(text.size()))));
}

Http::Http(remote::Login login)
    : login_(std::move(login)), connections_(new_connections(), [](void* all) {
        CURL_CALL(multi_cleanup)
        (all);
      }) {}

void Http::configure(void* transfer, const Request& request) const {
  // Trino answers within a few seconds, if only to say that it has no rows yet.
  constexpr long kSilentSeconds = 120;
  constexpr long kDeleteSeconds = 2;
  set_option(transfer, CURLOPT_URL, request.url.c_str());
  set_option(transfer, CURLOPT_NOSIGNAL, 1L);
  set_option(transfer, CURLOPT_CONNECTTIMEOUT, static_cast<long>(login_.connect_timeout.count()));
  set_option(transfer, CURLOPT_LOW_SPEED_LIMIT, 1L);
  set_option(transfer, CURLOPT_LOW_SPEED_TIME, kSilentSeconds);
  set_option(transfer, CURLOPT_USERAGENT, "Tenon");
  if (request.method == Method::kPost) {
    set_option(transfer, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    set_option(transfer, CURLOPT_POSTFIELDS, request.body.data());
  } else if (request.method == Method::kDelete) {
    set_option(transfer, CURLOPT_CUSTOMREQUEST, "DELETE");
    set_option(transfer, CURLOPT_TIMEOUT, kDeleteSeconds);
  }
  const Options& options = login_.options;
  for (const auto& [name, option] :
       {std::pair("sslrootcert", CURLOPT_CAINFO), {"sslcert", CURLOPT_SSLCERT}, {"sslkey", CURLOPT_SSLKEY}}) {
    if (options.contains(name)) set_option(transfer, option, options.at(name).c_str());
  }
  if (!request.is_signed || !login_.password) return;
  if (options.contains("token") || options.contains("token_env")) {
    set_option(transfer, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    set_option(transfer, CURLOPT_XOAUTH2_BEARER, login_.password->c_str());
  } else {
    set_option(transfer, CURLOPT_USERNAME, options.at("user").c_str());
    set_option(transfer, CURLOPT_PASSWORD, login_.password->c_str());
  }
}

// The transfer's CURLcode.
int Http::finish(void* transfer, bool heeds_interrupts) {
  constexpr int kWaitMilliseconds = 1000;
  CURLM* all = connections_.get();
  TENON_CHECK(CURL_CALL(multi_add_handle)(all, transfer) == CURLM_OK);
  const auto remove = [all](void* added) { CURL_CALL(multi_remove_handle)(all, added); };
  const std::unique_ptr<void, decltype(remove)> added(transfer, remove);
  for (int count = 0;;) {
    if (heeds_interrupts) check_interrupt();
    TENON_CHECK(CURL_CALL(multi_perform)(all, &count) == CURLM_OK);
    if (const CURLMsg* done = CURL_CALL(multi_info_read)(all, &count)) return done->data.result;
    TENON_CHECK(CURL_CALL(multi_poll)(all, nullptr, 0, kWaitMilliseconds, nullptr) == CURLM_OK);
  }
}

Http::Response Http::send(const Request& request) {
  Response response;
  std::array<char, CURL_ERROR_SIZE> cause{};
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(nullptr, CURL_CALL(slist_free_all));
  for (const std::string& header : request.headers) {
    curl_slist* first = made(CURL_CALL(slist_append)(headers.get(), header.c_str()));
    if (!headers) headers.reset(first);
  }
  const Handle owner(made(CURL_CALL(easy_init)()), CURL_CALL(easy_cleanup));
  CURL* transfer = owner.get();
  configure(transfer, request);
  set_option(transfer, CURLOPT_HTTPHEADER, headers.get());
  set_option(transfer, CURLOPT_ERRORBUFFER, cause.data());
  set_option(transfer, CURLOPT_WRITEFUNCTION, append_body);
  set_option(transfer, CURLOPT_WRITEDATA, &response.body);
  const auto result = static_cast<CURLcode>(finish(transfer, request.method != Method::kDelete));
  if (result == CURLE_WRITE_ERROR)
    throw Error(SqlState::kProgramLimitExceeded, "Trino sent a page of more than {} MB", kLongestPage / kMegabyte);
  if (result != CURLE_OK) {
    const bool is_first = request.method == Method::kPost;
    throw Error(is_first ? SqlState::kUnableToConnect : SqlState::kConnectionFailure, "{} the Trino cluster at {}: {}",
                is_first ? "could not reach" : "lost", origin_of(request.url).value_or(""),
                cause[0] != '\0' ? cause.data() : CURL_CALL(easy_strerror)(result));
  }
  curl_off_t seconds = 0;
  CURL_CALL(easy_getinfo)(transfer, CURLINFO_RESPONSE_CODE, &response.status);
  CURL_CALL(easy_getinfo)(transfer, CURLINFO_RETRY_AFTER, &seconds);
  response.retry_after = std::chrono::seconds(std::clamp<curl_off_t>(seconds, 0, INT32_MAX));
  return response;
}

void Http::pause(std::chrono::milliseconds time) {
  using Clock = std::chrono::steady_clock;
  for (const auto end = Clock::now() + time; Clock::now() < end;) {
    check_interrupt();
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(end - Clock::now());
    CURL_CALL(multi_poll)
    (connections_.get(), nullptr, 0, static_cast<int>(std::max<int64_t>(left.count(), 0)), nullptr);
  }
}

void Http::check_interrupt() const {
  if (is_interrupted_) throw Error(SqlState::kQueryCanceled, "the query was stopped");
}

void Http::interrupt() noexcept {
  is_interrupted_ = true;
  try {
    CURL_CALL(multi_wakeup)(connections_.get());
  } catch (const Error&) {
    // The wait then ends within a second.
  }
}

}  // namespace tenon::connectors::trino
