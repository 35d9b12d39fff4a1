#include "shell/remote_backend.h"

#include <unistd.h>

#include <utility>

#include "core/memory.h"
#include "shell/interrupts.h"
#include "vector/cast.h"

namespace tenon::shell {
namespace {

using wire::Reply;
using RemoteClock = std::chrono::steady_clock;

constexpr std::chrono::seconds kConnectPatience{15};
constexpr std::chrono::seconds kAskInterval{1};

struct ServiceSession {
  explicit ServiceSession(const wire::Endpoint& given)
      : endpoint(given), link(wire::open_session(given, RemoteClock::now() + kConnectPatience)) {
    for (wire::Message message = link.channel.read(); message.type != static_cast<char>(Reply::kReady);
         message = link.channel.read()) {
      if (message.type == static_cast<char>(Reply::kError)) throw wire::read_error(message.body);
      if (message.type == static_cast<char>(Reply::kBackendKey)) key = {message.body.int32(), message.body.int32()};
    }
    link.channel.set_deadline({});
  }

  const wire::Endpoint& endpoint;
  wire::Link link;
  wire::BackendKey key;
  std::vector<std::string> notices;
  engine::CopyStreams* copy_streams = nullptr;
  bool is_in_transaction = false;
  bool is_lost = false;
};

// Values come as text. Only numbers and booleans are converted, because the printers treat them apart.
class RemoteResult final : public engine::Result {
 public:
  RemoteResult(ServiceSession& session, std::string_view sql, std::shared_ptr<Cancellation> cancellation)
      : session_(session), sql_(sql), cancellation_(std::move(cancellation)) {
    wire::Channel& channel = session.link.channel;
    channel.watch_silence(std::chrono::milliseconds(20), [this] { pass_on_cancel(); });
    channel.write(wire::Request::kQuery).string(sql);
    guarded([&] { channel.flush(); });
    while (!columns_ && !has_ended_) receive();
    if (error_) throw Error(*error_);
  }

  ~RemoteResult() override {
    try {
      if (!has_ended_) cancellation_->cancel();
      for (; !has_ended_; cells_.clear()) receive();
    } catch (const std::exception&) {
      // The next statement connects again.
    }
  }

  [[nodiscard]] const std::optional<std::vector<Column>>& columns() const override { return columns_; }
  [[nodiscard]] std::string tag() const override { return tag_; }

  std::optional<Batch> next() override {
    for (row_count_ = held_bytes_ = 0; !has_ended_ && row_count_ < kBatchRows && held_bytes_ < kMegabyte;) receive();
    if (row_count_ == 0) {
      if (error_) throw Error(*error_);
      return std::nullopt;
    }
    Batch batch{std::exchange(cells_, {}), row_count_};
    for (size_t i = 0; i < batch.columns.size(); ++i) {
      const Type& type = (*columns_)[i].type;
      batch.columns[i].truncate(row_count_);
      if (type.is_any_number() || type.id == TypeId::kBoolean) batch.columns[i] = cast(batch.columns[i], type);
    }
    return batch;
  }

 private:
  void guarded(const std::function<void()>& work) {
    try {
      work();
    } catch (const std::exception&) {
      session_.is_lost = has_ended_ = true;
      throw Error(SqlState::kConnectionFailure, "the connection to the service is lost")
          .detail("{}", error_.value_or(current_error()).message());
    }
  }

  // A request that overtakes its statement is lost, so it is repeated.
  void pass_on_cancel() {
    if (!cancellation_->is_due() || RemoteClock::now() < next_cancel_) return;
    const RemoteClock::time_point now = RemoteClock::now();
    if (!last_chance_) last_chance_ = now + kConnectPatience;
    if (now > *last_chance_) throw wire::TimedOut();
    next_cancel_ = now + kAskInterval;
    wire::request_cancel(session_.endpoint, session_.link.channel.is_encrypted(), session_.key, last_chance_);
  }

  void receive() {
    guarded([this] {
      pass_on_cancel();
      wire::Message message = session_.link.channel.read();
      switch (static_cast<Reply>(message.type)) {
        case Reply::kRowDescription: columns_ = wire::read_row_description(message.body); break;
        case Reply::kDataRow: add_row(message.body); break;
        case Reply::kCommandComplete: tag_ = message.body.string(); break;
        case Reply::kError: error_ = wire::read_error(message.body, sql_); break;
        case Reply::kNotice: session_.notices.push_back(wire::read_error(message.body).message()); break;
        case Reply::kCopyIn: send_copy_input(shape_in(message.body)); break;
        case Reply::kCopyOut: session_.copy_streams->begin_sending(shape_in(message.body)); break;
        case Reply::kCopyData: session_.copy_streams->send(message.body.rest()); break;
        case Reply::kCopyDone: session_.copy_streams->end_sending(); break;
        case Reply::kReady:
          session_.is_in_transaction = message.body.byte() == wire::kInTransaction;
          has_ended_ = true;
          break;
        default: break;
      }
    });
  }

