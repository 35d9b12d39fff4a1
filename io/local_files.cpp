// The files of this machine.
#include <fcntl.h>

#include <algorithm>
#include <cerrno>

#include "core/interrupts.h"
#include "io/descriptor.h"
#include "io/file_label.h"
#include "io/input_file.h"
#include "io/local_output.h"
#include "io/plain_copy.h"
#include "io/protected_file.h"
#include "io/scratch_file.h"

namespace tenon {
namespace {

namespace fs = std::filesystem;

class LocalFile final : public OpenFile {
 public:
  explicit LocalFile(const FileName& name)
      : shown_(name.shown),
        descriptor_(name.copy ? fcntl(name.copy->descriptor(), F_DUPFD_CLOEXEC, 0)
                              : ::open(name.path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (const int error = errno; !descriptor_) throw system_error(fmt::format("open file \"{}\"", shown_), error);
  }

  [[nodiscard]] FileStamp stamp() const override { return FileStamp::of(descriptor_.get()); }
  [[nodiscard]] std::string label() const override { return label_of(descriptor_.get()); }

  void read(uint64_t offset, std::span<char> into) const override {
    while (!into.empty()) {
      const ssize_t count = pread(descriptor_.get(), into.data(), into.size(), static_cast<off_t>(offset));
      if (const int error = errno; count < 0) {
        if (error == EINTR) continue;
        throw system_error(fmt::format("read file \"{}\"", shown_), error);
      }
      if (count == 0) throw_file_changed(shown_);
      offset += count;
      into = into.subspan(count);
    }
  }

 private:
  std::string shown_;
  Descriptor descriptor_;
};

class LocalFiles final : public FileSystem {
 public:
  [[nodiscard]] std::optional<FolderEntry> find(const std::string& path) const override {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (error == std::errc::permission_denied) throw system_error(fmt::format("open file \"{}\"", path), error.value());
    if (!exists(status)) return std::nullopt;
    return FolderEntry{.is_file = is_regular_file(status),
                       .is_folder = is_directory(status),
                       .is_stream = is_other(status),
                       .stamp = FileStamp::of(path)};
  }

  [[nodiscard]] std::vector<FolderEntry> list(const std::string& folder) const override {
    std::error_code error;
    std::error_code ignored;
    std::vector<FolderEntry> entries;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
      check_interrupts();
      entries.push_back({entry.path().filename(), entry.is_regular_file(ignored), entry.is_directory(ignored),
                         entry.is_symlink(ignored)});
    }
    if (error && error != std::errc::no_such_file_or_directory && error != std::errc::not_a_directory)
      throw system_error(fmt::format("read folder \"{}\"", folder), error.value());
    std::ranges::sort(entries, {}, &FolderEntry::name);
    return entries;
  }

  [[nodiscard]] FileName make_readable(const FileName& name, const Caller& caller) const override {
    return name.is_read_once ? copy_of_stream(name, caller) : name;
  }

  [[nodiscard]] std::unique_ptr<OpenFile> open(const FileName& name) const override {
    return std::make_unique<LocalFile>(name);
  }

  [[nodiscard]] std::unique_ptr<NewFile> create(const std::string& path, const std::string& shown,
                                                bool with_folders) const override {
    std::error_code error;
    if (with_folders) require_unprotected(path, shown);
    if (with_folders) fs::create_directories(fs::path(path).parent_path(), error);
    if (error) throw system_error(fmt::format("make the folder of file \"{}\"", shown), error.value());
    return replace_local_file(path, shown);
  }

  void remove(const std::string& path) const override {
    if (std::error_code error; fs::remove(path, error), error)
      throw system_error(fmt::format("remove \"{}\"", path), error.value());
  }
};

}  // namespace

const std::shared_ptr<const FileSystem>& local_files() {
  // It is never destroyed, as threads may still read while the program ends.
  static const auto* const kFiles = new std::shared_ptr<const FileSystem>(std::make_shared<LocalFiles>());
  return *kFiles;
}

}  // namespace tenon
