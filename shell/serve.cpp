#include "shell/serve.h"

#include <malloc.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>

#include "core/deep_thread.h"
#include "core/log.h"
#include "engine/database.h"
#include "io/protected_file.h"
#include "service/query_log.h"
#include "service/refresh_schedule.h"
#include "service/service.h"
#include "shell/interrupts.h"
#include "shell/report.h"

namespace tenon::shell {
namespace {

void serve_until_stopped(const Options& options, int signals) {
  const ServeOptions& serve = *options.serve;
  const Log log{options.settings.tracing};
  service::Door door{.is_private = false};
  if (!serve.tls_certificate.empty() || !serve.tls_key.empty()) door.tls.emplace(serve.tls_certificate, serve.tls_key);
  if (!serve.directory.url.empty()) door.directory.emplace(serve.directory);
  const std::shared_ptr<engine::Database> database = engine::open_database(options.catalog, options.settings);
  const bool has_users = door.asks_for_passwords(database->catalog().snapshot()->contents().access);
  service::Listener listener = service::bind_tcp(serve.host, serve.port);
  if (!has_users && !listener.is_loopback) {
    throw Error(SqlState::kInvalidAuthorization,
                "no user is defined, so the service can listen only on a loopback address")
        .hint("Run CREATE USER name SUPERUSER PASSWORD '...' on the catalog first.");
  }
  if (door.directory && !listener.is_loopback && !door.tls) {
    throw Error(SqlState::kInvalidAuthorization,
                "without TLS, a login by LDAP would send passwords over the network as they are")
        .hint("Add --tls-cert and --tls-key, or listen on a loopback address.");
  }
  std::optional<service::Listener> web;
  if (serve.http_port) web = service::bind_tcp(serve.host, *serve.http_port);
  if (web && !web->is_loopback && !door.tls) {
    throw Error(SqlState::kInvalidAuthorization, "without TLS, HTTP would send passwords over the network as they are")
        .hint("Add --tls-cert and --tls-key, or listen on a loopback address behind a proxy.");
  }
  std::optional<ProtectedFile> query_log;
  if (!serve.query_log.empty()) {
    const std::filesystem::path path = serve.query_log;
    require_unprotected(path, path.native());
    if (std::error_code ignored; !is_other(path, ignored)) query_log.emplace(path, "the query log");
    database->activity().set_observer([file = std::make_shared<service::QueryLog>(serve.query_log)](
                                          const engine::QueryRecord& query) { file->write(query); });
  }
  service::start_listening(listener);
  if (web) service::start_listening(*web);
  log.write(Tracing::kTerse, "listening on " + listener.address);
  if (web)
    log.write(Tracing::kTerse,
              fmt::format("the web service is at {}://{}/", door.tls ? "https" : "http", web->address));
  if (!has_users)
    log.write(Tracing::kNormal, "no user is defined, so only this account and root can connect, as administrators");
  if (!door.tls && !listener.is_loopback)
    log.write(Tracing::kNormal, "without --tls-cert, queries and rows cross the network unencrypted");

  service::Service service(database, std::move(listener.socket),
                           {serve.max_connections, serve.max_message_size, serve.login_timeout}, std::move(door));
  if (web) service.serve_web_on(std::move(web->socket));
  std::optional<service::RefreshSchedule> schedule(std::in_place, database);
  service.run(std::array{signals});
  schedule.reset();
  signalfd_siginfo taken{};
  if (read(signals, &taken, sizeof(taken)) < 0) throw system_error("read a signal", errno);
  log.write(Tracing::kNormal, "stopping");
  service.drain(std::array{signals}, serve.stop_timeout);
}

}  // namespace

ExitStatus run_service(const Options& options) {
  const int signals = stop_signals();
  // Each of malloc's arenas keeps freed memory, and with a thread for each session it would make eight for each core.
  mallopt(M_ARENA_MAX, static_cast<int>(options.settings.threads) + 1);
  ExitStatus status = ExitStatus::kSuccess;
  DeepThread([&] {
    try {
      serve_until_stopped(options, signals);
    } catch (const std::exception&) {
      report(current_error());
      status = ExitStatus::kFailure;
    }
  }).join();
  return status;
}

}  // namespace tenon::shell
