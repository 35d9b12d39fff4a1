// Every statement and process appends under a lock on the file. A failed append is cut off again. One that a kill
// broke off belongs to a statement that had not committed, and the next append closes its last row.
#include "source/reject_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <optional>
#include <thread>

#include "core/memory.h"
#include "core/names.h"
#include "io/output_file.h"
#include "io/protected_file.h"

namespace tenon::connectors {
namespace {

constexpr std::string_view kRejectsHeader = "reason,row\n";
constexpr size_t kRejectBlockBytes = 64 * kKilobyte;

void check_reject_write(int number, std::string_view shown) {
  if (number != 0) throw system_error(fmt::format("write file \"{}\"", shown), number);
}

// Shorter at the file's end.
std::string read_block(int file, uint64_t offset, size_t bytes = kRejectBlockBytes) {
  std::string block(bytes, '\0');
  const ssize_t count = pread(file, block.data(), bytes, static_cast<off_t>(offset));
  if (count < 0) throw system_error("read a file of rejected rows", errno);
  block.resize(count);
  return block;
}

// It is the same however the record is cut into blocks, and is mixed well enough to be summed.
class RecordHash {
 public:
  void add(char byte) {
    state_ = (state_ ^ static_cast<uint8_t>(byte)) * 0x9e37'79b9'7f4a'7c15;
    state_ ^= state_ >> 29;
  }
  [[nodiscard]] uint64_t value() const { return state_; }

 private:
  uint64_t state_ = 1;
};

class RecordHashes {
 public:
  RecordHashes(int file, const Cancellation& cancellation) : file_(file), cancellation_(cancellation) {}

  // Nothing once no whole record is left.
  std::optional<uint64_t> next() {
    RecordHash hash;
    while (at_ < block_.size() || read_on()) {
      const char byte = block_[at_++];
      hash.add(byte);
      is_in_quotes_ ^= byte == '"';
      if (byte == '\n' && !is_in_quotes_) return hash.value();
    }
    return std::nullopt;
  }
  [[nodiscard]] bool is_in_quotes() const { return is_in_quotes_; }

 private:
  bool read_on() {
    cancellation_.check();
    offset_ += block_.size();
    block_ = read_block(file_, offset_);
    at_ = 0;
    return !block_.empty();
  }

  int file_;
  const Cancellation& cancellation_;
  uint64_t offset_ = 0;
  std::string block_;
  size_t at_ = 0;
  bool is_in_quotes_ = false;
};

class LockedRejectFile {
 public:
  LockedRejectFile() = default;
  ~LockedRejectFile() {
    if (descriptor_ >= 0) close(descriptor_);
  }
  LockedRejectFile(const LockedRejectFile&) = delete;
  LockedRejectFile& operator=(const LockedRejectFile&) = delete;

