#include "service/web/routes.h"

#include <fmt/format.h>

#include "core/parse.h"
#include "engine/rights.h"
#include "service/web/assets.h"
#include "service/web/gate.h"
#include "service/web/json_text.h"
#include "service/web/metrics.h"
#include "service/web/result_stream.h"
#include "service/web/session_routes.h"

namespace tenon::service::web {
namespace {

unsigned status_of(const Error& error) {
  if (const auto* refusal = dynamic_cast<const Refusal*>(&error)) return refusal->status();
  const SqlState state = error.state();
  const std::string_view kind = state.code().substr(0, 2);
  if (state == SqlState::kInsufficientPrivilege) return 403;
  if (state == SqlState::kQueryCanceled) return 504;
  if (kind == "08" || kind == "28" || state == SqlState::kSourceError) return 502;
  if (kind == "53" || kind == "57") return 503;
  return kind == "XX" || state == SqlState::kIoError ? 500 : 400;
}

// Runs what `query_of` gives in a session that ends with the request.
void answer_in_own_session(const Call& call, const std::function<QueryRequest(engine::Session&)>& query_of) {
  const Visit& visit = call.visit;
  const std::unique_ptr<Admission> admission = visit.admit(call.login);
  engine::Login login = call.login;
  login.hang_up = [&peer = visit.peer] { peer.abandon(); };
  engine::Session session(visit.database, std::move(login));
  const PoolScope memory(session.memory());
  session.set("application_name", "web");
  try {
    const QueryRequest query = query_of(session);
    const auto send = [&](engine::Result& result, const Place& place) {
      if (session.has_uncommitted_writes()) {
        throw Error(SqlState::kActiveTransaction, "the request ends inside a transaction, which is rolled back")
            .hint("Each request has a session of its own, so end it with COMMIT.");
      }
      send_result(query, session, result, place, visit.exchange);
    };
    run_script(query, session, visit.peer, {.take_last = send});
  } catch (Error& error) {
    // Only a POST has SQL that the client has written.
    if (call.request.method != "POST") error.set_offset(-1);
    throw;
  }
}

void run_query(const Call& call) {
  answer_in_own_session(call,
                        [&](engine::Session&) { return posted_query(call.request, call.visit.exchange.read_body()); });
}

void list_views(const Call& call) {
  answer_in_own_session(call, [&](engine::Session&) { return listing_query(call.request); });
}

void read_view(const Call& call) {
  answer_in_own_session(call, [&](engine::Session& session) {
    try {
      return view_query(call.request, call.arguments[0], session);
    } catch (const Error& error) {
      if (error.state() == SqlState::kUndefinedTable || error.state() == SqlState::kInvalidSchemaName)
        throw Refusal(404, error);
      throw;
    }
  });
}

void show_metrics(const Call& call) {
  engine::Database& database = *call.visit.database;
  engine::Rights::of_login(database.catalog().snapshot()->contents().access, call.login)
      .require_administrator("read the metrics");
  call.visit.exchange.respond(200, "text/plain; version=0.0.4; charset=utf-8", metrics_text(database));
}

std::string_view health_of(const Visit& visit) {
  if (visit.is_stopping()) return "stopping";
  try {
    static_cast<void>(visit.database->catalog().snapshot());
    return "ok";
  } catch (const Error&) {
    return "no catalog";
  }
}

void show_health(const Call& call) {
  const std::string_view health = health_of(call.visit);
  call.visit.exchange.respond(health == "ok" ? 200 : 503, kJsonType, fmt::format("{{\"status\":\"{}\"}}\n", health));
}

void show_asset(const Call& call) {
  const Asset asset = *find_asset(call.arguments.empty() ? "index.html" : call.arguments[0]);
  call.visit.exchange.respond(200, asset.type, asset.text);
}

// What a route demands. Each includes those before it.
enum class Needs : uint8_t { kNothing, kLogin, kOwnSite, kChunks };

struct Route {
  std::string_view method;  // GET stands for HEAD too
  std::string_view path;    // `?` is any one part of a path, `*` all the rest, and `@` the name of an asset
  Needs needs;
  void (*answer)(const Call&);
};

constexpr Route kRoutes[] = {
    // The page needs a login so that the browser asks for the password before it shows anything.
    {"GET", "/", Needs::kLogin, show_asset},
    {"GET", "/@", Needs::kNothing, show_asset},
    {"GET", "/health", Needs::kNothing, show_health},
    {"GET", "/metrics", Needs::kOwnSite, show_metrics},
    {"POST", "/v1/query", Needs::kChunks, run_query},
    {"GET", "/v1/views", Needs::kChunks, list_views},
    {"GET", "/v1/views/*", Needs::kChunks, read_view},
    {"POST", "/v1/sessions", Needs::kOwnSite, start_session},
    {"GET", "/v1/sessions/?", Needs::kOwnSite, show_session},
    {"DELETE", "/v1/sessions/?", Needs::kOwnSite, end_session},
    {"POST", "/v1/sessions/?/leave", Needs::kOwnSite, leave_session},
    {"POST", "/v1/sessions/?/cancel", Needs::kOwnSite, cancel_in_session},
    {"POST", "/v1/sessions/?/query", Needs::kChunks, query_in_session},
    {"POST", "/v1/sessions/?/results", Needs::kOwnSite, make_result},
    {"GET", "/v1/sessions/?/results/?", Needs::kOwnSite, show_result_rows},
    {"GET", "/v1/sessions/?/results/?/file", Needs::kChunks, download_result},
};

// The parts of `path` that the pattern leaves open. Nothing if it does not fit.
std::optional<std::vector<std::string_view>> match(std::string_view pattern, std::string_view path) {
  std::vector<std::string_view> parts;
  for (const char wanted : pattern) {
    if (wanted != '?' && wanted != '*' && wanted != '@') {
      if (!take_char(path, wanted)) return std::nullopt;
      continue;
    }
    parts.push_back(take_while(path, [&](char c) { return c != '/' || wanted == '*'; }));
    if (parts.back().empty() || (wanted == '@' && !find_asset(parts.back()))) return std::nullopt;
  }
  return path.empty() ? std::optional(parts) : std::nullopt;
}

// Empty for an address that has no route.
std::string allowed_methods(const std::string& path) {
  std::string methods;
  for (const Route& route : kRoutes) {
    const std::string_view method = route.method == "GET" ? "GET, HEAD" : route.method;
    if ((path == "*" || match(route.path, path)) && methods.find(method) == std::string::npos)
      methods += fmt::format("{}, ", method);
  }
  return methods.empty() ? methods : methods + "OPTIONS";
}

void follow(const Route& route, std::span<const std::string_view> parts, const Visit& visit, const Request& request) {
  Call call{visit, request};
  if (route.needs >= Needs::kOwnSite) require_own_site(request);
  if (route.needs >= Needs::kLogin) {
    call.login = authenticate(request, visit.peer, visit.exchange.is_encrypted(), *visit.database, visit.door);
    // A connection may carry many sessions.
    call.login.session_id = visit.database->activity().new_session_id();
  }
  if (route.needs >= Needs::kChunks && !request.has_chunks) {
    throw Refusal(505, Error(SqlState::kProtocolViolation, "HTTP/1.0 cannot tell a whole result from a part of one")
                           .hint("Use HTTP/1.1."));
  }
  for (const std::string_view part : parts) call.arguments.push_back(percent_decoded(part));
  meets_preconditions(request) ? route.answer(call) : visit.exchange.respond_without_body(304);
}

void dispatch(const Visit& visit, const Request& request) {
  const std::string& method = request.method;
  for (const Route& route : kRoutes) {
    if (route.method != (method == "HEAD" ? "GET" : method)) continue;
    if (const auto parts = match(route.path, request.path)) return follow(route, *parts, visit, request);
  }
  constexpr std::array<std::string_view, 8> kKnownMethods{"GET",    "HEAD",  "POST",    "PUT",
                                                          "DELETE", "PATCH", "OPTIONS", "TRACE"};
  if (std::ranges::count(kKnownMethods, method) == 0) throw Refusal(501, not_supported("this method"));
  const std::string allowed = allowed_methods(request.path);
  if (allowed.empty()) {
    throw Refusal(404, Error(SqlState::kUndefinedObject, "there is nothing at this address")
                           .hint("/openapi.json lists what there is."));
  }
  visit.exchange.add_header("Allow", allowed);
  if (method == "OPTIONS") return visit.exchange.respond_without_body(204);
  throw Refusal(405, Error(SqlState::kProtocolViolation, "this address takes only {}", allowed));
}

void refuse(Exchange& exchange, const Error& error) {
  if (exchange.status() != 0) return;
  const unsigned status = status_of(error);
  if (status == 401) exchange.add_header("WWW-Authenticate", R"(Basic realm="Tenon", charset="UTF-8")");
  if (const auto* refusal = dynamic_cast<const Refusal*>(&error)) {
    for (const auto& [name, value] : refusal->headers()) exchange.add_header(name, value);
  }
  exchange.respond(status, kJsonType, fmt::format("{{\"error\":{}}}\n", error_json(error)));
}

}  // namespace

void answer(const Visit& visit) {
  try {
    const Request request = visit.exchange.read_head();
    visit.peer.set_idle(false);
    if (visit.is_stopping()) visit.exchange.make_last();
    dispatch(visit, request);
  } catch (const wire::ConnectionLost&) {
    throw;
  } catch (const Error& error) {
    refuse(visit.exchange, error);
  } catch (const std::exception&) {
    refuse(visit.exchange, current_error());
  }
}

}  // namespace tenon::service::web
