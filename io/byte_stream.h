// Bytes that can only be had in order: those of a file as it is unpacked, or turned into UTF-8.
#pragma once

#include <memory>
#include <string>

#include "io/packing.h"

namespace tenon {

class ByteStream {
 public:
  virtual ~ByteStream() = default;
  // Empty only at the end. After it has thrown, the stream is of no use.
  [[nodiscard]] virtual std::string next() = 0;
};

inline constexpr size_t kStreamStepBytes = size_t{128} << 10;

// `shown` is the file's name in messages.
[[nodiscard]] std::unique_ptr<ByteStream> unpacking(std::unique_ptr<ByteStream> packed, Packing packing,
                                                    const std::string& shown);
[[nodiscard]] std::unique_ptr<ByteStream> transcoding(std::unique_ptr<ByteStream> text, const std::string& encoding,
                                                      const std::string& shown);

}  // namespace tenon
