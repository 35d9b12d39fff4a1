// The commits are read first, so that the checkpoint, which is far larger, can stream by.
#include "connectors/delta/replay.h"

#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "connectors/delta/actions.h"
#include "connectors/delta/deletion_vectors.h"
#include "connectors/delta/schema.h"
#include "connectors/lake/faults.h"
#include "io/http/url.h"

namespace tenon::connectors::delta {
namespace {

using lake::Json;

std::string path_in(Json action) { return http::percent_decoded(action.required("path").string()); }

class Replay {
 public:
  Replay(const LogFiles& log, lake::Paths paths, const std::string& shown)
      : log_(log), shown_(shown), snapshot_(std::move(paths)) {}

  [[nodiscard]] lake::Snapshot run() {
    read_commits();
    const std::vector<FileName> checkpoint = read_checkpoint_head();
    lake::naming("Delta table", shown_, [&] {
      if (!protocol_ || !metadata_)
        throw lake::damaged("its log has no {} action", protocol_ ? "metaData" : "protocol");
      schema_.emplace(Json::trusted(*protocol_), Json::trusted(*metadata_), snapshot_);
    });
    for (const FileName& part : checkpoint) {
      read_checkpoint_actions(part, std::array<std::string_view, 1>{"add"}, [&](std::string_view /*kind*/, Json add) {
        if (!is_replaced(add)) add_file(add);
      });
    }
    for (; !added_.empty(); added_.pop_front()) {
      if (added_.front().action.empty()) continue;
      lake::naming("Delta log file", commits_[added_.front().commit].shown,
                   [&] { add_file(Json::trusted(added_.front().action)); });
    }
    if (!vectors_->by_file.empty()) snapshot_.deletes = std::move(vectors_);
    snapshot_.findings = {{"format", "Delta Lake", {}, "the folder has a _delta_log"},
                          {"version", std::to_string(log_.version), {}, "the log has it"}};
    return std::move(snapshot_);
  }

 private:
  struct Added {
    std::string action;  // empty once it has been replaced
    size_t commit = 0;
  };

  [[nodiscard]] FileName log_file(const FolderEntry& entry) const {
    return snapshot_.paths.file(fmt::format("{}/{}", kLogFolder, entry.name), entry.stamp);
  }

  void read_commits() {
    for (const FolderEntry& entry : log_.commits) commits_.push_back(log_file(entry));
    read_whole_files(commits_, [&](size_t commit, const std::string& text) {
      read_json_actions(commits_[commit], text, [&](std::string_view kind, Json action) {
        if (kind == "protocol") protocol_ = action.text();
        if (kind == "metaData") metadata_ = action.text();
        if (kind == "add") take_add(action, commit);
        if (kind == "remove") take_remove(action);
      });
    });
  }

  void forget(size_t place) {
    added_bytes_ -= added_[place].action.size();
    std::string().swap(added_[place].action);
  }

  void take_add(Json action, size_t commit) {
    const auto [place, is_new] = places_.try_emplace(path_in(action), added_.size());
    if (!is_new) forget(std::exchange(place->second, added_.size()));
    std::string text(action.text());
    // Without a checkpoint, the statistics of all files would be held as text.
    if (const std::string_view statistics = action["stats"].text();
        !statistics.empty() && added_bytes_ > MemoryBudget::limit() / 8) {
      const size_t start = statistics.data() - action.text().data();
      text = text.substr(0, start) + "null" + text.substr(start + statistics.size());
    }
    added_bytes_ += text.size();
    added_.push_back({std::move(text), commit});
  }

  // A commit that gives a file a new deletion vector also removes it with the old one, in either order.
  void take_remove(Json action) {
    const std::string path = path_in(action);
    const std::string vector = DeletionVector::id_of(action["deletionVector"]);
    const auto place = places_.find(path);
    if (place == places_.end()) {
      if (!log_.checkpoint.empty()) removed_.insert(path + '\0' + vector);
    } else if (DeletionVector::id_of(Json::trusted(added_[place->second].action)["deletionVector"]) == vector) {
      forget(place->second);
    }
  }

