#include "io/plain_copy.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "core/memory.h"
#include "io/scratch_file.h"

namespace tenon {
namespace {

constexpr size_t kCopyBytes = 256 * kKilobyte;

std::atomic<bool> standard_input_is_data = false;

FileName copy_all(int descriptor, const FileName& name, const Caller& caller) {
  constexpr int kPatienceMilliseconds = 50;
  const auto copy = std::make_shared<ScratchFile>(name, caller);
  for (std::string bytes(kCopyBytes, '\0');;) {
    caller.cancellation->check();
    if (pollfd wanted{descriptor, POLLIN}; poll(&wanted, 1, kPatienceMilliseconds) <= 0) continue;
    const ssize_t count = read(descriptor, bytes.data(), bytes.size());
    if (count == 0) return copy->finish();
    if (count > 0) {
      copy->append({bytes.data(), static_cast<size_t>(count)});
    } else if (errno != EINTR && errno != EAGAIN) {
      throw system_error(fmt::format("read \"{}\"", name.shown), errno);
    }
  }
}

}  // namespace

void offer_standard_input() { standard_input_is_data = true; }

bool names_standard_input(std::string_view path) { return path == "-" || path == "/dev/stdin"; }

FileName copy_of_stream(const FileName& name, const Caller& caller) {
  if (names_standard_input(name.shown)) {
    static std::mutex mutex;
    static std::optional<FileName> whole;
    const std::scoped_lock lock(mutex);
    if (whole) return *whole;
    // After a failure, what is left of it must not pass for all.
    if (!standard_input_is_data.exchange(false)) {
      throw Error(SqlState::kObjectNotInPrerequisiteState, "standard input cannot be read as a table here")
          .hint("Give the statements to the tenon program with -c or -f.");
    }
    return whole.emplace(copy_all(STDIN_FILENO, {"", "<stdin>"}, caller));
  }
  int descriptor = open(name.path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) throw system_error(fmt::format("open \"{}\"", name.shown), errno);
  const std::unique_ptr<int, void (*)(int*)> closer(&descriptor, [](int* open) { close(*open); });
  return copy_all(descriptor, name, caller);
}

FileName unpacked(const FileName& name, const Caller& caller) {
  FileName packed = name;
  packed.packing = packing_of(name.path);
  if (!packed.is_stream()) return name;
  const File file(packed, 0);
  const auto copy = std::make_shared<ScratchFile>(name, caller);
  for (uint64_t offset = 0; file.has_byte_at(offset); offset += kCopyBytes)
    copy->append(file.read_text(offset, kCopyBytes));
  file.check_unchanged_since(file.stamp());
  return copy->finish();
}

}  // namespace tenon
