#include "io/zip/zip_files.h"

#include <algorithm>

#include "core/memory.h"
#include "io/listed_files.h"
#include "io/scratch_file.h"
#include "io/zip/zip_reader.h"

namespace tenon {
namespace {

constexpr uint64_t kAlwaysAllowedBytes = 1024 * kMegabyte;
constexpr uint64_t kMostGrowth = 200;
constexpr size_t kMostMembers = 1'000'000;

class ZipFiles final : public ListedFiles {
 public:
  explicit ZipFiles(FileName archive) : ListedFiles(archive.path), archive_(std::move(archive)) {
    const File file(archive_);
    archive_.stamp = file.stamp();
    uint64_t room = std::max(kAlwaysAllowedBytes, kMostGrowth * file.size());
    ZipReader(file, std::bind_front(&ZipFiles::damaged, this)).for_each([&](ZipReader::Member member) {
      if (member.bytes > room) {
        throw Error(SqlState::kProgramLimitExceeded, "zip file \"{}\" unpacks to more than 1 GB and {} times its size",
                    archive_.shown, kMostGrowth)
            .hint("If you trust it, unpack it and read the folder.");
      }
      if (members_.size() == kMostMembers)
        throw Error(SqlState::kProgramLimitExceeded, "zip file \"{}\" holds more than {} files", archive_.shown,
                    kMostMembers);
      room -= member.bytes;
      const std::string name = path_of(member.name);
      // Archives that macOS makes have a shadow of each file there.
      if (name.starts_with("__MACOSX/")) return;
      if (!add(name, {archive_.stamp->inode ^ member.checksum, member.bytes, archive_.stamp->changed}))
        throw damaged(fmt::format("it holds two files named {}", name));
      members_.emplace(name, std::move(member));
    });
  }

  [[nodiscard]] FileName make_readable(const FileName& name, const Caller& caller) const override {
    constexpr uint16_t kDeflate = 8;
    const auto found = members_.find(name_of(name.path));
    if (found == members_.end()) throw system_error(fmt::format("open file \"{}\"", name.shown), ENOENT);
    const ZipReader::Member& member = found->second;
    if (member.is_encrypted || (member.method != 0 && member.method != kDeflate)) {
      throw not_supported(member.is_encrypted
                              ? fmt::format("the password on file \"{}\"", name.shown)
                              : fmt::format("the zip method {} of file \"{}\"", member.method, name.shown))
          .hint("Unpack it, or zip it again with Deflate and no password.");
    }
    const File file(archive_);
    file.check_unchanged_since(*archive_.stamp);
    const auto copy = std::make_shared<ScratchFile>(name, caller);
    ZipReader(file, std::bind_front(&ZipFiles::damaged, this))
        .unpack(member, std::bind_front(&ScratchFile::append, copy));
    return copy->finish();
  }

 private:
  // Some programs for Windows write backslashes, and others start each name with "./" or "/".
  static std::string path_of(std::string name) {
    std::ranges::replace(name, '\\', '/');
    const std::string path = (std::filesystem::path("/") / name).lexically_normal();
    return path.substr(std::min(path.find_first_not_of('/'), path.size()));
  }

  [[nodiscard]] Error damaged(std::string_view fault) const {
    return Error(SqlState::kDataCorrupted, "zip file \"{}\" cannot be read: {}", archive_.shown, fault)
        .hint("Fetch or pack it again.");
  }

  FileName archive_;
  std::map<std::string, ZipReader::Member> members_;
};

}  // namespace

std::shared_ptr<const FileSystem> open_zip_files(const FileName& archive) {
  return std::make_shared<ZipFiles>(archive);
}

}  // namespace tenon
