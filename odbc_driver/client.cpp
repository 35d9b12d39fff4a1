#include "odbc_driver/client.h"

#include <utility>

#include "odbc_driver/sql_types.h"
#include "wire/column_batch.h"

namespace tenon::odbc {
namespace {

using wire::Reply;
using wire::Request;

// The first rows come soon; later ones come in bulk.
constexpr int32_t kFirstRows = kBatchRows + 1;
constexpr int32_t kLaterRows = 128 * kBatchRows;
// How often a waiting call looks for SQLCancel and its timeout.
constexpr std::chrono::milliseconds kGlanceInterval{10};
// An engine that has ignored a cancel for this long is taken for lost, so that a timeout holds on a dead network.
constexpr std::chrono::seconds kCancelPatience{15};

// A call has given up waiting behind another statement's reply.
struct GaveUp : std::exception {};

// The wire has one state for a cancel and a timeout.
Error in_odbc_terms(Error error, const Wait& wait) {
  if (error.state() != SqlState::kQueryCanceled) return error;
  if (wait.is_over()) return wait.reason();
  return {error.message().ends_with("timeout") ? kTimedOut : kCanceled, "{}", error.message()};
}

}  // namespace

void Wait::begin(SQLULEN seconds) {
  cancelled_.store(false, std::memory_order_relaxed);
  deadline_.reset();
  if (seconds > 0) deadline_ = Clock::now() + std::chrono::seconds(std::min<SQLULEN>(seconds, INT32_MAX));
}

Error Wait::reason() const {
  if (cancelled_) return {kCanceled, "the statement was canceled"};
  return Error(kTimedOut, "the query timeout has expired").hint("Raise SQL_ATTR_QUERY_TIMEOUT, or set it to 0.");
}

Client::Client(Endpoint endpoint, wire::Deadline deadline, Diagnostics& diagnostics)
    : endpoint_(std::move(endpoint)), link_(log_in(endpoint_, deadline)) {
  endpoint_.password.reset();
  Wait wait(diagnostics);
  Response greeting;
  in_flight_ = &greeting;
  while (in_flight_ != nullptr) {
    accept(channel_.read(), wait, {});
    if (greeting.error) throw Error(*greeting.error);
  }
  channel_.set_deadline({});
  channel_.watch_silence(kGlanceInterval, [this] { on_silence(); });
}

// The engine takes the end of the stream for a goodbye.
Client::~Client() {
  if (!is_inherited()) link_.socket.shut_down();
}

// An idle engine sends nothing but its last words.
bool Client::is_lost() const {
  return lost_ || is_inherited() || (in_flight_ == nullptr && wire::wait_readable(link_.socket.descriptor(), {}));
}

std::unique_ptr<Response> Client::execute(RemoteStatement& statement, Arguments arguments, Wait& wait) {
  claim(wait);
  auto response = std::make_unique<Response>();
  response->portal = std::to_string(++last_name_);
  write_parse(statement, std::move(arguments.types));
  wire::write_bind(channel_, {.portal = response->portal,
                              .statement = statement.name,
                              .arguments = std::move(arguments.values),
                              .result_format = wire::Format::kColumnBatch});
  channel_.write(Request::kDescribe).byte(wire::kPortal).string(response->portal);
  channel_.write(Request::kExecute).string(response->portal).int32(kFirstRows);
  exchange(*response, statement, wait);
  return response;
}

std::unique_ptr<Response> Client::describe(RemoteStatement& statement, std::vector<Type> types, Wait& wait) {
  claim(wait);
  auto response = std::make_unique<Response>();
  write_parse(statement, std::move(types));
  channel_.write(Request::kDescribe).byte(wire::kStatement).string(statement.name);
  exchange(*response, statement, wait);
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
    Diagnostics unheard;
    Wait wait(unheard);
    if (in_flight_ == &response) {
      if (is_inherited()) claim(wait);
      // A cancelled statement takes its transaction with it.
      if (!in_transaction() || may_begin_again()) wait.cancel();
      while (in_flight_ != nullptr) receive(wait, true);
    }
    if (response.portal.empty()) return;
    channel_.write(Request::kClose).byte(wire::kPortal).string(std::exchange(response.portal, ""));
    // A query that is still running holds memory and cache files, so it does not wait for the next request. That
    // request is not far off if another reply is in flight.
    if (response.ended || in_flight_ != nullptr) return;
    wait.begin(0);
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
  channel_.write(Request::kClose).byte(wire::kStatement).string(std::exchange(statement.name, ""));
}

void Client::claim(Wait& wait) {
  if (is_inherited()) {
    throw Error(kLinkFailure, "the connection belongs to the process that this one was forked from")
        .hint("Connect again after fork().");
  }
  if (lost_) throw Error(kLinkFailure, "the connection to the engine is lost").hint("Connect again.");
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
  channel_.write(Request::kSync);
  try {
    channel_.flush();
  } catch (const wire::ConnectionLost& cause) {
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
    accept(channel_.read(), wait, text);
  } catch (const GaveUp&) {
    throw wait.reason();
  } catch (const std::exception&) {
    // A message that was dropped could have held rows, so nothing after it can be trusted.
    lose(current_error());
  }
}

void Client::accept(wire::Message message, Wait& wait, std::string_view text) {
  Response& response = *in_flight_;
  wire::Reader& body = message.body;
  switch (static_cast<Reply>(message.type)) {
    case Reply::kColumnBatch: response.batches.push_back(wire::read_column_batch(body)); break;
    case Reply::kRowDescription:
      response.columns = wire::read_row_description(body);
      for (Column& column : *response.columns) column.type = as_described(column.type);
      break;
    case Reply::kColumnOrigins: response.origins = wire::read_column_origins(body); break;
    case Reply::kParameterDescription:
      response.parameter_types = wire::read_parameter_description(body);
      for (Type& type : response.parameter_types) type = as_described(type);
      break;
    case Reply::kCommandComplete: response.tag = body.string(); [[fallthrough]];
    case Reply::kEmptyQuery: response.ended = true; break;
    case Reply::kError:
      response.error = in_odbc_terms(wire::read_error(body, text), wait);
      response.ended = true;
      response.portal.clear();
      break;
    case Reply::kNotice: wait.diagnostics().add({kGeneralWarning, "{}", wire::read_error(body).message()}); break;
    case Reply::kParameterStatus:
      if (const std::string_view name = body.string(); name == "server_version") {
        server_version_ = body.string();
      } else if (name == wire::kHasWork) {
        has_work_ = body.string() == "on";
      }
      break;
    case Reply::kBackendKey: key_ = {body.int32(), body.int32()}; break;
    case Reply::kReady:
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

void Client::on_silence() {
  if (!wait_->is_over()) return;
  if (!wait_is_own_) throw GaveUp();
  // A request that overtakes its statement is lost, so it is sent again, at ever longer intervals.
  const Wait::Clock::time_point now = Wait::Clock::now();
  if (first_cancel_ && now < next_cancel_) return;
  if (!first_cancel_) first_cancel_ = now;
  const Wait::Clock::time_point last_chance = *first_cancel_ + kCancelPatience;
  next_cancel_ = std::min(now + (now - *first_cancel_), last_chance);
  if (now >= last_chance) throw wire::TimedOut();
  request_cancel(endpoint_, channel_.is_encrypted(), key_, last_chance);
}

void Client::lose(const Error& cause) {
  lost_ = true;
  // An error that came just before the end, such as a message over the limit, says more than the end does.
  const Response* response = std::exchange(in_flight_, nullptr);
  throw Error(kLinkFailure, "the connection to the engine is lost")
      .detail("{}", (response != nullptr && response->error ? *response->error : cause).message())
      .hint("Connect again.");
}

}  // namespace tenon::odbc