  [[nodiscard]] bool is_replaced(Json add) const {
    if (places_.empty() && removed_.empty()) return false;
    const std::string path = path_in(add);
    return places_.contains(path) || removed_.contains(path + '\0' + DeletionVector::id_of(add["deletionVector"]));
  }

  // Gives the files that may have the checkpoint's add actions.
  [[nodiscard]] std::vector<FileName> read_checkpoint_head() {
    std::vector<FileName> parts;
    std::vector<std::string_view> kinds{"sidecar"};
    if (!protocol_) kinds.emplace_back("protocol");
    if (!metadata_) kinds.emplace_back("metaData");
    for (const FolderEntry& entry : log_.checkpoint) {
      const FileName part = parts.emplace_back(log_file(entry));
      read_checkpoint_actions(part, kinds, [&](std::string_view kind, Json action) {
        if (kind == "protocol") protocol_ = action.text();
        if (kind == "metaData") metadata_ = action.text();
        if (kind != "sidecar") return;
        // A sidecar always lies in the table's own folder, wherever that was.
        const std::string path = path_in(action);
        parts.push_back(
            snapshot_.paths.file(fmt::format("{}/_sidecars/{}", kLogFolder, path.substr(path.rfind('/') + 1))));
      });
    }
    return parts;
  }

  void read_statistics(Json add, lake::DataFile& file) {
    try {
      const std::string text = add["stats"] ? add["stats"].string() : "";
      const Json statistics = text.empty() ? add["stats_parsed"] : Json::parse(text, reader_);
      if (const Json rows = statistics["numRecords"]) file.rows = rows.count();
      if (snapshot_.has_room_for_ranges()) file.ranges = schema_->ranges_of(statistics, file.rows);
    } catch (const Error&) {
      // Statistics are optional, and some writers' are not JSON, as with a bare NaN.
    }
  }

  void add_file(Json add) {
    lake::DataFile file{path_in(add), add.required("size").count()};
    const Json values = add["partitionValues"];
    std::shared_ptr<const lake::Partition>& partition = partitions_[std::string(values.text())];
    if (!partition) partition = std::make_shared<lake::Partition>(schema_->partition_of(values));
    file.partition = partition;
    read_statistics(add, file);
    if (const Json descriptor = add["deletionVector"]) {
      DeletionVector vector = DeletionVector::from(descriptor);
      if (file.rows && vector.rows > *file.rows) throw lake::damaged("a deletion vector has more rows than its file");
      snapshot_.deleted_rows += static_cast<double>(vector.rows);
      snapshot_.byte_size += sizeof(vector) + vector.path.size() + vector.bitmap.size();
      vectors_->by_file.emplace(snapshot_.files.size(), std::move(vector));
    }
    snapshot_.add(std::move(file));
  }

  const LogFiles& log_;
  const std::string& shown_;
  lake::Snapshot snapshot_;
  std::optional<std::string> protocol_;
  std::optional<std::string> metadata_;
  std::optional<Schema> schema_;
  std::vector<FileName> commits_;
  std::deque<Added> added_;  // by the commits, in their order
  size_t added_bytes_ = 0;
  std::unordered_map<std::string, size_t> places_;  // in `added_`, of the last action for each path
  std::unordered_set<std::string> removed_;         // the paths and deletion vectors of the checkpoint's files
  std::unordered_map<std::string, std::shared_ptr<const lake::Partition>> partitions_;
  std::unique_ptr<DeletionVectors> vectors_ = std::make_unique<DeletionVectors>();
  JsonReader reader_;
};

}  // namespace

lake::Snapshot replay(const LogFiles& log, lake::Paths paths, const std::string& shown) {
  return Replay(log, std::move(paths), shown).run();
}

}  // namespace tenon::connectors::delta
