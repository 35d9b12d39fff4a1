#include "catalog/catalog.h"

#include "catalog/catalog_file.h"
#include "core/interrupts.h"

namespace tenon::catalog {

Catalog::Catalog(const std::optional<std::filesystem::path>& file)
    : file_(file ? std::make_unique<CatalogFile>(*file) : nullptr),
      newest_(std::make_shared<const Snapshot>(Contents(), std::filesystem::path())) {
  refresh();
}

Catalog::~Catalog() = default;

void Catalog::refresh() {
  if (!file_) return;
  if (std::optional<Contents> contents = file_->load_if_changed()) {
    newest_ = std::make_shared<const Snapshot>(std::move(*contents), file_->directory());
  }
}

std::shared_ptr<const Snapshot> Catalog::snapshot() {
  const std::scoped_lock lock(mutex_);
  refresh();
  return newest_;
}

std::shared_ptr<const Snapshot> Catalog::change(const std::filesystem::path& working_directory,
                                                const std::function<void(Change&)>& edit) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<Change> edited;
  const auto apply = [&] {
    refresh();
    edited = std::make_shared<Change>(*newest_, working_directory);
    edit(*edited);
    edited->settle_epoch(*newest_);
    if (file_) file_->save(newest_->contents(), edited->contents());
  };
  file_ ? file_->write(apply) : apply();
  return newest_ = std::move(edited);
}

void Catalog::amend(const Relation& known, const Relation& amended) {
  if (!snapshot()->holds(known)) return;
  try {
    change(".", [&](Change& change) { change.amend(known, amended); });
  } catch (const Error&) {
    const std::scoped_lock lock(mutex_);
    const auto edited = std::make_shared<Change>(*newest_, ".");
    edited->amend(known, amended);
    newest_ = edited;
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
