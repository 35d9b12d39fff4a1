#include "tools/suite/text_file.h"

#include <unistd.h>
#include <zlib.h>

#include <array>
#include <memory>

#include "core/error.h"
#include "io/protected_file.h"

namespace tenon::tools {

Lines split_lines(std::string_view text) {
  Lines lines;
  while (!text.empty()) {
    const size_t end = std::min(text.find('\n'), text.size());
    lines.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string text;
  for (size_t i = 0; i < parts.size(); ++i) text.append(i > 0 ? separator : "").append(parts[i]);
  return text;
}

bool is_blank(std::string_view line) { return line.find_first_not_of(" \t") == std::string_view::npos; }

TextFile read_text_file(const std::filesystem::path& path) {
  const std::string action = fmt::format("read \"{}\"", path.string());
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> input(gzopen(path.c_str(), "rbe"), gzclose);
  if (!input) throw system_error(action, errno);
  std::string text;
  std::array<char, 65536> piece;
  for (int count = 0; (count = gzread(input.get(), piece.data(), piece.size())) > 0;) text.append(piece.data(), count);
  int status = Z_OK;
  gzerror(input.get(), &status);
  if (status == Z_ERRNO) throw system_error(action, errno);
  if (status != Z_OK) throw Error(SqlState::kDataException, "cannot {}: its gzip data is damaged or cut short", action);

  TextFile file{split_lines(std::string_view(text).substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0))};
  for (std::string& line : file.lines) {
    if (!line.ends_with('\r')) continue;
    line.pop_back();
    file.line_end = "\r\n";
  }
  return file;
}

void replace_text_file(const std::filesystem::path& path, const TextFile& file) {
  namespace fs = std::filesystem;
  const std::string action = fmt::format("write \"{}\"", path.string());
  require_unprotected(path, path.native());
  const fs::path target = fs::weakly_canonical(path);  // a link stays a link
  const fs::file_status old = fs::status(target);
  if (fs::exists(old) && !fs::is_regular_file(old)) {
    throw Error(SqlState::kDataException, "cannot {}: it is not a regular file", action);
  }
  const fs::path draft = fmt::format("{}.{}.tmp", target.string(), getpid());
  gzFile output = gzopen(draft.c_str(), path.extension() == ".gz" ? "wbxe" : "wbxeT");
  if (output == nullptr) throw system_error(action, errno);
  const std::string text = join(file.lines, file.line_end).append(file.lines.empty() ? "" : file.line_end);
  const bool written = gzfwrite(text.data(), 1, text.size(), output) == text.size();
  std::error_code failure;
  if (gzclose(output) != Z_OK || !written) failure.assign(errno != 0 ? errno : EIO, std::generic_category());
  if (!failure && fs::exists(old)) fs::permissions(draft, old.permissions(), failure);
  if (!failure) fs::rename(draft, target, failure);
  if (!failure) return;
  unlink(draft.c_str());
  throw system_error(action, failure.value());
}

}  // namespace tenon::tools
