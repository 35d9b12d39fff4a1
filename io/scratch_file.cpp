#include "io/scratch_file.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/memory.h"
#include "core/settings.h"
#include "io/output_file.h"

namespace tenon {

ScratchFile::ScratchFile(FileName original, Caller caller)
    : original_(std::move(original)), caller_(std::move(caller)) {
  original_.copy.reset();
  if (caller_.scratch_directory.empty()) caller_.scratch_directory = std::filesystem::temp_directory_path();
  std::string path = caller_.scratch_directory / ".tenon-XXXXXX";
  descriptor_ = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor_ < 0) throw failure(errno);
  unlink(path.c_str());
}

ScratchFile::~ScratchFile() { close(descriptor_); }

Error ScratchFile::failure(int number) const {
  return system_error(
             fmt::format("write a copy of file \"{}\" in \"{}\"", original_.shown, caller_.scratch_directory.native()),
             number)
      .hint("Set cache_directory to a writable folder with room.");
}

void ScratchFile::append(std::string_view bytes) {
  buffer_ += bytes;
  if (buffer_.size() >= 256 * kKilobyte) flush();
}

void ScratchFile::flush() {
  caller_.cancellation->check();
  size_ += buffer_.size();
  if (size_ > caller_.max_scratch_bytes.value_or(SIZE_MAX)) {
    throw Error(SqlState::kDiskFull, "the unpacked copy of file \"{}\" would exceed max_cache_disk ({})",
                original_.shown, format_size(*caller_.max_scratch_bytes));
  }
  if (const int number = write_fully(descriptor_, buffer_)) throw failure(number);
  buffer_.clear();
}

FileName ScratchFile::finish() {
  flush();
  buffer_.shrink_to_fit();
  return {original_.path, original_.shown, shared_from_this()};
}

}  // namespace tenon
