#include "odbc_driver/posix/private_engine.h"

#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>

namespace tenon::odbc {
namespace {

namespace fs = std::filesystem;

std::mutex engines_mutex;

fs::path library_path() noexcept {
  Dl_info library{};
  dladdr(&engines_mutex, &library);
  std::error_code ignored;
  return fs::canonical(library.dli_fname, ignored);
}

// Found on loading, because the name may be relative and the host may change its directory.
const fs::path kProgram = library_path().parent_path().parent_path() / "bin" / "tenon";

pid_t spawn(const EngineOptions& options, const wire::Socket& lifeline) {
  std::vector<std::string> words{kProgram, "private-engine"};
  if (!options.catalog.empty()) words.push_back(options.catalog);
  for (const auto& [name, value] : options.settings) words.push_back(fmt::format("--set={}={}", name, value));
  std::vector<char*> arguments(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, lifeline.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, lifeline.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  // In a session of its own, the engine does not hear a Ctrl-C that is meant for the host.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  pid_t process = 0;
  const int status = posix_spawn(&process, kProgram.c_str(), &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (status != 0) {
    throw Error(SqlState::kUnableToConnect, "could not start \"{}\": {}", kProgram.string(),
                std::generic_category().message(status))
        .hint("The driver looks for the program at ../bin/tenon, seen from its own file.");
  }
  return process;
}

// Empty if the stream ends first.
std::string read_line(const wire::Socket& socket, wire::Deadline deadline) {
  wire::SocketStream stream(socket.descriptor());
  stream.set_deadline(deadline);
  std::string line;
  std::array<char, 512> buffer{};
  try {
    while (!line.ends_with('\n')) line.append(buffer.data(), stream.receive(buffer));
  } catch (const wire::ConnectionLost&) {
    return "";
  }
  line.pop_back();
  return line;
}

}  // namespace

std::shared_ptr<PrivateEngine> PrivateEngine::acquire(const EngineOptions& options, wire::Deadline deadline) {
  // Without this, a fork while another thread connects would leave the child a mutex that nobody unlocks.
  [[maybe_unused]] static const int kForkHandlers =
      pthread_atfork([] { engines_mutex.lock(); }, [] { engines_mutex.unlock(); }, [] { engines_mutex.unlock(); });
  static std::map<EngineOptions, std::weak_ptr<PrivateEngine>> engines;

  const std::lock_guard lock(engines_mutex);
  std::erase_if(engines, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<PrivateEngine> engine = engines[options].lock();
  if (!engine || engine->is_retired_ || engine->is_inherited() || engine->has_ended()) {
    engine = std::make_shared<PrivateEngine>(options, deadline);
    engines[options] = engine;
  }
  return engine;
}

PrivateEngine::PrivateEngine(const EngineOptions& options, wire::Deadline deadline) : host_(getpid()) {
  {
    auto [ours, theirs] = wire::Socket::pair();
    process_ = spawn(options, theirs);
    lifeline_ = std::move(ours);
  }
  socket_path_ = read_line(lifeline_, deadline);
  if (socket_path_.starts_with('/')) return;
  // One that has not answered in time may not be reading its input either.
  if (socket_path_.empty() && !has_ended()) kill(process_, SIGKILL);
  stop();
  static_cast<void>(wire::time_left(deadline));
  throw Error(SqlState::kUnableToConnect, "the engine did not start: {}",
              socket_path_.empty() ? kProgram.string() + " ended without saying why" : socket_path_);
}

bool PrivateEngine::is_inherited() const { return getpid() != host_; }

bool PrivateEngine::has_ended() const {
  pollfd hang_up{.fd = lifeline_.descriptor()};
  return poll(&hang_up, 1, 0) > 0;
}

void PrivateEngine::stop() const {
  if (is_inherited()) return;
  // Closing would not do: a forked host holds the descriptor too.
  lifeline_.shut_down();
  while (waitpid(process_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

}  // namespace tenon::odbc
