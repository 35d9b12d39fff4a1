#include "io/http/exchange.h"

#include <list>
#include <thread>

#include "core/statement_context.h"
#include "io/http/transfer.h"

namespace tenon::http {
namespace {

using Clock = Transfer::Clock;

class Client {
 public:
  // It is never destroyed, as its thread outlasts main().
  static Client& instance() {
    static Client& client = *[] {
      const PoolScope scope(MemoryPool::process());
      return new Client;
    }();
    return client;
  }

  void add(std::shared_ptr<Transfer> transfer) {
    {
      const std::scoped_lock lock(mutex_);
      added_.push_back({std::move(transfer)});
    }
    wake();
  }

  void wake() noexcept { wake_(connections_); }

 private:
  struct Waiting {
    std::shared_ptr<Transfer> transfer;
    Clock::time_point start;
  };

  Client() {
    constexpr long kMostIdleConnections = 64;
    TENON_CHECK(CURL_CALL(global_init)(CURL_GLOBAL_DEFAULT) == CURLE_OK);
    connections_ = made(CURL_CALL(multi_init)());
    CURL_CALL(multi_setopt)(connections_, CURLMOPT_MAXCONNECTS, kMostIdleConnections);
    std::thread([this] { run(); }).detach();
  }

  [[noreturn]] void run() {
    while (true) {
      {
        const std::scoped_lock lock(mutex_);
        waiting_.splice(waiting_.end(), added_);
      }
      int count = 0;
      CURL_CALL(multi_perform)(connections_, &count);
      while (const CURLMsg* done = CURL_CALL(multi_info_read)(connections_, &count))
        end(done->easy_handle, done->data.result);
      for (auto next = running_.begin(); next != running_.end();) {
        const auto& [handle, transfer] = *next++;
        if (transfer->is_abandoned()) end(handle, CURLE_ABORTED_BY_CALLBACK);
      }
      const auto pause = std::chrono::ceil<std::chrono::milliseconds>(start_due() - Clock::now());
      CURL_CALL(multi_poll)(connections_, nullptr, 0, static_cast<int>(std::max<int64_t>(pause.count(), 0)), nullptr);
    }
  }

  // Returns when the next is due.
  Clock::time_point start_due() {
    constexpr size_t kMostAtOneOrigin = 48;
    const Clock::time_point now = Clock::now();
    Clock::time_point next = now + std::chrono::minutes(1);
    waiting_.remove_if([&](const Waiting& each) {
      Transfer& transfer = *each.transfer;
      if (transfer.is_abandoned()) return true;
      if (each.start > now) next = std::min(next, each.start);
      try {
        if (each.start > now || running_by_origin_[transfer.origin()] >= kMostAtOneOrigin) return false;
        CURL* handle = transfer.start_attempt();
        running_.emplace(handle, each.transfer);
        ++running_by_origin_[transfer.origin()];
        if (CURL_CALL(multi_add_handle)(connections_, handle) == CURLM_OK) return true;
        forget(handle);
        throw std::bad_alloc();
      } catch (...) {
        transfer.finish(std::current_exception());
        return true;
      }
    });
    return next;
  }

  std::shared_ptr<Transfer> forget(CURL* handle) {
    CURL_CALL(multi_remove_handle)(connections_, handle);
    std::shared_ptr<Transfer> transfer = std::move(running_.extract(handle).mapped());
    if (const auto count = running_by_origin_.find(transfer->origin()); --count->second == 0)
      running_by_origin_.erase(count);
    return transfer;
  }

  void end(CURL* handle, CURLcode result) {
    const std::shared_ptr<Transfer> transfer = forget(handle);
    if (transfer->is_abandoned()) return;
    try {
      const std::optional<Clock::time_point> again = transfer->end_attempt(result);
      again ? waiting_.push_front({transfer, *again}) : transfer->finish(nullptr);
    } catch (...) {
      transfer->finish(std::current_exception());
    }
  }

  CURLM* connections_ = nullptr;
  CURLMcode (*wake_)(CURLM*) = CURL_CALL(multi_wakeup);
  std::mutex mutex_;
  std::list<Waiting> added_;
  // Only its own thread uses these.
  std::list<Waiting> waiting_;
  std::map<CURL*, std::shared_ptr<Transfer>> running_;
  std::map<std::string, size_t> running_by_origin_;
};

}  // namespace

Exchange::Exchange(Request request) : transfer_(std::make_shared<Transfer>(std::move(request))) {
  Client::instance().add(transfer_);
}

Exchange::~Exchange() {
  transfer_->abandon();
  if (!transfer_->is_done(nullptr)) Client::instance().wake();
}

bool Exchange::is_done(const Fetch::Sleep& sleep) { return transfer_->is_done(sleep); }

Response& Exchange::wait(const std::function<void()>& check) { return transfer_->wait(check); }

Response send(Request request) { return std::move(Exchange(std::move(request)).wait()); }

}  // namespace tenon::http
