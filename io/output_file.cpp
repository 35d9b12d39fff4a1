#include "io/output_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "core/interrupts.h"
#include "core/memory.h"
#include "io/compression.h"
#include "io/local_output.h"

namespace tenon {
namespace {

constexpr size_t kBufferBytes = 512 * kKilobyte;

}  // namespace

int write_fully(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return errno;
    bytes.remove_prefix(count);
  }
  return 0;
}

void sync_folder(const std::filesystem::path& folder) {
  // Some file systems cannot sync a folder, and a folder can be writable without being readable.
  const int descriptor = open((folder / ".").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  const int error = fsync(descriptor) != 0 ? errno : 0;
  close(descriptor);
  if (error == EIO || error == ENOSPC)
    throw system_error(fmt::format("sync the folder \"{}\"", folder.native()), error);
}

OutputFile::OutputFile(const std::filesystem::path& path, std::string shown, Packing packing)
    : shown_(std::move(shown)), packing_(packing), file_(replace_local_file(path, shown_)) {}

OutputFile::OutputFile(const std::filesystem::path& path, Own own)
    : shown_(path), file_(create_own_file(path, own.is_synced)) {}

OutputFile::OutputFile(const Location& place, std::string shown, bool with_folders)
    : shown_(std::move(shown)),
      packing_(packing_of(place.path)),
      file_(place.system->create(place.path, shown_, with_folders)) {}

void OutputFile::append(std::string_view bytes) {
  while (buffer_.size() + bytes.size() >= kBufferBytes) {
    const size_t room = kBufferBytes - buffer_.size();
    buffer_ += bytes.substr(0, room);
    bytes.remove_prefix(room);
    flush();
  }
  buffer_ += bytes;
}

void OutputFile::flush() {
  if (packing_ == Packing::kNone) {
    file_->append(buffer_);
  } else {
    // Both formats allow a file to be several packed pieces, end to end.
    file_->append(compress(packing_ == Packing::kGzip ? Codec::kGzip : Codec::kZstd, buffer_));
  }
  flushed_ += buffer_.size();
  buffer_.clear();
}

void OutputFile::commit(std::string_view label) {
  finish_regardless();
  flush();
  file_->commit(label);
}

}  // namespace tenon
