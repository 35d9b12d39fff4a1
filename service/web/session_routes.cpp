#include "service/web/session_routes.h"

#include "service/web/download.h"
#include "service/web/result_stream.h"
#include "service/web/result_window.h"

namespace tenon::service::web {
namespace {

// Long enough for a page to be loaded again.
constexpr std::chrono::seconds kTimeToReturn{15};

std::shared_ptr<KeptSession> session_of(const Call& call) {
  return call.visit.sessions.find(call.arguments[0], call.login);
}

std::shared_ptr<const KeptResult> result_of(const Call& call) {
  return session_of(call)->result(count_of("result", call.arguments[1]));
}

std::chrono::seconds idle_time_of(const Request& request) {
  std::chrono::seconds time = KeptSessions::kLongestIdleTime;
  for (const auto& [name, value] : request.query) {
    if (name != "idle") throw unknown_option(name, "idle");
    time = std::chrono::seconds(count_of(name, value));
    if (time.count() == 0 || time > KeptSessions::kLongestIdleTime)
      throw bad_value(name, value, fmt::format("from 1 to {} seconds", KeptSessions::kLongestIdleTime.count()));
  }
  return time;
}

// Gives `run` the posted query, during the request's turn in the session.
template <typename Run>
void take_turn(const Call& call, KeptSession& kept, Run run) {
  const KeptSession::Turn turn(kept, call.visit.peer);
  const PoolScope memory(turn.session().memory());
  run(turn, posted_query(call.request, call.visit.exchange.read_body()));
}

}  // namespace

void start_session(const Call& call) {
  const Visit& visit = call.visit;
  const std::chrono::seconds idle_time = idle_time_of(call.request);
  const std::string id = visit.sessions.add(
      std::make_shared<KeptSession>(visit.database, call.login, visit.admit(call.login), idle_time), call.login);
  visit.exchange.add_header("Location", "/v1/sessions/" + id);
  visit.exchange.respond(201, kJsonType,
                         fmt::format("{{\"session\":\"{}\",\"idle_seconds\":{}}}\n", id, idle_time.count()));
}

void show_session(const Call& call) { call.visit.exchange.respond(200, kJsonType, session_of(call)->json()); }

void end_session(const Call& call) {
  session_of(call)->end();
  call.visit.sessions.remove(call.arguments[0]);
  call.visit.exchange.respond_without_body(204);
}

void leave_session(const Call& call) {
  session_of(call)->keep_for(kTimeToReturn);
  call.visit.exchange.respond_without_body(204);
}

void cancel_in_session(const Call& call) {
  session_of(call)->cancel();
  call.visit.exchange.respond_without_body(204);
}

void query_in_session(const Call& call) {
  const Visit& visit = call.visit;
  take_turn(call, *session_of(call), [&](const KeptSession::Turn& turn, const QueryRequest& query) {
    const auto send = [&](engine::Result& result, const Place& place) {
      send_result(query, turn.session(), result, place, visit.exchange);
    };
    run_script(query, turn.session(), visit.peer, {.before_each = [&] { turn.check(); }, .take_last = send});
  });
}

void make_result(const Call& call) {
  const std::shared_ptr<KeptSession> kept = session_of(call);
  take_turn(call, *kept, [&](const KeptSession::Turn& turn, const QueryRequest& query) {
    turn.start_result()->fill(query, turn.session(), call.visit.peer, [&] { turn.check(); });
  });
  call.visit.exchange.respond(200, kJsonType, kept->json());
}

void show_result_rows(const Call& call) { send_window(*result_of(call), call.request, call.visit.exchange); }

void download_result(const Call& call) {
  const std::shared_ptr<const KeptResult> result = result_of(call);
  const std::unique_ptr<Admission> admission = call.visit.admit(call.login);
  send_download(*result, call.request, call.visit.peer, call.visit.exchange);
}

}  // namespace tenon::service::web
