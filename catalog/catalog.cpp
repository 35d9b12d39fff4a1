#include "catalog/catalog.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <thread>
#include "catalog/catalog_file.h"
#include "core/interrupts.h"
#include "core/random_id.h"
#include "storage/compaction.h"

namespace tenon::catalog {

namespace {

// Gives the changed tables' rows their lasting form.
void settle_states(Contents& contents, const Contents& before) {
  std::vector<TableState> changed;
  contents.states.for_each_differing(before.states, [&](const auto& state) { changed.push_back(*state); });
  for (TableState& state : changed) {
    state.rows = storage::as_committed(state.rows);
    if (!state.columns.empty()) storage::join_last_segments(state.rows, std::exchange(state.columns, {}));
    state.version = random_id();
    contents.put(std::move(state));
  }
}

}  // namespace

Catalog::Catalog(const std::optional<std::filesystem::path>& file)
    : path_(file),
      file_(file ? std::make_unique<CatalogFile>(*file) : nullptr),
      newest_(std::make_shared<const Snapshot>(Contents(), std::filesystem::path())) {
  refresh();
}

Catalog::Catalog(const Snapshot& model) {
  Contents contents = model.contents();
  for (const auto& [name, relation] : model.contents().relations) {
    if (relation->table() == nullptr) continue;
    TableState state = TableState::empty(relation->table()->id, name.name);
    state.refresh = contents.state_of(*relation->table()).refresh;
    contents.put(std::move(state));
  }
  newest_ = std::make_shared<const Snapshot>(std::move(contents), model.directory());
}

Catalog::~Catalog() = default;

void Catalog::publish(std::shared_ptr<const Snapshot> newest) {
  const std::scoped_lock lock(newest_mutex_);
  newest_.swap(newest);
}

void Catalog::refresh() {
  if (!file_) return;
  // What is known of another folder's files, or has paths from another directory, is of no use.
  const Contents none;
  const bool has_moved = file_->follow_path() != newest_->folder();
  if (std::optional<Contents> contents = file_->load_if_changed(has_moved ? none : newest_->contents())) {
    publish(std::make_shared<const Snapshot>(std::move(*contents), file_->directory(), file_->folder()));
    file_->note_loaded();
    may_have_retired_files_ = true;
  }
}

std::shared_ptr<const Snapshot> Catalog::snapshot() {
  std::unique_lock lock(mutex_, std::try_to_lock);
  for (; !lock && !is_committing_; static_cast<void>(lock.try_lock()))
    std::this_thread::sleep_for(std::chrono::microseconds(20));
  if (lock) refresh();
  const std::scoped_lock reading(newest_mutex_);
  return newest_;
}

// A file may be removed between the reading of a commit and its pin, but not one that a later reading lists.
std::shared_ptr<const Snapshot> Catalog::pinned_snapshot() {
  for (std::shared_ptr<const Snapshot> first = snapshot();;) {
    if (!first->folder() || first->contents().states.size() == 0) return first;
    Descriptor pin = first->folder()->pin(first->contents().commit);
    std::shared_ptr<const Snapshot> second = snapshot();
    if (second->folder() == first->folder() && second->contents().commit >= first->contents().commit) {
      const auto both =
          std::make_shared<std::pair<Descriptor, std::shared_ptr<const Snapshot>>>(std::move(pin), second);
      return {both, second.get()};
    }
    first = std::move(second);
  }
}

std::shared_ptr<const Snapshot> Catalog::write(const std::function<std::shared_ptr<Change>()>& make) {
  const std::scoped_lock lock(mutex_);
  const auto end = [](std::atomic<bool>* flag) { *flag = false; };
  const std::unique_ptr<std::atomic<bool>, decltype(end)> committing(&is_committing_, end);
  std::shared_ptr<Change> edited;
  const auto apply = [&] {
    refresh();
    is_committing_ = true;
    edited = make();
    settle_states(edited->edit(), newest_->contents());
    if (file_) file_->save(newest_->contents(), edited->edit());
  };
  file_ ? file_->write(apply) : apply();
  publish(edited);
  return edited;
}

std::shared_ptr<const Snapshot> Catalog::change(const std::filesystem::path& working_directory,
                                                const std::function<void(Change&)>& edit) {
  return write([&] {
    auto edited = std::make_shared<Change>(*newest_, working_directory);
    edit(*edited);
    edited->settle_epoch(*newest_);
    return edited;
  });
}

void Catalog::commit(const Commit& commit) {
  write([&] {
    const bool is_direct = commit.own && commit.base.get() == newest_.get();
    auto edited = std::make_shared<Change>(is_direct ? *commit.own : *newest_);
    if (commit.own && !is_direct) {
      edited->merge(commit.base->contents(), commit.own->contents());
      edited->settle_epoch(*newest_);
    }
    if (!file_) return edited;
    for (const auto& counter : commit.counters) file_->save_counter(*counter);
    if (!commit.receipt.empty()) file_->add_receipt(commit.receipt);
    return edited;
  });
  may_have_retired_files_ = true;
}

bool Catalog::has_receipt(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  return file_ && file_->has_receipt(id);
}

Descriptor Catalog::open_locks() {
  if (const std::shared_ptr<const storage::Folder> folder = snapshot()->folder()) return folder->open_locks();
  const std::scoped_lock lock(mutex_);
  if (!locks_) locks_ = Descriptor(memfd_create("locks", MFD_CLOEXEC));
  // A duplicate would share its locks.
  Descriptor own(locks_ ? open(fmt::format("/proc/self/fd/{}", locks_.get()).c_str(), O_RDWR | O_CLOEXEC) : -1);
  if (!own) throw system_error("lock a table", errno);
  return own;
}

void Catalog::remove_old_files(bool is_thorough) {
  if (!file_ || !(may_have_retired_files_.exchange(false) || is_thorough)) return;
  std::unique_lock lock(mutex_);
  const std::map<std::string, uint64_t> retired = file_->retired_files();
  const std::shared_ptr<const storage::Folder> folder = file_->folder();
  lock.unlock();
  std::vector<std::string> unread;
  for (const auto& [file, commit] : retired) {
    if (FileStamp::of(folder->path() / file).inode == 0) continue;
    folder->is_pinned_before(commit) ? void(may_have_retired_files_ = true) : unread.push_back(file);
  }
  folder->remove_starting_with(unread);
  if (!is_thorough) return;
  folder->remove_leftovers([&](const std::string& file) {
    const std::scoped_lock relock(mutex_);
    refresh();
    // It may be retired between the two, so they come in this order.
    return files_of(newest_->contents()).contains(file) || file_->retired_files().contains(file);
  });
}

void Catalog::amend(const Relation& known, const Relation& amended) {
  if (!snapshot()->holds(known)) return;
  try {
    change(".", [&](Change& change) { change.amend(known, amended); });
  } catch (const Error&) {
    const std::scoped_lock lock(mutex_);
    const auto edited = std::make_shared<Change>(*newest_, ".");
    edited->amend(known, amended);
    publish(edited);
  }
  // The statement has not ended with that commit, and can still be stopped.
  check_interrupts();
}

void Catalog::add_scores(std::span<Score> scores) {
  const std::scoped_lock lock(mutex_);
  if (file_) return file_->write([&] { file_->add_scores(scores); });
  std::vector<Score>& history = scores_[scores[0].scorecard];
  const int64_t run = history.empty() ? 1 : history.back().run + 1;
  for (Score& score : scores) score.run = run;
  history.insert(history.end(), scores.begin(), scores.end());
}

void Catalog::drop_scores(const std::string& scorecard) {
  const std::scoped_lock lock(mutex_);
  file_ ? file_->write([&] { file_->drop_scores(scorecard); }) : void(scores_.erase(scorecard));
}

std::vector<Score> Catalog::scores() {
  const std::scoped_lock lock(mutex_);
  if (file_) return file_->load_scores();
  std::vector<Score> all;
  for (const auto& [scorecard, history] : scores_) all.insert(all.end(), history.begin(), history.end());
  return all;
}

}  // namespace tenon::catalog
