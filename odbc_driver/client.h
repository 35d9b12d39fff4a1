// The driver's end of the wire protocol.
//
// At most one request is in flight. Its reply is read only as far as its statement needs it, so the engine works
// while the application does. When another statement wants the connection, the rest of that reply, a few megabytes
// at most, is read into its Response first.
#pragma once

#include <atomic>
#include <deque>

#include "odbc_driver/system.h"
#include "vector/vector.h"

namespace tenon::odbc {

// One ODBC call's wait for the engine: what may end it early, and where the engine's notices go.
class Wait {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Wait(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  // Zero seconds is no limit.
  void begin(SQLULEN seconds);
  // From any thread, without the connection's lock.
  void cancel() { cancelled_ = true; }

  [[nodiscard]] bool is_over() const { return cancelled_ || (deadline_ && Clock::now() >= *deadline_); }
  // HY008 or HYT00.
  [[nodiscard]] Error reason() const;
  [[nodiscard]] Diagnostics& diagnostics() const { return diagnostics_; }

 private:
  Diagnostics& diagnostics_;
  std::atomic<bool> cancelled_ = false;
  std::optional<Clock::time_point> deadline_;
};

// One statement's text, and its name on the engine once it has been parsed there with `parsed_types`.
struct RemoteStatement {
  std::string text;
  bool keep = false;  // worth a name, because it will run again
  std::string name;
  std::vector<Type> parsed_types;
};

struct Arguments {
  std::vector<Type> types;
  std::vector<wire::Argument> values;
};

// What has arrived for one statement. The Client points to it while a reply is in flight: close() it before it goes.
struct Response {
  std::string portal;  // empty once the engine holds none
  std::optional<std::vector<Column>> columns;
  std::vector<wire::ColumnOrigin> origins;  // one for each column, or none
  std::vector<Type> parameter_types;
  std::deque<Batch> batches;
  std::string tag;
  std::optional<Error> error;  // follows the batches
  bool ended = false;
};

class Client {
 public:
  Client(Endpoint endpoint, wire::Deadline deadline, Diagnostics& diagnostics);
  ~Client();
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  // These throw the statement's error. Its offset counts bytes of the statement's text.
  // One round trip, which brings the columns, the first rows and, for a small result, the end.
  [[nodiscard]] std::unique_ptr<Response> execute(RemoteStatement& statement, Arguments arguments, Wait& wait);
  [[nodiscard]] std::unique_ptr<Response> describe(RemoteStatement& statement, std::vector<Type> types, Wait& wait);
  // For BEGIN and the like.
  void command(std::string_view text, Wait& wait);
  // Nothing at the true end.
  [[nodiscard]] std::optional<Batch> next(Response& response, Wait& wait);

  // Neither throws. Only a result that has not ended costs a round trip; other requests leave with the next one.
  void close(Response& response);
  void forget(RemoteStatement& statement);

  [[nodiscard]] bool is_lost() const;
  [[nodiscard]] const std::string& server_version() const { return server_version_; }
  [[nodiscard]] bool in_transaction() const { return status_ != wire::kIdle; }
  [[nodiscard]] bool has_failed_transaction() const { return status_ == wire::kInFailedTransaction; }
  // Whether the transaction can be begun again without the application's knowing. Only the driver's own can.
  [[nodiscard]] bool may_begin_again() const { return is_own_transaction_ && !has_work_; }
  void begin_transaction(std::string_view modes, Wait& wait);

 private:
  // Makes way for a new request.
  void claim(Wait& wait);
  void write_parse(RemoteStatement& statement, std::vector<Type> types);
  void send(Response& response);
  // Sends, reads the whole reply, and throws its error.
  void exchange(Response& response, std::string_view text, Wait& wait);
  void exchange(Response& response, RemoteStatement& statement, Wait& wait);
  // Reads one message, having asked for more rows if none is on its way.
  void advance(Response& response, Wait& wait);
  // Reads one message of the reply in flight. `own` says whether `wait` is that reply's, and so may cancel it.
  void receive(Wait& wait, bool own, std::string_view text = {});
  void accept(wire::Message message, Wait& wait, std::string_view text);
  void on_silence();
  [[nodiscard]] bool is_inherited() const { return process_id() != host_; }
  [[noreturn]] void lose(const Error& cause);

  int64_t host_ = process_id();
  Endpoint endpoint_;
  Link link_;
  wire::Channel& channel_ = link_.channel;
  std::string server_version_;
  wire::BackendKey key_;
  Response* in_flight_ = nullptr;
  const Wait* wait_ = nullptr;  // of the read in progress
  bool wait_is_own_ = false;
  std::optional<Wait::Clock::time_point> first_cancel_;  // of the reply in flight
  Wait::Clock::time_point next_cancel_;
  uint64_t last_name_ = 0;
  char status_ = wire::kIdle;
  bool is_own_transaction_ = false;
  bool has_work_ = false;
  bool lost_ = false;
};

}  // namespace tenon::odbc
