// One client's session, in the simple and the extended protocol.
//
// Unlike PostgreSQL's, a named portal that is made outside a transaction outlives Sync: it goes when it is closed or
// fails. That lets a client keep several results open.
#pragma once

#include <map>

#include "service/copy_messages.h"
#include "service/peer.h"
#include "service/portal.h"

namespace tenon::service {

class Conversation {
 public:
  Conversation(Peer& peer, wire::Channel& channel, std::shared_ptr<engine::Database> database, engine::Login login);

  // Answers the start-up message, and then every other until the client leaves.
  // Throws what ends the connection early; a failed statement is only reported to the client.
  void run(const wire::NamedValues& startup);

 private:
  void greet(const wire::NamedValues& startup);
  void handle(const wire::Message& message);
  void query(wire::Reader body);
  void parse(wire::Reader body);
  void bind(wire::Reader body);
  void describe(wire::Reader body);
  void describe_statement(std::string_view name);
  void describe_portal(const std::string& name);
  void send_origins(std::span<const sql::ColumnOrigin> origins);
  void execute(wire::Reader body);
  void close(wire::Reader body);

  [[nodiscard]] std::shared_ptr<Prepared> prepare(std::string_view text);
  [[nodiscard]] engine::Statement parse_part(const engine::StatementText& part);
  bool deallocate(const std::string& name);
  [[nodiscard]] const std::shared_ptr<Prepared>& statement_named(std::string_view name) const;
  [[nodiscard]] Portal portal_of_cursor(const std::string& name, int32_t row_limit);
  // Runs `work(portal)` where a cancel request can reach it, and drops the portal if that fails.
  template <typename Work>
  void use_portal(std::string_view name, Work work);
  void report(Error error);
  void send_notices();
  void send_ready();
  void end_implicit_transaction();

  Peer& peer_;
  wire::Channel& channel_;
  std::string user_;
  CopyMessages copy_{channel_};
  engine::Session session_;
  size_t prepared_bytes_ = 0;  // in `statements_`
  std::map<std::string, std::shared_ptr<Prepared>, std::less<>> statements_;
  Portals portals_;
  // The statement that an error's offset counts in.
  std::shared_ptr<Prepared> subject_;
  std::map<std::string_view, std::string> reported_settings_;
  bool wants_origins_ = false;  // as Tenon's ODBC driver does
  bool has_reported_work_ = false;
  bool skipping_to_sync_ = false;
};

}  // namespace tenon::service
