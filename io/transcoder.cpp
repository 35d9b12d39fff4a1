#include "io/transcoder.h"

#include <cerrno>

#include "core/error.h"

namespace tenon {

Transcoder::Transcoder(const std::string& from, const std::string& to)
    : converter_(iconv_open(to.c_str(), from.c_str())) {
  if (reinterpret_cast<intptr_t>(converter_) == -1) {
    throw Error(SqlState::kInvalidParameterValue, "invalid value for option \"encoding\": \"{}\"", from)
        .hint("It must be one that iconv -l lists, such as windows-1252, latin1 or utf-16le.");
  }
}

bool Transcoder::convert(std::string_view& bytes, std::string& out) {
  int error = 0;
  do {
    const size_t start = out.size();
    out.resize(start + 2 * bytes.size() + 16);
    char* from = const_cast<char*>(bytes.data());
    char* to = out.data() + start;
    size_t unread = bytes.size();
    size_t room = out.size() - start;
    error = unread > 0 && iconv(converter_, &from, &unread, &to, &room) == static_cast<size_t>(-1) ? errno : 0;
    bytes.remove_prefix(bytes.size() - unread);
    out.resize(out.size() - room);
  } while (error == E2BIG);
  return error != EILSEQ;
}

}  // namespace tenon
