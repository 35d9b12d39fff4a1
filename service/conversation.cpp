#include "service/conversation.h"

#include <array>

namespace tenon::service {
namespace {

using wire::Reply;
using wire::Request;

// PostgreSQL's clients expect to be told these, and again when one changes.
constexpr std::array<std::string_view, 9> kReportedSettings{
    "application_name", "client_encoding", "DateStyle", "integer_datetimes",          "IntervalStyle",
    "server_encoding",  "server_version",  "TimeZone",  "standard_conforming_strings"};

char read_kind(wire::Reader& body) {
  const char kind = body.byte();
  if (kind != wire::kStatement && kind != wire::kPortal) {
    throw Error(SqlState::kProtocolViolation, "a message names neither a statement nor a portal");
  }
  return kind;
}

}  // namespace

Conversation::Conversation(Peer& peer, wire::Channel& channel, std::shared_ptr<engine::Database> database)
    : peer_(peer), channel_(channel), session_(std::move(database)) {}

void Conversation::run(const wire::NamedValues& startup) {
  greet(startup);
  while (true) {
    const wire::Message message = channel_.read();
    const auto type = static_cast<Request>(message.type);
    if (type == Request::kTerminate) return;
    if (skipping_to_sync_ && type != Request::kSync) continue;
    try {
      handle(message);
    } catch (const wire::ConnectionLost&) {
      throw;
    } catch (const std::exception&) {
      report(current_error());
      skipping_to_sync_ = type != Request::kQuery;
      if (skipping_to_sync_) channel_.flush();
    }
    subject_.reset();
    if (type == Request::kQuery || type == Request::kSync) send_ready();
  }
}

void Conversation::greet(const wire::NamedValues& startup) {
  for (const auto& [name, value] : startup) {
    // The socket's folder admits only its owner, and there is one database.
    if (name == "user" || name == "database") continue;
    if (name == wire::kWorkingDirectory) {
      session_.set_working_directory(value);
    } else if (name != "options") {
      session_.set(name, value);
    } else if (!value.empty()) {
      throw not_supported("the start-up parameter \"options\"");
    }
  }
  channel_.write(Reply::kAuthentication).int32(0);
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

void Conversation::query(wire::Reader body) {
  // Each statement of the script takes its turn in `current`.
  const std::shared_ptr<Prepared> current = prepare(body.string());
  body.expect_end();
  // As in PostgreSQL, a syntax error anywhere means that nothing runs.
  std::vector<std::pair<size_t, engine::Statement>> statements;
  for (const engine::StatementText& part : engine::split_script(current->text)) {
    current->offset = part.offset;
    statements.emplace_back(part.offset, engine::parse(part.text));
  }
  if (statements.empty()) channel_.write(Reply::kEmptyQuery);
  for (const auto& [offset, statement] : statements) {
    current->offset = offset;
    current->statement = statement;
    portals_.erase("");
    portals_.try_emplace("", session_, current, wire::Bind());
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
  const std::shared_ptr<Prepared> prepared = prepare(request.text);
  const std::vector<engine::StatementText> parts = engine::split_script(prepared->text);
  if (parts.size() > 1) {
    throw Error(SqlState::kSyntaxError, "cannot insert multiple commands into a prepared statement");
  }
  if (!parts.empty()) {
    prepared->offset = parts[0].offset;
    prepared->statement = engine::parse(parts[0].text);
  }
  prepared->parameter_types = std::move(request.parameter_types);
  statements_.emplace(request.statement, prepared);
  channel_.write(Reply::kParseComplete);
}

void Conversation::bind(wire::Reader body) {
  const wire::Bind request = wire::read_bind(body);
  if (request.portal.empty()) portals_.erase("");
  if (portals_.contains(request.portal)) {
    throw Error(SqlState::kDuplicateCursor, "portal \"{}\" already exists", request.portal);
  }
  portals_.try_emplace(std::string(request.portal), session_, statement_named(request.statement), request);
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
  if (subject_->statement) description = session_.describe(subject_->statement, subject_->parameter_types);
  wire::write_parameter_description(channel_, description.parameters);
  if (description.columns) {
    wire::write_row_description(channel_, *description.columns, wire::Format::kText);
  } else {
    channel_.write(Reply::kNoData);
  }
}

void Conversation::describe_portal(const std::string& name) {
  // A client awaits no answer before it has sent Flush or Sync, so another message is on its way. If that one
  // executes this portal, starting now saves planning the statement twice.
  wire::Message next = channel_.peek();
  const bool about_to_run = static_cast<Request>(next.type) == Request::kExecute && next.body.string() == name;
  use_portal(name, [&](Portal& portal) {
    if (about_to_run) portal.start();
    portal.describe(channel_);
  });
}

void Conversation::execute(wire::Reader body) {
  const std::string_view name = body.string();
  const int32_t row_limit = std::max(body.int32(), 0);
  body.expect_end();
  use_portal(name, [&](Portal& portal) { portal.execute(channel_, row_limit); });
}

void Conversation::close(wire::Reader body) {
  const char kind = read_kind(body);
  const std::string name(body.string());
  body.expect_end();
  if (kind == wire::kStatement) {
    statements_.erase(name);
  } else {
    portals_.erase(name);
  }
  channel_.write(Reply::kCloseComplete);
}

const std::shared_ptr<const Prepared>& Conversation::statement_named(std::string_view name) const {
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
  settings_may_differ_ |= !portal.returns_rows();
  send_notices();
}

void Conversation::report(Error error) {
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

void Conversation::send_ready() {
  if (std::exchange(settings_may_differ_, false)) {
    for (const std::string_view name : kReportedSettings) {
      const std::string value = session_.settings().get(name);
      const auto [reported, first] = reported_settings_.try_emplace(name, value);
      if (first || std::exchange(reported->second, value) != value) {
        channel_.write(Reply::kParameterStatus).string(name).string(value);
      }
    }
  }
  channel_.write(Reply::kReady).byte(session_.in_transaction() ? wire::kInTransaction : wire::kIdle);
  channel_.flush();
}

}  // namespace tenon::service
