#include "catalog/catalog.h"

#include "catalog/catalog_file.h"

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

void Catalog::change(const std::filesystem::path& working_directory, const std::function<void(Change&)>& edit) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<Change> edited;
  const auto apply = [&] {
    refresh();
    edited = std::make_shared<Change>(*newest_, working_directory);
    edit(*edited);
    if (file_) file_->save(newest_->contents(), edited->contents());
  };
  file_ ? file_->write(apply) : apply();
  newest_ = std::move(edited);
}

}  // namespace tenon::catalog
