#include "service/conversation.h"

#include <array>
#include "core/names.h"

namespace tenon::service {
namespace {

using wire::Reply;
using wire::Request;

// PostgreSQL's clients expect to be told these, and again when one changes.
constexpr std::array<std::string_view, 11> kReportedSettings{"application_name",
                                                             "client_encoding",
                                                             "DateStyle",
                                                             "default_transaction_read_only",
                                                             "in_hot_standby",
                                                             "integer_datetimes",
                                                             "IntervalStyle",
                                                             "server_encoding",
                                                             "server_version",
                                                             "TimeZone",
                                                             "standard_conforming_strings"};

// What one session may keep. A parsed statement takes many times its text.
constexpr size_t kMostStatements = 10'000;
constexpr size_t kMostPreparedBytes = 32 * kMegabyte;
constexpr size_t kMostPortals = 1000;
// The later statements of a longer script are parsed twice rather than kept.
constexpr size_t kMostKeptScriptBytes = 64 * kKilobyte;

char read_kind(wire::Reader& body) {
  const char kind = body.byte();
  if (kind != wire::kStatement && kind != wire::kPortal) {
    throw Error(SqlState::kProtocolViolation, "a message names neither a statement nor a portal");
  }
  return kind;
}

}  // namespace

Conversation::Conversation(Peer& peer, wire::Channel& channel, std::shared_ptr<engine::Database> database,
                           engine::Login login)
    : peer_(peer), channel_(channel), user_(login.user), session_(std::move(database), std::move(login)) {
  session_.on_deallocate([this](const std::string& name) { return deallocate(name); });
}

void Conversation::run(const wire::NamedValues& startup) {
  const PoolScope memory(session_.memory());
  greet(startup);
  while (true) {
    std::exception_ptr unread;
    const wire::Message message = [&]() -> wire::Message {
      try {
        return channel_.read();
      } catch (const std::bad_alloc&) {
        unread = std::current_exception();
        return {channel_.skip(), wire::Reader({})};
      }
    }();
    const auto type = static_cast<Request>(message.type);
    if (type == Request::kTerminate) return;
    peer_.set_idle(false);
    if (peer_.is_dismissed()) throw wire::ConnectionLost::because("the service is stopping");
    if (skipping_to_sync_ && type != Request::kSync) continue;
    try {
      if (unread) std::rethrow_exception(unread);
      handle(message);
    } catch (const wire::ConnectionLost&) {
      throw;
    } catch (const std::exception&) {
      report(current_error());
      skipping_to_sync_ = type != Request::kQuery;
      if (skipping_to_sync_) channel_.flush();
    }
    subject_.reset();
    if (type == Request::kQuery || type == Request::kSync) {
      end_implicit_transaction();
      send_ready();
    }
    if (channel_.unsent() >= kFlushSize) channel_.flush();
  }
}

void Conversation::greet(const wire::NamedValues& startup) {
  for (const auto& [name, value] : startup) {
    // The login has seen to the user, and there is one database, whatever it is called.
    if (name == "user" || name == "database") continue;
    if (name == wire::kColumnOrigins) {
      wants_origins_ = true;
      session_.take_booleans_for_bits();
    } else if (name == wire::kWorkingDirectory) {
      session_.set_working_directory(value);
    } else {
      session_.set(name, value);
    }
  }
  session_.keep_settings_for_reset();
  if (!wants_origins_) session_.set_copy_streams(&copy_);
  channel_.write(Reply::kAuthentication).int32(0);
  channel_.write(Reply::kParameterStatus).string("is_superuser").string(session_.is_administrator() ? "on" : "off");
  if (!user_.empty()) channel_.write(Reply::kParameterStatus).string("session_authorization").string(user_);
  channel_.write(Reply::kBackendKey).int32(peer_.key().id).int32(peer_.key().secret);
  send_ready();
}

void Conversation::handle(const wire::Message& message) {
  switch (static_cast<Request>(message.type)) {
    case Request::kQuery: return query(message.body);
    case Request::kParse: return parse(message.body);
    case Request::kBind: return bind(message.body);
    case Request::kDescribe: return describe(message.body);
    case Request::kExecute: return execute(message.body);
    case Request::kClose: return close(message.body);
    case Request::kFlush: return channel_.flush();
    // They are what is left of a COPY that has failed.
    case Request::kCopyData:
    case Request::kCopyDone:
    case Request::kCopyFail: return;
    case Request::kSync:
      skipping_to_sync_ = false;
      if (!session_.in_transaction()) portals_.erase("");
      return;
    default:
      throw wire::ConnectionLost(
          Error(SqlState::kProtocolViolation, "unknown message type {}", static_cast<uint8_t>(message.type)));
  }
}

std::shared_ptr<Prepared> Conversation::prepare(std::string_view text) {
  require_utf8(text);
  auto prepared = std::make_shared<Prepared>();
  prepared->text = text;
  subject_ = prepared;
  return prepared;
}

engine::Statement Conversation::parse_part(const engine::StatementText& part) {
  subject_->offset = part.offset;
  try {
    return parse_for(peer_, session_, part.text);
  } catch (const Error& error) {
    session_.log_refusal(error);
    throw;
  }
}

bool Conversation::deallocate(const std::string& name) {
  const size_t dropped = std::erase_if(statements_, [&](const auto& entry) {
    const bool is_named = !entry.first.empty() && (name.empty() || entry.first == name);
    if (is_named) prepared_bytes_ -= entry.second->text.size();
    return is_named;
  });
  return dropped > 0 || name.empty();
}

void Conversation::query(wire::Reader body) {
  // Each statement of the script takes its turn in `current`.
  const std::shared_ptr<Prepared> current = prepare(body.string());
  body.expect_end();
  // As in PostgreSQL, a syntax error anywhere means that nothing runs.
  const std::vector<engine::StatementText> parts = engine::split_script(current->text);
  std::vector<engine::Statement> kept;
  for (const engine::StatementText& part : parts) {
    const engine::Statement statement = parse_part(part);
    if (kept.empty() || part.offset < kMostKeptScriptBytes) kept.push_back(statement);
  }
  if (parts.empty()) channel_.write(Reply::kEmptyQuery);
  if (parts.size() > 1) session_.begin_implicit_transaction();
  for (size_t i = 0; i < parts.size(); ++i) {
    current->offset = parts[i].offset;
    current->statement = i < kept.size() ? kept[i] : parse_part(parts[i]);
    current->described_columns.reset();
    if (channel_.unsent() >= kFlushSize) channel_.flush();
    portals_.erase("");
    portals_.try_emplace("", session_, current, wire::Bind(), portals_);
    use_portal("", [&](Portal& portal) {
      portal.start();
      if (portal.returns_rows()) portal.describe(channel_);
      portal.execute(channel_, 0);
    });
  }
  portals_.erase("");
}

void Conversation::parse(wire::Reader body) {
  wire::Parse request = wire::read_parse(body);
  if (request.statement.empty()) statements_.erase("");
  if (statements_.contains(request.statement)) {
    throw Error(SqlState::kDuplicateStatement, "prepared statement \"{}\" already exists", request.statement);
  }
  const size_t kept_bytes = request.statement.empty() ? 0 : request.text.size();
  if (!request.statement.empty() &&
      (statements_.size() >= kMostStatements || prepared_bytes_ + kept_bytes > kMostPreparedBytes)) {
    throw Error(SqlState::kProgramLimitExceeded, "a session can keep at most {} prepared statements, of {} in all",
                kMostStatements, format_size(kMostPreparedBytes));
  }
  if (!request.statement.empty()) session_.require_room();
  const std::shared_ptr<Prepared> prepared = prepare(request.text);
  const std::vector<engine::StatementText> parts = engine::split_script(prepared->text);
  if (parts.size() > 1) {
    throw Error(SqlState::kSyntaxError, "cannot insert multiple commands into a prepared statement");
  }
  if (!parts.empty()) prepared->statement = parse_part(parts[0]);
  prepared->parameter_types = std::move(request.parameter_types);
  statements_.emplace(request.statement, prepared);
  prepared_bytes_ += kept_bytes;
  channel_.write(Reply::kParseComplete);
}

void Conversation::bind(wire::Reader body) {
  const wire::Bind request = wire::read_bind(body);
  if (request.portal.empty()) portals_.erase("");
  if (portals_.contains(request.portal) || session_.has_cursor(std::string(request.portal))) {
    throw Error(SqlState::kDuplicateCursor, "portal \"{}\" already exists", request.portal);
  }
  if (portals_.size() >= kMostPortals)
    throw Error(SqlState::kProgramLimitExceeded, "a session can have at most {} portals", kMostPortals);
  if (!request.portal.empty()) session_.require_room();
  portals_.try_emplace(std::string(request.portal), session_, statement_named(request.statement), request, portals_);
  channel_.write(Reply::kBindComplete);
}

void Conversation::describe(wire::Reader body) {
  const char kind = read_kind(body);
  const std::string name(body.string());
  body.expect_end();
  return kind == wire::kStatement ? describe_statement(name) : describe_portal(name);
}

void Conversation::describe_statement(std::string_view name) {
  subject_ = statement_named(name);
  engine::Description description;
  try {
    description = subject_->describe(session_);
  } catch (const Error& error) {
    session_.log_refusal(error);
    throw;
  }
  subject_->note_columns(description.columns);
  wire::write_parameter_description(channel_, description.parameters);
  if (description.columns) {
    describe_rows(channel_, *description.columns, std::vector(description.columns->size(), wire::Format::kText),
                  description.origins);
    send_origins(description.origins);
  } else {
    channel_.write(Reply::kNoData);
  }
}

void Conversation::describe_portal(const std::string& name) {
  if (!portals_.contains(name) && session_.has_cursor(name)) return portal_of_cursor(name, 0).describe(channel_);
  // A client awaits no answer before it has sent Flush or Sync, so another message is on its way. If that one
  // executes this portal, starting now saves planning the statement twice.
  wire::Message next = channel_.peek();
  const bool about_to_run = static_cast<Request>(next.type) == Request::kExecute && next.body.string() == name;
  use_portal(name, [&](Portal& portal) {
    if (about_to_run && !portal.copies_with_client()) {
      session_.begin_implicit_transaction();
      portal.start();
    }
    portal.describe(channel_);
    send_origins(portal.origins());
  });
}

void Conversation::send_origins(std::span<const sql::ColumnOrigin> origins) {
  if (!wants_origins_ || origins.empty()) return;
  std::vector<wire::ColumnOrigin> sent;
  sent.reserve(origins.size());
  for (const sql::ColumnOrigin& origin : origins) sent.push_back({origin.schema, origin.table, origin.column});
  wire::write_column_origins(channel_, sent);
}

void Conversation::execute(wire::Reader body) {
  const std::string name(body.string());
  const int32_t row_limit = std::max(body.int32(), 0);
  body.expect_end();
  session_.begin_implicit_transaction();
  if (portals_.contains(name) || !session_.has_cursor(name))
    return use_portal(name, [&](Portal& portal) { portal.execute(channel_, row_limit); });
  Portal portal = portal_of_cursor(name, row_limit);
  const Peer::Awaiting awaiting(peer_, portal.cancellation());
  portal.execute(channel_, row_limit);
}

// To the protocol, a cursor that DECLARE has made is a portal.
Portal Conversation::portal_of_cursor(const std::string& name, int32_t row_limit) {
  const std::shared_ptr<Prepared> fetch =
      prepare(fmt::format("FETCH {} FROM {}", row_limit > 0 ? std::to_string(row_limit) : "ALL", enquote(name, '"')));
  fetch->statement = parse_for(peer_, session_, fetch->text);
  return {session_, fetch, wire::Bind(), portals_};
}

void Conversation::close(wire::Reader body) {
  const char kind = read_kind(body);
  const std::string name(body.string());
  body.expect_end();
  if (kind == wire::kStatement) {
    name.empty() ? void(statements_.erase(name)) : void(deallocate(name));
  } else {
    if (portals_.erase(name) == 0) session_.close_cursor(name);
  }
  channel_.write(Reply::kCloseComplete);
}

const std::shared_ptr<Prepared>& Conversation::statement_named(std::string_view name) const {
  const auto found = statements_.find(name);
  if (found == statements_.end()) {
    throw Error(SqlState::kInvalidStatementName, "prepared statement \"{}\" does not exist", name);
  }
  return found->second;
}

template <typename Work>
void Conversation::use_portal(std::string_view name, Work work) {
  const auto found = portals_.find(name);
  if (found == portals_.end()) throw Error(SqlState::kInvalidCursorName, "portal \"{}\" does not exist", name);
  Portal& portal = found->second;
  subject_ = portal.prepared();
  try {
    const Peer::Awaiting awaiting(peer_, portal.cancellation());
    work(portal);
  } catch (...) {
    portals_.erase(found);
    throw;
  }
  send_notices();
}

void Conversation::report(Error error) {
  session_.fail_transaction();
  // The error may be that this very buffer could not grow.
  if (channel_.unsent() >= kFlushSize) channel_.flush();
  send_notices();
  if (const std::optional<size_t> offset = error.offset(); offset && subject_) {
    error.set_offset(static_cast<int>(subject_->offset + *offset));
  }
  wire::write_error(channel_, wire::Severity::kError, error, subject_ ? subject_->text : std::string_view());
}

void Conversation::send_notices() {
  for (const std::string& notice : session_.take_notices()) {
    wire::write_error(channel_, wire::Severity::kNotice, Error(SqlState("00000"), "{}", notice));
  }
}

void Conversation::end_implicit_transaction() {
  try {
    session_.end_implicit_transaction();
  } catch (const Error& error) {
    report(error);
  }
}

void Conversation::send_ready() {
  if (!session_.in_transaction())
    std::erase_if(portals_, [](const auto& entry) { return entry.second.ends_with_transaction(); });
  for (const std::string_view name : kReportedSettings) {
    const std::string value = session_.settings().get(name);
    const auto [reported, first] = reported_settings_.try_emplace(name, value);
    if (first || std::exchange(reported->second, value) != value) {
      channel_.write(Reply::kParameterStatus).string(name).string(value);
    }
  }
  if (const bool has_work = session_.has_work_to_lose();
      wants_origins_ && std::exchange(has_reported_work_, has_work) != has_work)
    channel_.write(Reply::kParameterStatus).string(wire::kHasWork).string(has_work ? "on" : "off");
  channel_.write(Reply::kReady)
      .byte(session_.has_failed_transaction() ? wire::kInFailedTransaction
                                              : (session_.in_transaction() ? wire::kInTransaction : wire::kIdle));
  channel_.flush();
  const bool is_idle = std::ranges::none_of(portals_, [](const auto& entry) { return entry.second.is_running(); });
  if (is_idle) channel_.shrink();
  peer_.set_idle(is_idle);
}

}  // namespace tenon::service
