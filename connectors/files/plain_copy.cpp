#include "connectors/files/plain_copy.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "connectors/files/compression.h"
#include "connectors/files/format.h"
#include "connectors/files/scratch_file.h"
#include "connectors/transcoder.h"
#include "core/memory.h"

namespace tenon::connectors::files {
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
  const Packing packing = packing_of(name.path);
  if (packing == Packing::kNone) return name;
  const File file(name);
  const auto copy = std::make_shared<ScratchFile>(name, caller);
  std::string piece;
  uint64_t offset = 0;
  const auto next = [&]() -> std::string_view {
    piece = file.read_text(offset, kCopyBytes);
    offset += piece.size();
    return piece;
  };
  const std::string fault = decompress_stream(packing == Packing::kGzip ? Codec::kGzip : Codec::kZstd, next,
                                              [&](std::string_view bytes) { copy->append(bytes); });
  file.check_unchanged_since(file.stamp());
  if (fault.empty()) return copy->finish();
  throw Error(SqlState::kDataCorrupted, "file \"{}\" cannot be unpacked: {}", name.shown, fault)
      .hint("Fetch or pack it again.");
}

FileName in_utf8(const FileName& name, std::optional<std::string> encoding, const Caller& caller) {
  const File file(name);
  if (const std::string mark = file.read_text(0, 2); mark == "\xFF\xFE" || mark == "\xFE\xFF") encoding = "UTF-16";
  if (!encoding) return name;
  const auto copy = std::make_shared<ScratchFile>(name, caller);
  Transcoder transcoder(*encoding, "UTF-8");
  for (uint64_t offset = 0; offset < file.size();) {
    const std::string piece = file.read_text(offset, kCopyBytes);
    std::string_view rest = piece;
    std::string text;
    const bool is_valid = transcoder.convert(rest, text);
    copy->append(text);
    if (!is_valid || rest.size() == piece.size()) {
      const File so_far(copy->finish());
      throw Error(SqlState::kCharacterNotInRepertoire, "{}: invalid byte sequence for encoding \"{}\": 0x{:02x}",
                  so_far.place(so_far.size()), *encoding, static_cast<uint8_t>(rest[0]))
          .hint("Set the option encoding to the one that the file was saved in.");
    }
    offset += piece.size() - rest.size();
  }
  file.check_unchanged_since(file.stamp());
  return copy->finish();
}

}  // namespace tenon::connectors::files
