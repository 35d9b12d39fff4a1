#include "connectors/files/input_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "connectors/files/scratch_file.h"
#include "core/error.h"

namespace tenon::connectors {
namespace {

constexpr size_t kLineStep = 8192;

}  // namespace

File::File(const FileName& name)
    : name_(name),
      descriptor_(name.copy ? fcntl(name.copy->descriptor(), F_DUPFD_CLOEXEC, 0)
                            : open(name.path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (const int error = errno; descriptor_ < 0) throw system_error(fmt::format("open file \"{}\"", name_.shown), error);
  stamp_ = FileStamp::of(descriptor_);
}

File::~File() { close(descriptor_); }

void File::throw_changed() const {
  throw Error(SqlState::kObjectNotInPrerequisiteState, "file \"{}\" changed while it was being read", name_.shown)
      .hint("Run the statement again once the file is written.");
}

void File::check_unchanged_since(const FileStamp& earlier) const {
  if (FileStamp::of(descriptor_) != earlier) throw_changed();
}

void File::read(uint64_t offset, std::span<char> into) const {
  while (!into.empty()) {
    const ssize_t count = pread(descriptor_, into.data(), into.size(), static_cast<off_t>(offset));
    if (const int error = errno; count < 0) {
      if (error == EINTR) continue;
      throw system_error(fmt::format("read file \"{}\"", name_.shown), error);
    }
    if (count == 0) throw_changed();
    offset += count;
    into = into.subspan(count);
  }
}

std::string File::read_text(uint64_t offset, size_t bytes) const {
  std::string text(std::min<uint64_t>(bytes, size() - offset), '\0');
  read(offset, text);
  return text;
}

uint64_t File::count_line_ends(uint64_t offset, size_t bytes) const {
  const std::string text = read_text(offset, bytes + 1);
  uint64_t count = 0;
  for (size_t i = 0; i < std::min(text.size(), bytes); ++i) count += ends_line(&text[i]) ? 1 : 0;
  return count;
}

uint64_t File::skip_lines(uint64_t offset, uint64_t lines) const {
  for (; lines > 0 && offset < size(); offset += kLineStep) {
    const std::string text = read_text(offset, kLineStep + 1);
    for (size_t i = 0; i < std::min(text.size(), kLineStep); ++i) {
      if (ends_line(&text[i]) && --lines == 0) return offset + i + 1;
    }
  }
  return std::min(offset, size());
}

std::string File::place(uint64_t offset) const {
  offset = std::min(offset, size());
  const uint64_t step = offset / kLineStep;
  const std::scoped_lock lock(mutex_);
  for (std::vector<uint64_t>& lines = lines_before_step_; lines.size() <= step;) {
    lines.push_back(lines.back() + count_line_ends((lines.size() - 1) * kLineStep, kLineStep));
  }
  return fmt::format("file \"{}\", line {}", name_.shown,
                     1 + lines_before_step_[step] + count_line_ends(step * kLineStep, offset % kLineStep));
}

}  // namespace tenon::connectors
