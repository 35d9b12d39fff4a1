#include "wire/client.h"

#include <unistd.h>

#include <utility>

#include "core/memory_pool.h"
#include "wire/column_batch.h"

namespace tenon::wire {
namespace {

// The first rows come soon; later ones come in bulk.
constexpr int32_t kFirstRows = kBatchRows + 1;
constexpr int32_t kLaterRows = 128 * kBatchRows;
// How often a waiting call looks whether its wait is over.
constexpr std::chrono::milliseconds kGlanceInterval{10};
// An engine that has ignored a cancel for this long is taken for lost, so that a timeout holds on a dead network.
constexpr std::chrono::seconds kCancelPatience{15};

// A call has given up waiting behind another statement's reply.
struct GaveUp : std::exception {};

struct EndedWait final : Wait {
  [[nodiscard]] bool is_over() const override { return true; }
};

CopyEnds::Shape read_copy_shape(Reader& body) {
  const bool is_binary = body.byte() != 0;
  return {body.int16(), is_binary};
}

void send_copy_input(Channel& channel, const CopyEnds& copy, CopyEnds::Shape shape) {
  constexpr size_t kMessageBytes = 64 * kKilobyte;
  try {
    copy.give_input(shape, [&](std::string_view bytes) {
      for (size_t sent = 0; sent < bytes.size(); sent += kMessageBytes)
        channel.write(Request::kCopyData).bytes(bytes.substr(sent, kMessageBytes));
      if (channel.unsent() >= kMessageBytes) channel.flush();
    });
    channel.write(Request::kCopyDone);
  } catch (const Error& error) {
    channel.write(Request::kCopyFail).string(error.message());
  }
  channel.flush();
}

}  // namespace

Client::Client(Endpoint endpoint, Link link, Wait& wait, Error loss)
    : host_(getpid()), endpoint_(std::move(endpoint)), link_(std::move(link)), loss_(std::move(loss)) {
  endpoint_.password.reset();
  Response greeting;
  in_flight_ = &greeting;
  while (in_flight_ != nullptr) {
    accept(channel_.read(), wait, {});
    if (greeting.error) throw Error(*greeting.error);
  }
  channel_.set_deadline({});
  channel_.watch_silence(kGlanceInterval, [this] { cancel_if_due(); });
}

// The engine takes the end of the stream for a goodbye.
Client::~Client() {
  if (!is_inherited()) link_.socket.shut_down();
}

bool Client::is_inherited() const { return getpid() != host_; }

// An idle engine sends nothing but its last words.
bool Client::is_lost() const {
  return lost_ || is_inherited() || (in_flight_ == nullptr && wait_readable(link_.socket.descriptor(), {}));
}

std::unique_ptr<Response> Client::execute(RemoteStatement& statement, Arguments arguments, Wait& wait) {
  claim(wait);
  auto response = std::make_unique<Response>();
  response->portal = std::to_string(++last_name_);
  write_parse(statement, std::move(arguments.types));
  write_bind(channel_, {.portal = response->portal,
                        .statement = statement.name,
                        .arguments = std::move(arguments.values),
                        .result_format = Format::kColumnBatch});
  channel_.write(Request::kDescribe).byte(kPortal).string(response->portal);
  channel_.write(Request::kExecute).string(response->portal).int32(kFirstRows);
  exchange(*response, statement, wait);
  return response;
}

std::unique_ptr<Response> Client::describe(RemoteStatement& statement, std::vector<Type> types, Wait& wait) {
  claim(wait);
  auto response = std::make_unique<Response>();
  write_parse(statement, std::move(types));
  channel_.write(Request::kDescribe).byte(kStatement).string(statement.name);
  exchange(*response, statement, wait);
  return response;
}

std::unique_ptr<Response> Client::query(std::string_view text, const CopyEnds* copy, Wait& wait) {
  claim(wait);
  auto response = std::make_unique<Response>(Response{.simple_text = std::string(text), .copy = copy});
  channel_.write(Request::kQuery).string(text);
  send(*response);
  while (!response->columns && !response->ended) receive(wait, true);
  if (response->error) throw Error(*response->error);
  return response;
}

void Client::command(std::string_view text, Wait& wait) {
  RemoteStatement statement{.text = std::string(text)};
  close(*execute(statement, {}, wait));
}

void Client::begin_transaction(std::string_view modes, Wait& wait) {
  command(fmt::format("BEGIN{}", modes), wait);
  is_own_transaction_ = true;
}

std::optional<Batch> Client::next(Response& response, Wait& wait) {
  while (response.batches.empty() && !response.ended) advance(response, wait);
  if (response.batches.empty()) {
    if (response.error) throw Error(*response.error);
    return std::nullopt;
  }
  Batch batch = std::move(response.batches.front());
  response.batches.pop_front();
  return batch;
}

void Client::close(Response& response) {
  if (response.portal.empty() && in_flight_ != &response) return;
  try {
    Wait wait;
    if (in_flight_ == &response) {
      if (is_inherited()) claim(wait);
      // A cancelled statement takes its transaction with it, so the few rows that a portal has in flight are awaited.
      EndedWait ended;
      const bool cancels = response.simple_text || !in_transaction() || may_begin_again();
      for (; in_flight_ != nullptr; response.batches.clear()) receive(cancels ? ended : wait, true);
    }
    if (response.portal.empty()) return;
    channel_.write(Request::kClose).byte(kPortal).string(std::exchange(response.portal, ""));
    // A query that is still running holds memory and cache files, so it does not wait for the next request. That
    // request is not far off if another reply is in flight.
    if (response.ended || in_flight_ != nullptr) return;
    claim(wait);
    exchange(response, std::string_view(), wait);
  } catch (const std::exception&) {
    // The session is gone, and its portals with it.
    lost_ = true;
    in_flight_ = nullptr;
  }
}

void Client::forget(RemoteStatement& statement) {
  if (statement.name.empty()) return;
  channel_.write(Request::kClose).byte(kStatement).string(std::exchange(statement.name, ""));
}

void Client::claim(Wait& wait) {
  if (is_inherited()) {
    throw Error(loss_.state(), "the connection belongs to the process that this one was forked from")
        .hint("Connect again after fork().");
  }
  if (lost_) throw Error(loss_);
  while (in_flight_ != nullptr) receive(wait, false);
  if (wait.is_over()) throw wait.reason();
}

void Client::write_parse(RemoteStatement& statement, std::vector<Type> types) {
  if (!statement.name.empty() && statement.parsed_types == types) return;
  forget(statement);
  const std::string name = statement.keep ? std::to_string(++last_name_) : "";
  wire::write_parse(channel_, {.statement = name, .text = statement.text, .parameter_types = types});
  statement.name = name;
  statement.parsed_types = std::move(types);
}

void Client::send(Response& response) {
  if (!response.simple_text) channel_.write(Request::kSync);
  try {
    channel_.flush();
  } catch (const ConnectionLost& cause) {
    lose(cause);
  }
  in_flight_ = &response;
  first_cancel_.reset();
}

void Client::exchange(Response& response, std::string_view text, Wait& wait) {
  send(response);
  while (in_flight_ != nullptr) receive(wait, true, text);
  if (response.error) throw Error(*response.error);
}

void Client::exchange(Response& response, RemoteStatement& statement, Wait& wait) {
  try {
    exchange(response, statement.text, wait);
  } catch (const Error&) {
    // The failure may have been the Parse's.
    forget(statement);
    throw;
  }
}

void Client::advance(Response& response, Wait& wait) {
  if (in_flight_ != &response || is_inherited()) {
    claim(wait);
    channel_.write(Request::kExecute).string(response.portal).int32(kLaterRows);
    send(response);
  }
  receive(wait, true);
}

void Client::receive(Wait& wait, bool own, std::string_view text) {
  wait_ = &wait;
  wait_is_own_ = own;
  try {
    // The rows of a simple query may come without a pause, and without an end.
    const std::optional<std::string>& simple_text = in_flight_->simple_text;
    if (simple_text) cancel_if_due();
    accept(channel_.read(), wait, simple_text ? *simple_text : text);
  } catch (const GaveUp&) {
    throw wait.reason();
  } catch (const std::exception&) {
    // A message that was dropped could have held rows, so nothing after it can be trusted.
    lose(current_error());
  }
}

void Client::accept(Message message, Wait& wait, std::string_view text) {
  Response& response = *in_flight_;
  Reader& body = message.body;
  switch (static_cast<Reply>(message.type)) {
    case Reply::kColumnBatch: response.batches.push_back(read_column_batch(body)); break;
    case Reply::kDataRow: accept_text_row(body); break;
    case Reply::kRowDescription: response.columns = read_row_description(body); break;
    case Reply::kColumnOrigins: response.origins = read_column_origins(body); break;
    case Reply::kParameterDescription: response.parameter_types = read_parameter_description(body); break;
    case Reply::kCommandComplete: response.tag = body.string(); [[fallthrough]];
    case Reply::kEmptyQuery: response.ended = !response.simple_text; break;
    case Reply::kError:
      response.error = wait.translated(read_error(body, text));
      response.ended = !response.simple_text;
      response.portal.clear();
      break;
    case Reply::kNotice: wait.notice(read_error(body).message()); break;
    case Reply::kCopyIn:
    case Reply::kCopyOut:
    case Reply::kCopyData:
    case Reply::kCopyDone: accept_copy(message); break;
    case Reply::kParameterStatus:
      if (const std::string_view name = body.string(); name == "server_version") {
        server_version_ = body.string();
      } else if (name == kHasWork) {
        has_work_ = body.string() == "on";
      }
      break;
    case Reply::kBackendKey: key_ = {body.int32(), body.int32()}; break;
    case Reply::kReady:
      end_text_rows();
      // A simple query can still fail, in its commit, after its tag has come.
      response.ended |= response.simple_text.has_value();
      status_ = body.byte();
      is_own_transaction_ &= in_transaction();
      in_flight_ = nullptr;
      break;
    case Reply::kParseComplete:
    case Reply::kBindComplete:
    case Reply::kCloseComplete:
    case Reply::kNoData:
    case Reply::kPortalSuspended: break;
    default:
      throw Error(SqlState::kProtocolViolation, "unexpected message type {}", static_cast<uint8_t>(message.type));
  }
}

void Client::accept_text_row(Reader& body) {
  const std::optional<std::vector<Column>>& columns = in_flight_->columns;
  if (!columns || body.int16() != columns->size())
    throw Error(SqlState::kProtocolViolation, "a row does not fit its columns");
  while (text_rows_.columns.size() < columns->size()) text_rows_.columns.emplace_back(TypeId::kText, kBatchRows);
  for (Vector& column : text_rows_.columns) {
    const int32_t size = body.int32();
    if (size < 0) {
      column.set_null(text_rows_.size);
    } else {
      column.mutable_data<Text>()[text_rows_.size] = column.store(body.bytes(size));
      text_bytes_ += size;
    }
  }
  if (++text_rows_.size == kBatchRows || text_bytes_ >= kMegabyte) end_text_rows();
}

void Client::end_text_rows() {
  if (text_rows_.size == 0) return;
  for (Vector& column : text_rows_.columns) column.truncate(text_rows_.size);
  in_flight_->batches.push_back(std::exchange(text_rows_, {}));
  text_bytes_ = 0;
}

void Client::accept_copy(Message& message) {
  const CopyEnds* copy = in_flight_->copy;
  if (copy == nullptr) throw not_supported("COPY with the client through this interface");
  switch (static_cast<Reply>(message.type)) {
    case Reply::kCopyIn: return send_copy_input(channel_, *copy, read_copy_shape(message.body));
    case Reply::kCopyOut: return copy->begin_output(read_copy_shape(message.body));
    case Reply::kCopyData: return copy->take_output(message.body.rest());
    default: return copy->end_output();
  }
}

void Client::cancel_if_due() {
  if (!wait_->is_over()) return;
  if (!wait_is_own_) throw GaveUp();
  // A request that overtakes its statement is lost, so it is sent again, at ever longer intervals.
  const Wait::Clock::time_point now = Wait::Clock::now();
  if (first_cancel_ && now < next_cancel_) return;
  if (!first_cancel_) first_cancel_ = now;
  const Wait::Clock::time_point last_chance = *first_cancel_ + kCancelPatience;
  next_cancel_ = std::min(now + (now - *first_cancel_), last_chance);
  if (now >= last_chance) throw TimedOut();
  request_cancel(endpoint_, channel_.is_encrypted(), key_, last_chance);
}

void Client::lose(const Error& cause) {
  lost_ = true;
  // An error that came just before the end, such as a message over the limit, says more than the end does.
  const Response* response = std::exchange(in_flight_, nullptr);
  throw Error(loss_).detail("{}", (response != nullptr && response->error ? *response->error : cause).message());
}

}  // namespace tenon::wire
