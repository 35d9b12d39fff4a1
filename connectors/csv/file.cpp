#include "connectors/csv/file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "core/error.h"

namespace tenon::connectors::csv {

File::File(const FileName& name) : name_(name.shown), descriptor_(open(name.path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (const int error = errno; descriptor_ < 0) throw system_error(fmt::format("open file \"{}\"", name_), error);
  stamp_ = FileStamp::of(descriptor_);
}

File::~File() { close(descriptor_); }

void File::throw_changed() const {
  throw Error(SqlState::kObjectNotInPrerequisiteState, "file \"{}\" changed while it was being read", name_)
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
      throw system_error(fmt::format("read file \"{}\"", name_), error);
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

template <typename Visit>
void File::visit_line_starts(uint64_t offset, Visit visit) const {
  constexpr size_t kStep = size_t{64} << 10;
  for (; offset < size(); offset += kStep) {
    const std::string text = read_text(offset, kStep + 1);
    for (size_t i = 0; i < std::min(text.size(), kStep); ++i) {
      if (ends_line(&text[i]) && !visit(offset + i + 1)) return;
    }
  }
}

uint64_t File::skip_lines(uint64_t offset, uint64_t lines) const {
  if (lines == 0) return offset;
  visit_line_starts(offset, [&](uint64_t start) {
    offset = start;
    return --lines > 0;
  });
  return lines == 0 ? offset : size();
}

std::string File::place(uint64_t offset) const {
  uint64_t line = 1;
  visit_line_starts(0, [&](uint64_t start) {
    if (start <= offset) ++line;
    return start < offset;
  });
  return fmt::format("file \"{}\", line {}", name_, line);
}

}  // namespace tenon::connectors::csv
