// Suites' files as lines. A name that ends in .gz means gzip.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace tenon::tools {

using Lines = std::vector<std::string>;

struct TextFile {
  Lines lines;
  std::string_view line_end = "\n";
};

[[nodiscard]] Lines split_lines(std::string_view text);
[[nodiscard]] std::string join(std::span<const std::string> parts, std::string_view separator);
[[nodiscard]] bool is_blank(std::string_view line);

[[nodiscard]] TextFile read_text_file(const std::filesystem::path& path);
// The old file stays until the new one is complete.
void replace_text_file(const std::filesystem::path& path, const TextFile& file);

}  // namespace tenon::tools
