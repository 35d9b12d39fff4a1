#include "odbc_driver/system.h"

#include <fcntl.h>
#include <io.h>
#include <odbcinst.h>
#include <sys/stat.h>

#include <algorithm>

#include "core/memory.h"
#include "odbc_driver/windows/dialog.h"
#include "types/times/datetime.h"
#include "wire/crypto.h"

namespace tenon::odbc {
namespace {

using wire::narrow;
using wire::widen;

bool is_ascii_text(std::string_view text) {
  return std::all_of(text.begin(), text.end(), [](char c) { return static_cast<unsigned char>(c) < 0x80; });
}

// With no key, the names of all keys, each with a terminator.
std::wstring profile_string(const std::wstring& data_source, const wchar_t* key) {
  std::wstring buffer(16 * kKilobyte, L'\0');
  SQLGetPrivateProfileStringW(data_source.c_str(), key, L"", buffer.data(), static_cast<int>(buffer.size()) - 2,
                              L"odbc.ini");
  buffer.resize(key == nullptr ? buffer.find(std::wstring_view(L"\0\0", 2)) : buffer.find(L'\0'));
  return buffer;
}

}  // namespace

std::string to_narrow(std::string_view utf8) {
  if (is_ascii_text(utf8) || GetACP() == CP_UTF8) return std::string(utf8);
  const std::wstring wide = widen(utf8.data(), utf8.size());
  std::string text(wide.size() * 4, '\0');
  BOOL lacking = FALSE;
  text.resize(WideCharToMultiByte(CP_ACP, WC_NO_BEST_FIT_CHARS, wide.data(), static_cast<int>(wide.size()), text.data(),
                                  static_cast<int>(text.size()), nullptr, &lacking));
  if (!lacking && !text.empty()) return text;
  throw Error(kBadCastText, "the text has a character that code page {} lacks", GetACP())
      .hint("Read it as SQL_C_WCHAR.");
}

std::string from_narrow(std::string_view text) {
  if (is_ascii_text(text)) return std::string(text);
  std::wstring wide(text.size(), L'\0');
  wide.resize(MultiByteToWideChar(CP_ACP, MB_ERR_INVALID_CHARS, text.data(), static_cast<int>(text.size()), wide.data(),
                                  static_cast<int>(wide.size())));
  if (wide.empty()) throw Error(kBadCastText, "narrow text is not in code page {}", GetACP());
  return narrow(wide);
}

int64_t today() {
  SYSTEMTIME now;
  GetLocalTime(&now);
  return days_from_civil({now.wYear, now.wMonth, now.wDay});
}

ScratchFile open_scratch_file() {
  std::wstring folder(MAX_PATH + 1, L'\0');
  folder.resize(GetTempPathW(folder.size(), folder.data()));
  std::string name = "tenon-cursor-";
  for (const unsigned char byte : wire::random_bytes(8)) name += fmt::format("{:02x}", byte);
  const int descriptor =
      _wopen((folder + widen(name)).c_str(), _O_CREAT | _O_EXCL | _O_RDWR | _O_BINARY | _O_TEMPORARY | _O_NOINHERIT,
             _S_IREAD | _S_IWRITE);
  if (const int number = errno; descriptor < 0) {
    throw system_error(fmt::format("create a file for a cursor's rows in \"{}\"", narrow(folder)), number);
  }
  ScratchFile file(_fdopen(descriptor, "w+b"), std::fclose);
  if (file) return file;
  _close(descriptor);
  throw std::bad_alloc();
}

wire::NamedValues keys_of_data_source(const std::string& name) {
  wire::NamedValues keys;
  const std::wstring section = widen(name);
  const std::wstring names = profile_string(section, nullptr);
  for (size_t at = 0; at < names.size(); at += std::wcslen(names.c_str() + at) + 1) {
    keys.emplace_back(narrow(names.c_str() + at), narrow(profile_string(section, names.c_str() + at)));
  }
  return keys;
}

void open_private_engine(const EngineOptions& /*options*/, wire::Deadline /*deadline*/,
                         const std::function<void(Endpoint)>& /*open*/) {
  throw not_implemented("a private engine on Windows").hint("Give Server=HOST, on which `tenon serve` runs.");
}

Prompt prompt_for_keys(void* window, wire::NamedValues& keys) {
  return edit_keys(static_cast<HWND>(window), Purpose::kLogIn, keys);
}

}  // namespace tenon::odbc
