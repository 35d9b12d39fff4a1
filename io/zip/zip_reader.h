// A zip file, wherever it lies, through minizip.
#pragma once

#include "io/input_file.h"

namespace tenon {

// It serves one thread.
class ZipReader {
 public:
  struct Member {
    std::string name;
    uint64_t bytes = 0;  // unpacked
    uint32_t checksum = 0;
    uint16_t method = 0;
    bool is_encrypted = false;
    std::array<uint64_t, 2> place{};  // in the zip file's directory
  };

  // `damaged` makes the error for a fault in the file.
  ZipReader(const File& file, std::function<Error(std::string_view fault)> damaged);
  ZipReader(const ZipReader&) = delete;
  ZipReader& operator=(const ZipReader&) = delete;

  void for_each(const std::function<void(Member)>& visit);
  // In any letter case.
  [[nodiscard]] std::optional<Member> find(const std::string& name);
  // Gives `take` its bytes piece by piece, and throws after the last if they do not match its checksum.
  void unpack(const Member& member, const std::function<void(std::string_view)>& take);

 private:
  [[nodiscard]] size_t read(std::span<char> into) noexcept;
  [[nodiscard]] Member current();
  void require(bool holds, std::string_view fault) const;

  const File& file_;
  std::function<Error(std::string_view)> damaged_;
  uint64_t offset_ = 0;
  // The library asks for most of a directory byte by byte.
  std::string buffer_;
  uint64_t buffer_offset_ = 0;
  std::exception_ptr failure_;
  std::unique_ptr<void, int (*)(void*)> zip_;
};

}  // namespace tenon
