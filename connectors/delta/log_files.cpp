#include "connectors/delta/log_files.h"

#include <map>

#include "core/error.h"
#include "core/parse.h"

namespace tenon::connectors::delta {
namespace {

struct VersionFiles {
  std::optional<FolderEntry> commit;
  std::map<int64_t, std::map<int64_t, FolderEntry>> checkpoints;  // by their count of parts, and then by part

  // A writer that has failed leaves only some parts of one.
  [[nodiscard]] std::vector<FolderEntry> whole_checkpoint() const {
    std::vector<FolderEntry> files;
    for (const auto& [count, parts] : checkpoints) {
      if (std::ssize(parts) != count) continue;
      for (const auto& [number, part] : parts) files.push_back(part);
      break;
    }
    return files;
  }
};

std::optional<int64_t> take_number(std::string_view& name, size_t digits) {
  const std::string_view text = take_while(name, is_digit);
  int64_t number = 0;
  const bool is_number = text.size() == digits && parse_integer(text, number) == Parsed::kOk && take_char(name, '.');
  return is_number ? std::optional(number) : std::nullopt;
}

// The part and the count of parts, from what follows "checkpoint." in a name.
std::optional<std::pair<int64_t, int64_t>> checkpoint_part(std::string_view rest) {
  constexpr size_t kUuidBytes = 36;
  const std::string_view after_uuid = rest.substr(std::min(rest.size(), kUuidBytes));
  if (rest == "parquet" || after_uuid == ".parquet" || after_uuid == ".json") return std::pair(1, 1);
  const std::optional<int64_t> part = take_number(rest, 10);
  const std::optional<int64_t> count = take_number(rest, 10);
  if (!part || !count || rest != "parquet" || *part < 1 || *part > *count) return std::nullopt;
  return std::pair(*part, *count);
}

std::map<int64_t, VersionFiles> list_versions(const Location& log) {
  constexpr std::string_view kCheckpoint = "checkpoint.";
  std::map<int64_t, VersionFiles> versions;
  for (const FolderEntry& entry : log.list()) {
    std::string_view rest = entry.name;
    const std::optional<int64_t> version = take_number(rest, 20);
    if (!version || entry.is_folder) continue;
    if (rest == "json") versions[*version].commit = entry;
    if (!rest.starts_with(kCheckpoint)) continue;
    if (const auto part = checkpoint_part(rest.substr(kCheckpoint.size())))
      versions[*version].checkpoints[part->second][part->first] = entry;
  }
  return versions;
}

}  // namespace

LogFiles find_log_files(const Location& table, std::optional<int64_t> wanted, std::string_view source) {
  const std::map<int64_t, VersionFiles> versions = list_versions(table / kLogFolder);
  if (versions.empty()) {
    throw Error(SqlState::kUndefinedFile, "{} has no commit in its folder {}", source, kLogFolder)
        .hint("Restore the log, or write the table again.");
  }
  const int64_t newest = versions.rbegin()->first;
  if (wanted && (*wanted < 0 || *wanted > newest)) {
    throw Error(SqlState::kInvalidParameterValue, "{} has no version {}", source, *wanted)
        .hint("Its newest version is {}.", newest);
  }
  LogFiles files{wanted.value_or(newest)};
  for (int64_t version = files.version; version >= 0; --version) {
    const auto found = versions.find(version);
    if (found != versions.end()) files.checkpoint = found->second.whole_checkpoint();
    if (!files.checkpoint.empty()) break;
    if (found == versions.end() || !found->second.commit) {
      throw Error(SqlState::kUndefinedFile, "version {} of {} needs the file {}/{:020}.json, which is missing",
                  files.version, source, kLogFolder, version)
          .hint("{}", wanted ? "Old commits may have been cleaned up. Ask for a later version."
                             : "Restore the file, or write the table again.");
    }
    files.commits.push_back(*found->second.commit);
  }
  std::ranges::reverse(files.commits);
  return files;
}

}  // namespace tenon::connectors::delta
