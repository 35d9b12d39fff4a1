// A client's end of the protocol, for the ODBC driver and the shell.
//
// At most one request is in flight. Its reply is read only as far as its statement needs it, so the engine works
// while the application does. When another statement wants the connection, the rest of that reply, a few megabytes
// at most, is read into its Response first.
#pragma once

#include <deque>

#include "vector/vector.h"
#include "wire/endpoint.h"

namespace tenon::wire {

// One call's wait for the engine. This one never ends early, and drops the engine's notices.
class Wait {
 public:
  using Clock = std::chrono::steady_clock;

  virtual ~Wait() = default;
  // Once this is true, the statement is cancelled.
  [[nodiscard]] virtual bool is_over() const { return false; }
  // Why it is over.
  [[nodiscard]] virtual Error reason() const { return {SqlState::kQueryCanceled, "the statement was canceled"}; }
  // An error of the engine, as the caller is to be told of it.
  [[nodiscard]] virtual Error translated(const Error& error) const { return error; }
  virtual void notice(const std::string& /*message*/) {}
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
  std::vector<Argument> values;
};

// Where the data of COPY FROM STDIN comes from, and where that of COPY TO STDOUT goes.
struct CopyEnds {
  struct Shape {
    size_t column_count = 0;
    bool is_binary = false;
  };

  // Gives its second argument all that is to be sent. An Error from it fails the COPY.
  std::function<void(Shape, const std::function<void(std::string_view)>&)> give_input;
  std::function<void(Shape)> begin_output;
  std::function<void(std::string_view)> take_output;
  std::function<void()> end_output;
};

// What has arrived for one statement. The Client points to it while a reply is in flight: close() it before it goes.
struct Response {
  std::string portal;  // empty once the engine holds none
  std::optional<std::vector<Column>> columns;
  std::vector<ColumnOrigin> origins;  // one for each column, or none
  std::vector<Type> parameter_types;
  std::deque<Batch> batches;
  std::string tag;
  std::optional<Error> error;  // follows the batches
  bool ended = false;
  // Of query(), whose reply is one stream with no portal to pause it.
  std::optional<std::string> simple_text;
  const CopyEnds* copy = nullptr;
};

class Client {
 public:
  // `link` is what open_session() has made of `endpoint`. `loss` is thrown, with a detail, when the connection is lost.
  Client(Endpoint endpoint, Link link, Wait& wait, Error loss);
  ~Client();
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  // These throw the statement's error. Its offset counts bytes of the statement's text.
  // One round trip, which brings the columns, the first rows and, for a small result, the end. Rows come as column
  // batches.
  [[nodiscard]] std::unique_ptr<Response> execute(RemoteStatement& statement, Arguments arguments, Wait& wait);
  [[nodiscard]] std::unique_ptr<Response> describe(RemoteStatement& statement, std::vector<Type> types, Wait& wait);
  // Returns once the columns are known. Every value comes as the text that the engine makes of it, whatever its
  // column's type. `copy` must outlive the Response.
  [[nodiscard]] std::unique_ptr<Response> query(std::string_view text, const CopyEnds* copy, Wait& wait);
  // For BEGIN and the like.
  void command(std::string_view text, Wait& wait);
  // Nothing at the true end.
  [[nodiscard]] std::optional<Batch> next(Response& response, Wait& wait);

  // Neither throws. Only a result that has not ended costs a round trip; other requests leave with the next one.
  void close(Response& response);
  void forget(RemoteStatement& statement);

  // Whether a call has found the connection lost.
  [[nodiscard]] bool has_been_lost() const { return lost_; }
  // The same, or the next call would.
  [[nodiscard]] bool is_lost() const;
  [[nodiscard]] int32_t session_id() const { return key_.id; }
  [[nodiscard]] const std::string& server_version() const { return server_version_; }
  [[nodiscard]] bool in_transaction() const { return status_ != kIdle; }
  [[nodiscard]] bool has_failed_transaction() const { return status_ == kInFailedTransaction; }
  // Whether the transaction can be begun again without the application's knowing. Only begin_transaction()'s can.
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
  void accept(Message message, Wait& wait, std::string_view text);
  void accept_text_row(Reader& body);
  void end_text_rows();
  void accept_copy(Message& message);
  void cancel_if_due();
  [[nodiscard]] bool is_inherited() const;
  [[noreturn]] void lose(const Error& cause);

  int64_t host_;  // the process that has connected
  Endpoint endpoint_;
  Link link_;
  Channel& channel_ = link_.channel;
  Error loss_;
  std::string server_version_;
  BackendKey key_;
  Response* in_flight_ = nullptr;
  Batch text_rows_;  // of the reply in flight, until they make a batch
  size_t text_bytes_ = 0;
  const Wait* wait_ = nullptr;  // of the read in progress
  bool wait_is_own_ = false;
  std::optional<Wait::Clock::time_point> first_cancel_;  // of the reply in flight
  Wait::Clock::time_point next_cancel_;
  uint64_t last_name_ = 0;
  char status_ = kIdle;
  bool is_own_transaction_ = false;
  bool has_work_ = false;
  bool lost_ = false;
};

}  // namespace tenon::wire
