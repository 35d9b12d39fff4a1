#include "io/zip/zip_reader.h"

#include <minizip/unzip.h>

#include <cerrno>

#include "core/interrupts.h"
#include "core/memory.h"

namespace tenon {

ZipReader::ZipReader(const File& file, std::function<Error(std::string_view)> damaged)
    : file_(file), damaged_(std::move(damaged)), zip_(nullptr, unzClose) {
  zlib_filefunc64_def calls{
      .zopen64_file = [](void* self, const void* /*name*/, int /*mode*/) { return self; },
      .zread_file = [](void* self, void* /*stream*/, void* into, uLong bytes) -> uLong {
        return static_cast<ZipReader*>(self)->read({static_cast<char*>(into), bytes});
      },
      .ztell64_file = [](void* self, void* /*stream*/) -> ZPOS64_T { return static_cast<ZipReader*>(self)->offset_; },
      .zseek64_file = [](void* self, void* /*stream*/, ZPOS64_T offset, int from) -> long {
        auto& zip = *static_cast<ZipReader*>(self);
        zip.offset_ = offset + (from == ZLIB_FILEFUNC_SEEK_CUR   ? zip.offset_
                                : from == ZLIB_FILEFUNC_SEEK_END ? zip.file_.size()
                                                                 : 0);
        return 0;
      },
      .zclose_file = [](void* /*self*/, void* /*stream*/) { return 0; },
      .zerror_file = [](void* self, void* /*stream*/) { return static_cast<ZipReader*>(self)->failure_ ? 1 : 0; },
      .opaque = this};
  errno = 0;
  zip_.reset(unzOpen2_64("", &calls));
  require(zip_ != nullptr, "it is not a whole zip file");
}

// No exception may pass through minizip, which is C.
size_t ZipReader::read(std::span<char> into) noexcept {
  constexpr size_t kBufferBytes = 16 * kKilobyte;
  try {
    if (offset_ < buffer_offset_ || offset_ - buffer_offset_ > buffer_.size() ||
        into.size() > buffer_.size() - (offset_ - buffer_offset_)) {
      buffer_ = file_.read_text(offset_, std::max(into.size(), kBufferBytes));
      buffer_offset_ = offset_;
    }
    const size_t count = buffer_.copy(into.data(), into.size(), offset_ - buffer_offset_);
    offset_ += count;
    return count;
  } catch (...) {
    failure_ = std::current_exception();
    return 0;
  }
}

void ZipReader::require(bool holds, std::string_view fault) const {
  if (failure_) std::rethrow_exception(failure_);
  if (holds) return;
  // The library reports a lack of memory as it does a fault in the file.
  if (errno == ENOMEM) throw std::bad_alloc();
  throw damaged_(fault);
}

ZipReader::Member ZipReader::current() {
  unz_file_info64 facts{};
  unz64_file_pos place{};
  std::string name;
  // The first call tells how long the name is.
  for (int call = 0; call < 2; ++call) {
    name.resize(facts.size_filename);
    require(unzGetCurrentFileInfo64(zip_.get(), &facts, name.data(), name.size(), nullptr, 0, nullptr, 0) == UNZ_OK,
            "its directory is damaged");
  }
  require(unzGetFilePos64(zip_.get(), &place) == UNZ_OK, "its directory is damaged");
  return {std::move(name),
          facts.uncompressed_size,
          static_cast<uint32_t>(facts.crc),
          static_cast<uint16_t>(facts.compression_method),
          (facts.flag & 1) != 0,
          {place.pos_in_zip_directory, place.num_of_file}};
}

void ZipReader::for_each(const std::function<void(Member)>& visit) {
  unz_global_info64 facts{};
  require(unzGetGlobalInfo64(zip_.get(), &facts) == UNZ_OK, "its directory is damaged");
  for (uint64_t i = 0; i < facts.number_entry; ++i) {
    check_interrupts();
    require((i == 0 ? unzGoToFirstFile(zip_.get()) : unzGoToNextFile(zip_.get())) == UNZ_OK,
            "its directory is damaged");
    visit(current());
  }
}

std::optional<ZipReader::Member> ZipReader::find(const std::string& name) {
  constexpr int kIgnoringCase = 2;
  const bool is_found = unzLocateFile(zip_.get(), name.c_str(), kIgnoringCase) == UNZ_OK;
  if (failure_) std::rethrow_exception(failure_);
  return is_found ? std::optional(current()) : std::nullopt;
}

void ZipReader::unpack(const Member& member, const std::function<void(std::string_view)>& take) {
  const std::string fault = member.name + " is damaged";
  const unz64_file_pos place{member.place[0], member.place[1]};
  errno = 0;
  require(unzGoToFilePos64(zip_.get(), &place) == UNZ_OK && unzOpenCurrentFile(zip_.get()) == UNZ_OK, fault);
  std::string bytes(256 * kKilobyte, '\0');
  uint64_t total = 0;
  while (const int count = unzReadCurrentFile(zip_.get(), bytes.data(), bytes.size())) {
    require(count > 0, fault);
    check_interrupts();
    total += count;
    take({bytes.data(), static_cast<size_t>(count)});
  }
  // The library compares the checksum only if the size is right.
  require(unzCloseCurrentFile(zip_.get()) == UNZ_OK && total == member.bytes, fault);
}

}  // namespace tenon
