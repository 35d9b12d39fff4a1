// The files that hold Tenon's own state, which no target may replace or write into.
#pragma once

#include <array>
#include <filesystem>
#include <string>

namespace tenon {

// SQLite's application_id of a catalog: "TNON".
inline constexpr int64_t kCatalogApplicationId = 0x54'4E'4F'4E;
inline constexpr const char* kTablesEnding = ".tables";
// What lies beside a SQLite file under its name. The last two are a catalog's folders.
inline constexpr std::array<const char*, 5> kSideFileEndings{"-journal", "-wal", "-shm", ".lookups", kTablesEnding};

// Protects a file and its side files, whether or not they exist, for as long as it lives.
class ProtectedFile {
 public:
  // `what` is like "the open catalog", and must outlive this.
  ProtectedFile(const std::filesystem::path& path, std::string_view what);
  ~ProtectedFile();
  ProtectedFile(const ProtectedFile&) = delete;
  ProtectedFile& operator=(const ProtectedFile&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::string_view what() const { return what_; }

 private:
  std::filesystem::path path_;  // absolute
  std::string_view what_;
};

// Throws 55006 if `path` leads, by any spelling or link, to a file that this process protects.
void require_not_in_use(const std::filesystem::path& path, std::string_view shown);
// The same, and also for any other catalog, since another process may have that open.
void require_unprotected(const std::filesystem::path& path, std::string_view shown);
[[nodiscard]] bool is_protected(const std::filesystem::path& path);

// Makes a missing file, empty and for its owner alone. A failure is left for whoever then opens the file to report.
void create_private_file(const std::filesystem::path& path);

}  // namespace tenon
