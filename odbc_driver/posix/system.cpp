#include "odbc_driver/system.h"

#include <fcntl.h>
#include <odbcinst.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "core/memory.h"
#include "core/time_zone.h"
#include "odbc_driver/posix/private_engine.h"
#include "types/times/datetime.h"

namespace tenon::odbc {
namespace {

// With no key, the names of all keys, each with a terminator.
std::string profile_string(const std::string& data_source, const char* key) {
  std::string buffer(16 * kKilobyte, '\0');
  SQLGetPrivateProfileString(data_source.c_str(), key, "", buffer.data(), static_cast<int>(buffer.size()) - 2,
                             "odbc.ini");
  buffer.resize(key == nullptr ? buffer.find(std::string_view("\0\0", 2)) : buffer.find('\0'));
  return buffer;
}

// What the host's clock is set to, as far as a name tells.
std::string configured_zone() {
  const char* variable = std::getenv("TZ");
  std::string name = variable != nullptr ? variable + (*variable == ':' ? 1 : 0) : "/etc/localtime";
  if (!name.starts_with('/')) return name;
  std::error_code ignored;
  if (std::filesystem::is_symlink(name, ignored)) name = std::filesystem::read_symlink(name, ignored);
  constexpr std::string_view kFolder = "zoneinfo/";
  if (const size_t folder = name.rfind(kFolder); folder != std::string::npos)
    return name.substr(folder + kFolder.size());
  std::getline(std::ifstream("/etc/timezone"), name);
  return name;
}

// The host's zone, as SET timezone takes it. Where no name gives the host's time, the present offset stands for it.
std::string local_zone() {
  tzset();
  const time_t now = time(nullptr);
  tm local{};
  localtime_r(&now, &local);
  try {
    const std::string name = configured_zone();
    const TimeZone zone = name == "Etc/UTC" ? TimeZone() : TimeZone::named(name);
    if (zone.to_local(now * kMicrosPerSecond) == (now + local.tm_gmtoff) * kMicrosPerSecond) return zone.name();
  } catch (const Error&) {
    // The C library takes names that the zone database lacks.
  }
  constexpr double kSecondsPerHour = 3600;
  return local.tm_gmtoff == 0 ? "UTC" : fmt::format("{}", static_cast<double>(local.tm_gmtoff) / kSecondsPerHour);
}

}  // namespace

std::string to_narrow(std::string_view utf8) { return std::string(utf8); }

std::string from_narrow(std::string_view narrow) { return std::string(narrow); }

int64_t today() {
  const time_t now = time(nullptr);
  tm local{};
  localtime_r(&now, &local);
  return days_from_civil({local.tm_year + 1900, local.tm_mon + 1, local.tm_mday});
}

ScratchFile open_scratch_file() {
  const char* named = std::getenv("TMPDIR");
  const std::string folder = named != nullptr && *named != '\0' ? named : "/tmp";
  std::string path = folder + "/tenon-cursor-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (const int number = errno; descriptor < 0) {
    throw system_error(fmt::format("create a file for a cursor's rows in \"{}\"", folder), number);
  }
  unlink(path.c_str());
  ScratchFile file(fdopen(descriptor, "w+b"), std::fclose);
  if (file) return file;
  close(descriptor);
  throw std::bad_alloc();
}

wire::NamedValues keys_of_data_source(const std::string& name) {
  wire::NamedValues keys;
  const std::string names = profile_string(name, nullptr);
  for (size_t at = 0; at < names.size(); at += keys.back().first.size() + 1) {
    keys.emplace_back(names.c_str() + at, profile_string(name, names.c_str() + at));
  }
  return keys;
}

void open_private_engine(const EngineOptions& options, wire::Deadline deadline,
                         const std::function<void(Endpoint)>& open) {
  EngineOptions resolved = options;
  if (!options.catalog.empty()) {
    resolved.catalog = std::filesystem::weakly_canonical(std::filesystem::absolute(options.catalog));
  }
  for (bool is_last_try = false;; is_last_try = true) {
    const std::shared_ptr<PrivateEngine> engine = PrivateEngine::acquire(resolved, deadline);
    try {
      return open({.connect = [engine](wire::Deadline) { return wire::Socket::connect(engine->socket_path()); },
                   .startup = {{"user", std::string(kDefaultUser)},
                               {"TimeZone", local_zone()},
                               {std::string(wire::kWorkingDirectory), std::filesystem::current_path()}}});
    } catch (const wire::TimedOut&) {
      throw;  // a slow engine is still there
    } catch (const wire::ConnectionLost&) {
      engine->retire();
      if (is_last_try) throw;
    }
  }
}

Prompt prompt_for_keys(void* /*window*/, wire::NamedValues& /*keys*/) { return Prompt::kNoDialog; }

}  // namespace tenon::odbc