  // False if the name is taken by something that rejected rows cannot be added to.
  bool open(const std::filesystem::path& path, const std::string& shown, const Cancellation& cancellation) {
    std::error_code ignored;
    const bool is_taken = exists(symlink_status(path, ignored));
    if ((is_taken && !is_regular_file(path, ignored)) || is_protected(path)) return false;
    descriptor_ = ::open(path.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor_ < 0 && is_taken && (errno == EACCES || errno == EPERM)) return false;
    check_reject_write(descriptor_ < 0 ? errno : 0, shown);
    while (flock(descriptor_, LOCK_EX | LOCK_NB) != 0) {
      check_reject_write(errno == EWOULDBLOCK ? 0 : errno, shown);
      cancellation.check();
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    size_ = lseek(descriptor_, 0, SEEK_END);
    return size_ == 0 || read_block(descriptor_, 0, kRejectsHeader.size()) == kRejectsHeader;
  }

  [[nodiscard]] int descriptor() const { return descriptor_; }

  // What must come before the next record.
  [[nodiscard]] std::string_view opening(const Cancellation& cancellation) const {
    if (size_ == 0) return kRejectsHeader;
    RecordHashes records(descriptor_, cancellation);
    const std::string tail = read_block(descriptor_, size_ - 3);
    // A quote that follows neither a quote nor a separator can only close a field.
    if (tail.ends_with("\"\n") && tail.find_first_of("\",\n") == 1) return "";
    while (records.next()) {
    }
    if (records.is_in_quotes()) return "\"\n";
    return tail.ends_with('\n') ? "" : "\n";
  }

  void take_back() const { [[maybe_unused]] const int ignored = ftruncate(descriptor_, size_); }

 private:
  int descriptor_ = -1;
  off_t size_ = 0;
};

}  // namespace

RejectPile::RejectPile(std::filesystem::path working_directory, std::filesystem::path shown)
    : working_directory_(std::move(working_directory)), shown_(std::move(shown)) {}

RejectPile::~RejectPile() {
  if (earlier_rows_ >= 0) close(earlier_rows_);
}

void RejectPile::add(std::string_view reason, std::string_view row) {
  const std::string record = enquote(reason, '"') + ',' + enquote(row, '"') + '\n';
  last_rows_ += record;
  RecordHash hash;
  for (const char byte : record) hash.add(byte);
  hash_sum_ += hash.value();
  ++rows_;
  if (last_rows_.size() >= kRejectBlockBytes) set_aside();
}

void RejectPile::set_aside() {
  if (earlier_rows_ < 0) {
    std::string path = working_directory_ / shown_.parent_path() / ".tenon-XXXXXX";
    earlier_rows_ = mkostemp(path.data(), O_CLOEXEC);
    check_reject_write(earlier_rows_ < 0 ? errno : 0, shown_.native());
    unlink(path.c_str());
  }
  check_reject_write(write_fully(earlier_rows_, last_rows_), shown_.native());
  last_rows_.clear();
}

// Slides a window of as many records over the file. A sum does not depend on the order that workers met the rows in.
bool RejectPile::is_in(int file, const Cancellation& cancellation) const {
  RecordHashes entering(file, cancellation);
  RecordHashes leaving(file, cancellation);
  uint64_t sum = 0;
  for (uint64_t count = 1; const std::optional<uint64_t> hash = entering.next(); ++count) {
    sum += *hash - (count > rows_ ? leaving.next().value_or(0) : 0);
    if (count >= rows_ && sum == hash_sum_) return true;
  }
  return false;
}

void RejectPile::copy_to(int file, const std::string& shown, const Cancellation& cancellation) const {
  for (uint64_t offset = 0; earlier_rows_ >= 0;) {
    cancellation.check();
    const std::string block = read_block(earlier_rows_, offset);
    if (block.empty()) break;
    check_reject_write(write_fully(file, block), shown);
    offset += block.size();
  }
  check_reject_write(write_fully(file, last_rows_), shown);
}

std::string RejectPile::append_to_file(Repeats repeats, const Cancellation& cancellation) const {
  constexpr size_t kMostNames = 1000;
  for (size_t number = 1; number <= kMostNames; ++number) {
    std::filesystem::path shown = shown_;
    if (number > 1) shown.replace_extension(fmt::format(".{}.bad", number));
    const std::filesystem::path path = working_directory_ / shown;
    LockedRejectFile file;
    if (!file.open(path, shown, cancellation)) continue;
    const bool is_repeat = repeats == Repeats::kSkip && is_in(file.descriptor(), cancellation);
    try {
      if (!is_repeat) {
        check_reject_write(write_fully(file.descriptor(), file.opening(cancellation)), shown.native());
        copy_to(file.descriptor(), shown, cancellation);
      }
      check_reject_write(fdatasync(file.descriptor()) != 0 ? errno : 0, shown.native());
    } catch (...) {
      file.take_back();
      throw;
    }
    sync_folder(path.parent_path());
    return shown;
  }
  throw Error(SqlState::kIoError, "rejected rows can go neither to \"{}\" nor to a file beside it", shown_.native())
      .hint("Set reject_directory to another folder.");
}

}  // namespace tenon::connectors
