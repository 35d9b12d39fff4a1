#include <sys/stat.h>

#include <fcntl.h>
#include "catalog/catalog.h"
#include "catalog/catalog_file.h"
#include "core/interrupts.h"
#include "io/output_file.h"

namespace tenon::catalog {
namespace {

namespace fs = std::filesystem;

void copy_whole(const fs::path& from, const fs::path& to) {
  const File source({from, from});
  OutputFile copy(to, OutputFile::Own{});
  for (uint64_t done = 0; done < source.size(); done += kMegabyte) {
    check_interrupts();
    copy.append(source.read_text(done, kMegabyte));
  }
  copy.commit();
}

}  // namespace

std::set<std::string> files_of(const Contents& contents) {
  std::set<std::string> files;
  for (const auto& [id, state] : contents.states) {
    for (const storage::Segment& segment : state->rows.segments) {
      if (segment.part->file()) files.insert(segment.part->file()->name);
    }
  }
  return files;
}

// The catalog takes its name last, so a folder that has one has all of it.
void Catalog::back_up(const fs::path& folder) {
  TENON_CHECK(file_ != nullptr);
  const fs::path target = folder / path_->filename();
  std::error_code failure;
  if (mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST)
    throw system_error(fmt::format("create the folder \"{}\"", folder.native()), errno);
  if (exists(symlink_status(target, failure))) {
    throw Error(SqlState::kObjectInUse, "\"{}\" already exists", target.native())
        .hint("Name another folder, or remove it first.");
  }
  const std::shared_ptr<const storage::Folder> source = snapshot()->folder();
  const Descriptor pin = source->pin(0);
  const fs::path draft = folder / fmt::format(".{}.draft", target.filename().native());
  remove(draft, failure);
  create_private_file(draft);
  const auto discard = [](const fs::path* path) { unlink(path->c_str()); };
  const std::unique_ptr<const fs::path, decltype(discard)> draft_remover(&draft, discard);
  {
    const std::scoped_lock lock(mutex_);
    file_->copy_to(draft);
  }
  const std::shared_ptr<const Snapshot> copied = Catalog(draft).snapshot();
  const storage::Folder tables(target);
  if (copied->contents().states.size() > 0) static_cast<void>(tables.open_locks());
  for (const auto& [name, relation] : copied->contents().relations) {
    if (relation->table() == nullptr) continue;
    for (const storage::Segment& segment : copied->contents().state_of(*relation->table()).rows.segments) {
      const std::optional<storage::FileRecord>& file = segment.part->file();
      if (!file) continue;
      static_cast<void>(storage::Part(0, segment.part->rows(), *file, source).table(relation->table()->columns));
      copy_whole(source->path() / file->name, tables.path() / file->name);
    }
  }
  if (const Descriptor written(open(draft.c_str(), O_RDONLY | O_CLOEXEC));
      fdatasync(written.get()) != 0 || rename(draft.c_str(), target.c_str()) != 0)
    throw system_error(fmt::format("write file \"{}\"", target.native()), errno);
  sync_folder(folder);
}

}  // namespace tenon::catalog
