#include "service/web/routes.h"

#include "engine/reports/html.h"
#include "engine/rights.h"
#include "service/web/gate.h"
#include "service/web/metrics.h"
#include "service/web/result_stream.h"

namespace tenon::service::web {
namespace {

constexpr std::string_view kViewPrefix = "/v1/views/";

struct Asset {
  std::string_view type;
  std::string_view text;
};

std::optional<Asset> find_asset(std::string_view path) {
  constexpr std::string_view kPage =
#include "index.html.inc"
      ;
  constexpr std::string_view kScript =
#include "page.js.inc"
      ;
  constexpr std::string_view kStyle =
#include "page.css.inc"
      ;
  constexpr std::string_view kDescription =
#include "openapi.json.inc"
      ;
  if (path == "/") return Asset{"text/html; charset=utf-8", kPage};
  if (path == "/page.js") return Asset{"text/javascript; charset=utf-8", kScript};
  if (path == "/page.css") return Asset{"text/css; charset=utf-8", kStyle};
  if (path == "/style.css") return Asset{"text/css; charset=utf-8", engine::style_sheet()};
  if (path == "/openapi.json") return Asset{kJsonType, kDescription};
  return std::nullopt;
}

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

std::string allowed_method(const std::string& path) { return path == "/v1/query" ? "POST" : "GET"; }

QueryRequest view_query_or_404(const Request& request, engine::Session& session) {
  try {
    return view_query(request, percent_decoded(request.path.substr(kViewPrefix.size())), session);
  } catch (Error& error) {
    error.set_offset(-1);
    if (error.state() == SqlState::kUndefinedTable || error.state() == SqlState::kInvalidSchemaName)
      throw Refusal(404, error);
    throw;
  }
}

void answer_in_session(const Visit& visit, const Request& request) {
  require_own_site(request);
  engine::Login login =
      authenticate(request, visit.peer, visit.exchange.is_encrypted(), *visit.database, visit.throttle);
  if (request.path == "/metrics") {
    engine::Rights::of_login(visit.database->catalog().snapshot()->contents().access, login)
        .require_administrator("read the metrics");
    return visit.exchange.respond(200, "text/plain; version=0.0.4; charset=utf-8", metrics_text(*visit.database));
  }
  if (!request.has_chunks) {
    throw Refusal(505, Error(SqlState::kProtocolViolation, "HTTP/1.0 cannot tell a whole result from a part of one")
                           .hint("Use HTTP/1.1."));
  }
  visit.take_seat(login);
  login.hang_up = [&peer = visit.peer] { peer.abandon(); };
  engine::Session session(visit.database, std::move(login));
  const PoolScope memory(session.memory());
  session.set("application_name", "web");
  const QueryRequest query = request.method == "POST"      ? posted_query(request, visit.exchange.read_body())
                             : request.path == "/v1/views" ? listing_query(request)
                                                           : view_query_or_404(request, session);
  try {
    answer_query(query, session, visit.peer, visit.exchange);
  } catch (Error& error) {
    if (request.method != "POST") error.set_offset(-1);
    throw;
  }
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

void route(const Visit& visit, const Request& request) {
  const std::string& path = request.path;
  const std::optional<Asset> asset = find_asset(path);
  const bool is_open = asset || path == "/health";
  if (!is_open && path != "/metrics" && path != "/v1/query" && path != "/v1/views" && !path.starts_with(kViewPrefix))
    throw Refusal(404, Error(SqlState::kUndefinedObject, "there is nothing at this address")
                           .hint("/openapi.json lists what there is."));
  if (request.method != allowed_method(path) && !(is_open && request.method == "HEAD"))
    throw Refusal(405, Error(SqlState::kProtocolViolation, "this address takes only {}", allowed_method(path)));
  if (!is_open) return answer_in_session(visit, request);
  // So that the browser asks for the password before it shows the page.
  if (path == "/")
    static_cast<void>(
        authenticate(request, visit.peer, visit.exchange.is_encrypted(), *visit.database, visit.throttle));
  if (asset) return visit.exchange.respond(200, asset->type, asset->text);
  const std::string_view health = health_of(visit);
  visit.exchange.respond(health == "ok" ? 200 : 503, kJsonType, fmt::format("{{\"status\":\"{}\"}}\n", health));
}

}  // namespace

void answer(const Visit& visit) {
  Request request;
  const auto refuse = [&](const Error& error) {
    if (visit.exchange.status() != 0) return;
    const unsigned status = status_of(error);
    wire::NamedValues headers;
    if (status == 401) headers.emplace_back("WWW-Authenticate", R"(Basic realm="Tenon", charset="UTF-8")");
    if (status == 405) headers.emplace_back("Allow", allowed_method(request.path));
    visit.exchange.respond(status, kJsonType, fmt::format("{{\"error\":{}}}\n", error_json(error)), headers);
  };
  try {
    request = visit.exchange.read_head();
    visit.peer.set_idle(false);
    route(visit, request);
  } catch (const wire::ConnectionLost&) {
    throw;
  } catch (const Error& error) {
    refuse(error);
  } catch (const std::exception&) {
    refuse(current_error());
  }
}

}  // namespace tenon::service::web
