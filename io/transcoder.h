#pragma once

#include <iconv.h>

#include <string>

namespace tenon {

// Turns text of one encoding into another, by iconv's names for them.
class Transcoder {
 public:
  // Throws 22023 for an unknown encoding.
  Transcoder(const std::string& from, const std::string& to);
  ~Transcoder() { iconv_close(converter_); }
  Transcoder(const Transcoder&) = delete;
  Transcoder& operator=(const Transcoder&) = delete;

  // Moves the whole characters at the start of `bytes` to `out`. False if it stops at bytes that are none.
  [[nodiscard]] bool convert(std::string_view& bytes, std::string& out);

 private:
  iconv_t converter_;
};

}  // namespace tenon
