#include "shell/remote_backend.h"

#include <unistd.h>

#include <utility>

#include "shell/interrupts.h"
#include "vector/cast.h"
#include "wire/client.h"

namespace tenon::shell {
namespace {

using RemoteClock = std::chrono::steady_clock;

constexpr std::chrono::seconds kConnectPatience{15};
constexpr std::chrono::seconds kAskInterval{1};

class StatementWait final : public wire::Wait {
 public:
  StatementWait(std::shared_ptr<Cancellation> cancellation, std::vector<std::string>& notices)
      : cancellation_(std::move(cancellation)), notices_(notices) {}

  [[nodiscard]] bool is_over() const override { return cancellation_->is_due(); }
  [[nodiscard]] Error reason() const override { return cancellation_->error(); }
  void notice(const std::string& message) override { notices_.push_back(message); }

 private:
  std::shared_ptr<Cancellation> cancellation_;
  std::vector<std::string>& notices_;
};

std::unique_ptr<wire::Client> open_client(const wire::Endpoint& endpoint) {
  wire::Wait wait;
  return std::make_unique<wire::Client>(endpoint, wire::open_session(endpoint, RemoteClock::now() + kConnectPatience),
                                        wait,
                                        Error(SqlState::kConnectionFailure, "the connection to the service is lost"));
}

wire::CopyEnds ends_of(engine::CopyStreams& streams) {
  using Shape = wire::CopyEnds::Shape;
  return {[&streams](Shape shape, const auto& take) {
            streams.receive({shape.column_count, shape.is_binary}, take);
          },
          [&streams](Shape shape) {
            streams.begin_sending({shape.column_count, shape.is_binary});
          },
          [&streams](std::string_view bytes) { streams.send(bytes); }, [&streams] { streams.end_sending(); }};
}

// Values come as text. Only numbers and booleans are converted, because the printers treat them apart.
class RemoteResult final : public engine::Result {
 public:
  RemoteResult(wire::Client& client, std::string_view sql, const wire::CopyEnds* copy, StatementWait wait)
      : client_(client), wait_(std::move(wait)), response_(client.query(sql, copy, wait_)) {}
  ~RemoteResult() override { client_.close(*response_); }

  [[nodiscard]] const std::optional<std::vector<Column>>& columns() const override { return response_->columns; }
  [[nodiscard]] std::string tag() const override { return response_->tag; }

  std::optional<Batch> next() override {
    std::optional<Batch> batch = client_.next(*response_, wait_);
    for (size_t i = 0; batch && i < batch->columns.size(); ++i) {
      const Type& type = (*columns())[i].type;
      if (type.is_any_number() || type.id == TypeId::kBoolean) batch->columns[i] = cast(batch->columns[i], type);
    }
    return batch;
  }

 private:
  wire::Client& client_;
  StatementWait wait_;
  std::unique_ptr<wire::Response> response_;
};

class RemoteBackend final : public Backend {
 public:
  explicit RemoteBackend(wire::Endpoint endpoint) : endpoint_(std::move(endpoint)) { connect(); }

  std::unique_ptr<engine::Result> execute(std::string_view sql, std::shared_ptr<Cancellation> cancellation) override {
    if (sql.find('\0') != std::string_view::npos)
      throw Error(SqlState::kCharacterNotInRepertoire, "the statement holds a zero byte");
    if (!client_ || client_->has_been_lost()) {
      const bool was_in_transaction = has_uncommitted_writes();
      connect();
      // What follows must not be committed without what came before.
      if (was_in_transaction) {
        throw Error(SqlState::kConnectionFailure, "the transaction has been lost with the connection")
            .hint("This is a new session. Begin the transaction again.");
      }
      notices_.emplace_back("this is a new session, without the settings and tables of the one that was lost");
    }
    return std::make_unique<RemoteResult>(*client_, sql, copy_ ? &*copy_ : nullptr,
                                          StatementWait(std::move(cancellation), notices_));
  }

  std::vector<std::string> take_notices() override { return std::exchange(notices_, {}); }
  [[nodiscard]] TimeZone zone() const override { return {}; }
  [[nodiscard]] bool sees_local_files() const override { return false; }
  void set_copy_streams(engine::CopyStreams* streams) override {
    copy_ = streams != nullptr ? std::optional(ends_of(*streams)) : std::nullopt;
  }
  // The protocol does not tell whether an open transaction has written.
  [[nodiscard]] bool has_uncommitted_writes() const override {
    return client_ && client_->in_transaction() && !client_->has_failed_transaction();
  }

  // A second session asks, since the first is busy.
  exec::Figures figures() override {
    if (RemoteClock::now() < next_ask_) return figures_;
    next_ask_ = RemoteClock::now() + kAskInterval;
    figures_ = {};
    try {
      if (!watcher_ || watcher_->has_been_lost()) watcher_ = open_client(endpoint_);
      std::vector<std::string> unheard;
      const auto patience = std::make_shared<Cancellation>();
      patience->set_deadline(next_ask_);
      RemoteResult result(
          *watcher_,
          fmt::format("SELECT rows_read, expected_rows, spilled_bytes FROM tenon.queries WHERE session = {}",
                      session_id_.load()),
          nullptr, {patience, unheard});
      for (const std::vector<std::string>& row : read_as_text(result).rows)
        figures_ = {.rows_read = std::stoull(row[0]),
                    .expected_rows = std::stoull(row[1]),
                    .spilled_bytes = std::stoull(row[2])};
    } catch (const std::exception&) {
      // The bar then shows only the time.
    }
    return figures_;
  }

 private:
  void connect() {
    client_.reset();
    client_ = open_client(endpoint_);
    session_id_ = client_->session_id();
  }

  const wire::Endpoint endpoint_;
  std::unique_ptr<wire::Client> client_;
  std::vector<std::string> notices_;
  std::optional<wire::CopyEnds> copy_;
  std::atomic<int32_t> session_id_ = 0;
  std::unique_ptr<wire::Client> watcher_;
  RemoteClock::time_point next_ask_;
  exec::Figures figures_;
};

}  // namespace

std::unique_ptr<Backend> connect_to_service(const wire::ServiceOptions& options, const wire::NamedValues& settings) {
  wire::Endpoint endpoint = wire::service_endpoint(options);
  endpoint.startup.emplace_back("application_name", "tenon");
  endpoint.startup.insert(endpoint.startup.end(), settings.begin(), settings.end());
  try {
    return std::make_unique<RemoteBackend>(endpoint);
  } catch (wire::PasswordNeeded& error) {
    if (isatty(STDIN_FILENO) == 0) throw std::move(error).hint("Put it in the environment variable TENON_PASSWORD.");
  }
  const char* typed = getpass(fmt::format("Password for {}: ", options.user).c_str());
  Interrupts::check();
  endpoint.password = typed != nullptr ? typed : "";
  return std::make_unique<RemoteBackend>(endpoint);
}

}  // namespace tenon::shell
