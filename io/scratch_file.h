#pragma once

#include "io/caller.h"
#include "io/input_file.h"

namespace tenon {

// A copy of a file in another form. It has no name, so it goes with this object or its process.
class ScratchFile : public std::enable_shared_from_this<ScratchFile> {
 public:
  ScratchFile(FileName original, Caller caller);
  ~ScratchFile();
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;

  // Throws once the statement is cancelled.
  void append(std::string_view bytes);
  // After the last bytes. The result stands for the original.
  [[nodiscard]] FileName finish();

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] uint64_t size() const { return size_; }

 private:
  void flush();
  [[nodiscard]] Error failure(int number) const;

  FileName original_;
  Caller caller_;
  int descriptor_ = -1;
  std::string buffer_;
  uint64_t size_ = 0;
};

}  // namespace tenon
