#include "io/input_file.h"

#include "core/error.h"
#include "core/interrupts.h"
#include "io/stream_window.h"

namespace tenon {
namespace {

constexpr size_t kLineStep = 8192;

}  // namespace

class File::StoredBytes final : public ByteStream {
 public:
  explicit StoredBytes(const File& file) : file_(file) {}

  std::string next() override {
    // Small steps keep the bytes read so far near those that have been decoded.
    std::string bytes(std::min<uint64_t>(kStreamStepBytes / 4, file_.size() - offset_), '\0');
    file_.read(offset_, bytes);
    offset_ += bytes.size();
    file_.most_stored_bytes_read_ = std::max<uint64_t>(file_.most_stored_bytes_read_, offset_);
    return bytes;
  }

 private:
  const File& file_;
  uint64_t offset_ = 0;
};

File::File(const FileName& name, size_t look_back)
    : name_(name),
      bytes_((name.copy ? local_files() : name.system)->open(name)),
      stamp_(bytes_->stamp()),
      is_remote_(name.is_remote()) {
  if (name.is_stream()) {
    const auto open = [this] { return open_stream(); };
    window_ = std::make_unique<StreamWindow>(open, look_back);
    window_for_lines_ = std::make_unique<StreamWindow>(open, look_back);
  }
}

File::~File() = default;

std::unique_ptr<ByteStream> File::open_stream() const {
  std::unique_ptr<ByteStream> bytes = unpacking(std::make_unique<StoredBytes>(*this), name_.packing, name_.shown);
  return name_.encoding.empty() ? std::move(bytes) : transcoding(std::move(bytes), name_.encoding, name_.shown);
}

std::optional<uint64_t> File::known_end() const { return window_ ? window_->size() : stamp_.size; }

uint64_t File::estimated_end() const {
  if (const std::optional<uint64_t> end = known_end()) return *end;
  const double share = static_cast<double>(most_stored_bytes_read_ + 1) / static_cast<double>(size() + 1);
  return static_cast<uint64_t>(static_cast<double>(window_->bytes_so_far()) / share);
}

bool File::has_byte_at(uint64_t offset) const {
  char byte = 0;
  return window_ ? window_->read(offset, {&byte, 1}) == 1 : offset < size();
}

void File::check_unchanged_since(const FileStamp& earlier) const {
  if (bytes_->stamp() != earlier) throw_file_changed(name_.shown);
}

size_t File::read_some(uint64_t offset, std::span<char> into) const {
  if (window_) return window_->read(offset, into);
  const size_t bytes = std::min<uint64_t>(into.size(), size() - std::min(offset, size()));
  read(offset, into.first(bytes));
  return bytes;
}

std::string File::read_text(uint64_t offset, size_t bytes) const {
  std::string text(std::min<uint64_t>(bytes, known_end().value_or(UINT64_MAX)), '\0');
  text.resize(read_some(offset, text));
  return text;
}

uint64_t File::count_line_ends(uint64_t offset, size_t bytes) const {
  std::string text(bytes + 1, '\0');
  text.resize(window_for_lines_ ? window_for_lines_->read(offset, text) : read_some(offset, text));
  uint64_t count = 0;
  for (size_t i = 0; i < std::min(text.size(), bytes); ++i) count += ends_line(&text[i]) ? 1 : 0;
  return count;
}

uint64_t File::skip_lines(uint64_t offset, uint64_t lines) const {
  while (lines > 0) {
    check_interrupts();
    const std::string text = read_text(offset, kLineStep + 1);
    const size_t bytes = std::min(text.size(), kLineStep);
    if (bytes == 0) break;
    for (size_t i = 0; i < bytes; ++i) {
      if (ends_line(&text[i]) && --lines == 0) return offset + i + 1;
    }
    offset += bytes;
  }
  return offset;
}

uint64_t File::line_at(uint64_t offset) const {
  const uint64_t step = offset / kLineStep;
  const std::scoped_lock lock(mutex_);
  for (std::vector<uint64_t>& lines = lines_before_step_; lines.size() <= step; check_interrupts())
    lines.push_back(lines.back() + count_line_ends((lines.size() - 1) * kLineStep, kLineStep));
  return 1 + lines_before_step_[step] + count_line_ends(step * kLineStep, offset % kLineStep);
}

void throw_file_changed(std::string_view shown) {
  throw Error(SqlState::kObjectNotInPrerequisiteState, "file \"{}\" changed while it was being read", shown)
      .hint("Run the statement again once the file is written.");
}

}  // namespace tenon