  static engine::CopyStreams::Shape shape_in(wire::Reader& body) {
    const bool is_binary = body.byte() != 0;
    return {static_cast<size_t>(body.int16()), is_binary};
  }

  void send_copy_input(engine::CopyStreams::Shape shape) {
    constexpr size_t kMessageBytes = 64 * kKilobyte;
    wire::Channel& channel = session_.link.channel;
    try {
      session_.copy_streams->receive(shape, [&](std::string_view bytes) {
        for (size_t sent = 0; sent < bytes.size(); sent += kMessageBytes)
          channel.write(wire::Request::kCopyData).bytes(bytes.substr(sent, kMessageBytes));
        if (channel.unsent() >= kMessageBytes) channel.flush();
      });
      channel.write(wire::Request::kCopyDone);
    } catch (const Error& error) {
      channel.write(wire::Request::kCopyFail).string(error.message());
    }
    channel.flush();
  }

  void add_row(wire::Reader& body) {
    if (!columns_ || std::cmp_not_equal(body.int16(), columns_->size()))
      throw Error(SqlState::kProtocolViolation, "a row does not fit its columns");
    if (cells_.empty()) row_count_ = columns_->empty() ? row_count_ : 0;
    while (cells_.size() < columns_->size()) cells_.emplace_back(TypeId::kText, kBatchRows);
    for (Vector& column : cells_) {
      const int32_t size = body.int32();
      size < 0 ? column.set_null(row_count_)
               : void(column.mutable_data<Text>()[row_count_] = column.store(body.bytes(size)));
      held_bytes_ += std::max(size, 0);
    }
    ++row_count_;
  }

  ServiceSession& session_;
  std::string sql_;
  std::shared_ptr<Cancellation> cancellation_;
  RemoteClock::time_point next_cancel_;
  wire::Deadline last_chance_;
  std::optional<std::vector<Column>> columns_;
  std::vector<Vector> cells_;
  size_t row_count_ = 0;  // in `cells_`
  size_t held_bytes_ = 0;
  std::string tag_;
  std::optional<Error> error_;
  bool has_ended_ = false;
};

class RemoteBackend final : public Backend {
 public:
  explicit RemoteBackend(wire::Endpoint endpoint) : endpoint_(std::move(endpoint)) { connect(); }

  std::unique_ptr<engine::Result> execute(std::string_view sql, std::shared_ptr<Cancellation> cancellation) override {
    if (sql.find('\0') != std::string_view::npos)
      throw Error(SqlState::kCharacterNotInRepertoire, "the statement holds a zero byte");
    if (!session_ || session_->is_lost) {
      const bool was_in_transaction = has_uncommitted_writes();
      connect();
      // What follows must not be committed without what came before.
      if (was_in_transaction) {
        throw Error(SqlState::kConnectionFailure, "the transaction has been lost with the connection")
            .hint("This is a new session. Begin the transaction again.");
      }
      session_->notices.emplace_back("this is a new session, without the settings and tables of the one that was lost");
    }
    session_->copy_streams = copy_streams_;
    return std::make_unique<RemoteResult>(*session_, sql, std::move(cancellation));
  }

  std::vector<std::string> take_notices() override {
    return session_ ? std::exchange(session_->notices, {}) : std::vector<std::string>();
  }
  [[nodiscard]] TimeZone zone() const override { return {}; }
  [[nodiscard]] bool sees_local_files() const override { return false; }
  void set_copy_streams(engine::CopyStreams* streams) override { copy_streams_ = streams; }
  // The protocol does not tell whether an open transaction has written.
  [[nodiscard]] bool has_uncommitted_writes() const override { return session_ && session_->is_in_transaction; }

  // A second session asks, since the first is busy.
  exec::Figures figures() override {
    if (RemoteClock::now() < next_ask_) return figures_;
    next_ask_ = RemoteClock::now() + kAskInterval;
    figures_ = {};
    try {
      if (!watcher_ || watcher_->is_lost) watcher_.emplace(endpoint_);
      const auto patience = std::make_shared<Cancellation>();
      patience->set_deadline(next_ask_);
      RemoteResult result(
          *watcher_,
          fmt::format("SELECT rows_read, expected_rows, spilled_bytes FROM tenon.queries WHERE session = {}",
                      session_id_.load()),
          patience);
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
  void connect() { session_id_ = session_.emplace(endpoint_).key.id; }

  const wire::Endpoint endpoint_;
  std::optional<ServiceSession> session_;
  engine::CopyStreams* copy_streams_ = nullptr;
  std::atomic<int32_t> session_id_ = 0;
  std::optional<ServiceSession> watcher_;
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
