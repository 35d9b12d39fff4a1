// Preloaded into a process, it fails the Nth call that writes or syncs, or kills the process there.
//
// The plan lies in the file that TENON_FAULT_PLAN names, where faults.py changes it while the process runs.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

constexpr int64_t kKillBefore = -1;
constexpr int64_t kKillAfter = -2;
constexpr int64_t kKillAfterCommit = -3;  // only the messages that ask a server to commit are counted

struct Plan {
  std::atomic<int64_t> calls;
  std::atomic<int64_t> first;   // the calls from this one
  std::atomic<int64_t> last;    // to this one meet the action,
  std::atomic<int64_t> action;  // which is an errno or a kill
};

Plan* plan = nullptr;

[[gnu::constructor]] void map_plan() {
  const char* path = std::getenv("TENON_FAULT_PLAN");
  if (path == nullptr) return;
  const int file = open(path, O_RDWR | O_CLOEXEC);
  void* memory = mmap(nullptr, sizeof(Plan), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory == MAP_FAILED) std::abort();
  close(file);
  plan = static_cast<Plan*>(memory);
}

bool counts_all() { return plan != nullptr && plan->action != kKillAfterCommit; }

bool counts_message(std::string_view bytes) {
  return counts_all() || (plan != nullptr && bytes.find({"COMMIT", sizeof "COMMIT"}) != std::string_view::npos);
}

bool is_file(int descriptor) {
  struct stat status {};
  return descriptor > STDERR_FILENO && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
}

// To remove SQLite's journal is to commit. Any other file that cannot be removed just stays.
bool counts_removal(std::string_view path) { return counts_all() && (plan->action < 0 || path.ends_with("-journal")); }

template <typename Result, typename... Arguments>
Result pass_on(const char* name, bool counts, Arguments... arguments) {
  const auto real = reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_NEXT, name));
  if (!counts) return real(arguments...);
  if (const int64_t call = ++plan->calls; call < plan->first || call > plan->last) return real(arguments...);
  const int64_t action = plan->action;
  if (action == kKillAfter || action == kKillAfterCommit) real(arguments...);
  if (action <= kKillBefore) raise(SIGKILL);
  errno = static_cast<int>(action);
  return -1;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

ssize_t write(int file, const void* bytes, size_t size) {
  return pass_on<ssize_t>("write", counts_all() && is_file(file), file, bytes, size);
}
ssize_t pwrite(int file, const void* bytes, size_t size, off_t offset) {
  return pass_on<ssize_t>("pwrite", counts_all(), file, bytes, size, offset);
}
ssize_t pwrite64(int file, const void* bytes, size_t size, off64_t offset) {
  return pass_on<ssize_t>("pwrite64", counts_all(), file, bytes, size, offset);
}
ssize_t send(int socket, const void* bytes, size_t size, int flags) {
  return pass_on<ssize_t>("send", counts_message({static_cast<const char*>(bytes), size}), socket, bytes, size, flags);
}
int fsync(int file) { return pass_on<int>("fsync", counts_all(), file); }
int fdatasync(int file) { return pass_on<int>("fdatasync", counts_all(), file); }
int ftruncate(int file, off_t size) noexcept { return pass_on<int>("ftruncate", counts_all(), file, size); }
int ftruncate64(int file, off64_t size) noexcept { return pass_on<int>("ftruncate64", counts_all(), file, size); }
int rename(const char* from, const char* to) noexcept { return pass_on<int>("rename", counts_all(), from, to); }
int link(const char* from, const char* to) noexcept { return pass_on<int>("link", counts_all(), from, to); }
int linkat(int from_folder, const char* from, int to_folder, const char* to, int flags) noexcept {
  return pass_on<int>("linkat", counts_all(), from_folder, from, to_folder, to, flags);
}
int unlink(const char* path) noexcept { return pass_on<int>("unlink", counts_removal(path), path); }
}
#pragma GCC visibility pop
