// The part of a catalog's file that lists the rows of stored tables.
#include "catalog/catalog_file.h"
#include "catalog/relation_record.h"
#include "io/compression.h"

namespace tenon::catalog {
namespace {

using connectors::sqlite::Statement;
using storage::RowSet;

// SQLite's integers have a sign.
int64_t as_integer(uint64_t number) { return static_cast<int64_t>(number); }

}  // namespace

void CatalogFile::load_stored_relations(Contents& contents) {
  const MakeCounter make_counter = [&](int64_t id) -> std::shared_ptr<storage::Counter> {
    Statement row(database_, "SELECT changes, last, is_called FROM counters WHERE id = ?", id);
    if (!row.step()) return nullptr;
    return std::make_shared<storage::Counter>(
        id, storage::Counter::State{row.integer(0), row.integer(1), row.integer(2) != 0}, folder_);
  };
  for (Statement row(database_, "SELECT definition FROM stored_relations"); row.step();) {
    std::optional<Relation> relation = relation_in_record(row.text(0), directory_, make_counter);
    if (!relation) throw damaged();
    contents.put(*std::move(relation));
  }
}

void CatalogFile::save_counter(const storage::Counter& counter) {
  const storage::Counter::State state = counter.known_state();
  if (version() < kStoreVersion) return;
  run("UPDATE counters SET changes = ?1, last = ?2, is_called = ?3 WHERE id = ?4 AND changes < ?1", state.changes,
      state.last, int64_t{state.is_called}, counter.id());
}

void CatalogFile::load_states(Contents& contents, const Contents& known) {
  std::map<storage::TableId, std::string_view> names;
  size_t count = 0;
  for (Statement row(
           database_,
           "SELECT id, version, next_row, live_rows, is_populated, refreshed, tried, micros, error FROM table_states");
       row.step(); ++count) {
    const storage::TableId id = row.integer(0);
    if (!contents.states.contains(id)) throw damaged();
    const std::shared_ptr<const TableState> before = (known.states.contains(id) ? known : contents).states.at(id);
    if (before->version == row.integer(1)) {
      if (contents.states.at(id) != before) contents.states.set(id, before);
      continue;
    }
    for (auto entry = contents.relations.begin(); names.size() < contents.states.size(); ++entry) {
      if (const Table* table = entry->second->table()) names.emplace(table->id, entry->second->name.name);
    }
    TableState state{id,
                     row.integer(1),
                     load_rows(*before, names.at(id)),
                     {row.integer(4) != 0, row.integer(5), row.integer(6), row.integer(7), row.string(8)},
                     before->shelf};
    state.rows.next_row = row.integer(2);
    if (as_integer(state.rows.live_rows()) != row.integer(3)) throw damaged();
    contents.put(std::move(state));
  }
  if (count != contents.states.size()) throw damaged();
}

storage::TableRows CatalogFile::load_rows(const TableState& known, std::string_view table) {
  std::map<int64_t, std::shared_ptr<const storage::Part>> parts;
  for (const storage::Segment& segment : known.rows.segments) parts.emplace(segment.part->id(), segment.part);
  storage::TableRows rows;
  for (Statement row(database_,
                     "SELECT first_row, place, rows, part, file, bytes, footer_checksum FROM segments WHERE table_id = "
                     "? ORDER BY place, first_row",
                     known.id);
       row.step();) {
    const int64_t id = row.integer(3);
    const uint64_t count = row.integer(2);
    std::shared_ptr<const storage::Part>& part = parts[id];
    if (count == 0 || count > storage::kMostPartRows || row.text(4).find('/') != std::string_view::npos)
      throw damaged();
    if (!part && !row.text(4).empty()) {
      const storage::FileRecord file{row.string(4), static_cast<uint64_t>(row.integer(5)),
                                     static_cast<uint64_t>(row.integer(6))};
      part = std::make_shared<storage::Part>(id, count, file, folder_);
    } else if (!part) {
      Statement frames(database_, "SELECT frames FROM inline_parts WHERE part = ?", id);
      if (!frames.step()) throw damaged();
      part = std::make_shared<storage::Part>(id, count, std::string(frames.blob(0)),
                                             fmt::format("table \"{}\" in {}", table, database_.description()));
    }
    rows.segments.push_back(
        {static_cast<uint64_t>(row.integer(0)), static_cast<uint64_t>(row.integer(1)), part, count});
  }
  RowSet::Pages pages;
  for (Statement row(database_, "SELECT page, bits FROM deleted_rows WHERE table_id = ?", known.id); row.step();) {
    const auto page = std::make_shared<RowSet::Page>();
    if (!decompress(Codec::kZstd, row.blob(1), {reinterpret_cast<char*>(page->data()), sizeof(*page)})) throw damaged();
    const auto old = known.rows.deleted.pages().find(row.integer(0));
    pages.emplace(row.integer(0),
                  old != known.rows.deleted.pages().end() && *old->second == *page ? old->second : page);
  }
  rows.erase(RowSet(std::move(pages)));
  return rows;
}

void CatalogFile::save_states(const Contents& before, const Contents& after) {
  // A name stays until its file has gone, so that no commit is needed for that alone.
  for (const auto& [file, commit] : retired_files()) {
    if (FileStamp::of(folder_->path() / file).inode == 0) run("DELETE FROM retired_files WHERE file = ?", file);
  }
  before.states.for_each_differing(after.states, [&](const std::shared_ptr<const TableState>& state) {
    if (after.states.contains(state->id)) return;
    save_rows(state->id, state->rows, {}, after.commit);
    run("DELETE FROM table_states WHERE id = ?", state->id);
  });
  after.states.for_each_differing(before.states, [&](const std::shared_ptr<const TableState>& state) {
    const storage::TableRows none;
    save_rows(state->id, before.states.contains(state->id) ? before.states.at(state->id)->rows : none, state->rows,
              after.commit);
    const Refresh& refresh = state->refresh;
    run("REPLACE INTO table_states VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", state->id, state->version,
        as_integer(state->rows.next_row), as_integer(state->rows.live_rows()), int64_t{refresh.is_populated},
        refresh.succeeded, refresh.tried, refresh.micros, refresh.error);
  });
}

void CatalogFile::save_rows(storage::TableId id, const storage::TableRows& before, const storage::TableRows& after,
                            uint64_t commit) {
  const auto for_each_missing = [](const storage::TableRows& from, const storage::TableRows& other, auto visit) {
    std::set<int64_t> parts;
    for (const storage::Segment& segment : other.segments) parts.insert(segment.part->id());
    for (const storage::Segment& segment : from.segments) {
      if (!parts.contains(segment.part->id())) visit(segment, *segment.part);
    }
  };
  for_each_missing(before, after, [&](const storage::Segment& segment, const storage::Part& part) {
    run("DELETE FROM segments WHERE table_id = ? AND first_row = ?", id, as_integer(segment.first_row));
    part.file() ? run("REPLACE INTO retired_files VALUES (?, ?)", part.file()->name, as_integer(commit))
                : run("DELETE FROM inline_parts WHERE part = ?", part.id());
  });
  for_each_missing(after, before, [&](const storage::Segment& segment, const storage::Part& part) {
    const storage::FileRecord file = part.file().value_or(storage::FileRecord());
    run("INSERT INTO segments VALUES (?, ?, ?, ?, ?, nullif(?, ''), ?, ?)", id, as_integer(segment.first_row),
        as_integer(segment.place), as_integer(part.rows()), part.id(), file.name, as_integer(file.bytes),
        as_integer(file.footer_checksum));
    if (part.file()) return;
    Statement insert(database_, "INSERT INTO inline_parts VALUES (?, ?)", part.id());
    insert.bind_blob(part.frames());
    insert.step();
  });
  const RowSet::Pages& old_pages = before.deleted.pages();
  for (const auto& [number, page] : old_pages) {
    if (!after.deleted.pages().contains(number))
      run("DELETE FROM deleted_rows WHERE table_id = ? AND page = ?", id, as_integer(number));
  }
  for (const auto& [number, page] : after.deleted.pages()) {
    if (const auto old = old_pages.find(number); old != old_pages.end() && old->second == page) continue;
    Statement insert(database_, "REPLACE INTO deleted_rows VALUES (?, ?, ?)", id, as_integer(number));
    insert.bind_blob(compress(Codec::kZstd, {reinterpret_cast<const char*>(page->data()), sizeof(*page)}));
    insert.step();
  }
}

std::map<std::string, uint64_t> CatalogFile::retired_files() {
  follow_path();
  std::map<std::string, uint64_t> files;
  if (version() < kStoreVersion) return files;
  for (Statement row(database_, "SELECT file, retired FROM retired_files"); row.step();) {
    if (row.text(0).ends_with(".parquet")) files.emplace(row.string(0), row.integer(1));
  }
  return files;
}

// An id starts with its run's token. Only a run's last commit can be in doubt, so each run has one.
void CatalogFile::add_receipt(const std::string& id) {
  raise_to(kStoreVersion);
  run("REPLACE INTO receipts VALUES (?, ?)", id.substr(0, id.find('-')), id);
}

bool CatalogFile::has_receipt(const std::string& id) {
  follow_path();
  return version() >= kStoreVersion && Statement(database_, "SELECT 1 FROM receipts WHERE id = ?", id).step();
}

void CatalogFile::copy_to(const std::filesystem::path& path) {
  follow_path();
  run("VACUUM INTO ?", absolute(path).native());
}

}  // namespace tenon::catalog
